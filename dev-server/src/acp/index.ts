export type { Connection } from "./connection.js";
export { AccessDeniedError, InvalidPromptError, isAuth } from "./hooks.js";
export type { AcpAccess, AcpAuth, AcpOperation, AcpServerOptions, RequestMeta } from "./hooks.js";
export { ownChats } from "./own-chats.js";
export type { Transport } from "./peer.js";
export { AcpServer } from "./server.js";
