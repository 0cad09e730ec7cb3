// Written by `npm run features`, from the folders beside it.
export * from "./allowances/use-allowances.js";
export * from "./client-tools/use-client-tool.js";
export * from "./files/use-files.js";
export * from "./inbox/use-inbox.js";
export * from "./list/use-sessions.js";
