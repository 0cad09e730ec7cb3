/** The engine as the store uses it. It is shared between workspaces, and is not exported. */
export type { Timer } from "../connection/connection.js";
export type { Peer } from "../connection/peer.js";
export { Transfers } from "../files/transfers.js";
export type * from "../files/types.js";
export { Engine } from "../session/engine.js";
export { sessionActions } from "./actions.js";
export type { ClientToolContext, ClientToolHandler } from "./client-tools.js";
export * from "./commands.js";
export * from "./conversation.js";
export { idOf } from "./feed.js";
export type { Versions } from "./fork-points.js";
export type { AskRecord } from "./questions.js";
export { InitialOffers } from "./offers.js";
export type { SavedPrompt } from "./prompts.js";
export * from "./snapshot.js";
export type * from "./types.js";
