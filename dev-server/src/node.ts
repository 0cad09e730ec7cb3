export { externalAgent, type ExternalAgent } from "./agents/external/external-agent.js";
export type { ExternalAgentOptions } from "./agents/external/options.js";
export type { PermissionPolicy, PermissionRequest } from "./agents/external/policy.js";
export type { ToolCallReport, TurnReport, UpdateReport } from "./agents/external/reports.js";
export {
  SessionInvalidatedError,
  type AgentTransport,
} from "./agents/external/connection/transport.js";
export { startDevServer, type DevServer, type DevServerOptions } from "./dev/dev-server.js";
export { PostgresStore } from "./journal/postgres/postgres-store.js";
export { SqliteStore } from "./journal/sqlite/sqlite-store.js";
export {
  serveAcp,
  type AcpHealth,
  type ServeAcpOptions,
  type ServedAcp,
} from "./serve/serve-acp.js";
export { serveStdio } from "./transports/stdio.js";
export { AcpWebSocket, type AcpWebSocketOptions } from "./transports/websocket.js";
