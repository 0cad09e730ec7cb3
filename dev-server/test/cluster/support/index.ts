export { freePort, hasPostgres, PASSWORD, sql, startPostgres, type Postgres } from "./postgres.js";
export { startProxy, type Proxy } from "./proxy.js";
export { REPOSITORY, startWorker, type WorkerOptions, type WorkerProcess } from "./workers.js";
