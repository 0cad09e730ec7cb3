export { startDevServer, type DevServer, type DevServerOptions } from "./dev/dev-server.js";
export { PostgresStore } from "./journal/postgres/postgres-store.js";
export { SqliteStore } from "./journal/sqlite/sqlite-store.js";
export { serveStdio } from "./transports/stdio.js";
export { AcpWebSocket, type AcpWebSocketOptions } from "./transports/websocket.js";
