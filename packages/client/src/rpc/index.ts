export * from "./calls.js";
export * from "./messages.js";
