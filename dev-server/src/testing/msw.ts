import { ws, type WebSocketHandler, type WebSocketLink } from "msw";
import type { Connection } from "../acp/index.js";
import { startBackend, type Backend } from "../dev/backend.js";
import { MemoryStore } from "../journal/memory-store.js";
import { CloseCode, type SocketTransport } from "../transports/socket.js";
import { serverOptionsIn, userAt, type TestServer, type TestServerOptions } from "./control.js";
import { transportOver } from "./intercepted.js";
import { Seeded } from "./seeded.js";
import { FaultProxy } from "./fault-proxy.js";
import { inProcessServerOf } from "./test-server.js";

/** For a server that no test controls: its gates pass through, and words come every 25 ms. */
export type AcpHandlersOptions = Omit<TestServerOptions, "gateTimeoutMs">;

type Accept = (socket: SocketTransport, url: string) => Promise<Connection | undefined>;

/** msw never frees a link, and Node would warn of a leak if each test made one. */
const links = new Map<string, WebSocketLink>();

/** msw calls every handler that matches, the newest first, and `server.use` means to override. */
const served = new WeakSet<object>();

/**
 * Runs the real server behind `ws.link(url)`, under `setupServer` or `setupWorker`.
 *
 * @example
 * // A demo with no backend.
 * await setupWorker(...acpHandlers("wss://app.example/acp", { scenario })).start();
 * // A test, with gates and faults.
 * const acp = await createTestServer({ scenario });
 * server.use(...acpHandlers("wss://app.example/acp", acp));
 */
export function acpHandlers(
  url: string | RegExp,
  server: TestServer | AcpHandlersOptions = {},
): WebSocketHandler[] {
  // A promise is a server that was not awaited, and would pass for empty options.
  const isServer = "webSocketFactory" in server || server instanceof Promise;
  const accept = isServer ? controlled(server as TestServer) : standalone(server);
  const link = links.get(String(url)) ?? ws.link(url);
  links.set(String(url), link);
  const handler = link.addEventListener("connection", ({ client }) => {
    if (served.has(client)) return;
    served.add(client);
    const accepted = accept(transportOver(client), client.url.href).catch(console.error);
    void accepted.then((connection) => connection ?? client.close(CloseCode.abnormal));
    client.addEventListener("message", ({ data }) => {
      if (typeof data === "string") void accepted.then((connection) => connection?.receive(data));
    });
    client.addEventListener("close", () => void accepted.then((connection) => connection?.close()));
  });
  return [handler];
}

function controlled(server: TestServer): Accept {
  const testServer = inProcessServerOf(server);
  return async (socket, url) => testServer.accept(socket, url);
}

/** It starts with the first socket, so a list of handlers that goes unused costs nothing. */
function standalone({ pace, seed, ...options }: AcpHandlersOptions): Accept {
  const seeded = seed === undefined ? undefined : new Seeded(seed);
  const pacing = pace === undefined ? {} : { wordMs: pace };
  let started: Promise<Backend> | undefined;
  return async (socket, url) => {
    started ??= startBackend({
      ...options,
      ...serverOptionsIn(options),
      store: new MemoryStore(),
      pacing,
      newId: seeded?.newSessionId,
      now: seeded?.now,
    });
    const { server } = await started;
    return new FaultProxy(undefined, seeded).connect(server, socket, userAt(options, url));
  };
}
