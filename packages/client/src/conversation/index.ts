/** The engine as the store uses it. It is shared between workspaces, and is not exported. */
export { Chain } from "../connection/chain.js";
export type { Connection, Timer } from "../connection/connection.js";
export type { Params, Peer } from "../connection/peer.js";
export { hasCode } from "../errors.js";
export { Engine } from "../session/engine.js";
export { prepend } from "../transcript/reducer.js";
export * from "./actions.js";
export { Asks } from "./asks.js";
export * from "./commands.js";
export * from "./conversation.js";
export { entryInfoOf } from "./entry-info.js";
export { Feed, idOf, userKey } from "./feed.js";
export { NewChat } from "./new-chat.js";
export type { AskRecord } from "./questions.js";
export * from "./snapshot.js";
export type * from "./types.js";
