export * from "./asks.js";
export * from "./command-id.js";
export * from "./content.js";
export * from "./cursor.js";
export * from "./features.js";
export * from "./methods.js";
export * from "./socket.js";
export * from "./updates.js";
