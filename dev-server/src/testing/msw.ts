import { http, ws, type HttpHandler, type WebSocketHandler, type WebSocketLink } from "msw";
import { answerChat, type ChatConnect } from "../chat/route.js";
import { startBackend, type Backend } from "../dev/backend.js";
import { MemoryStore } from "../journal/memory-store.js";
import { CloseCode, transportOver } from "../transports/socket.js";
import { serverOptionsIn, userAt, type TestServer, type TestServerOptions } from "./control.js";
import { FaultProxy } from "./fault-proxy.js";
import { Seeded } from "./seeded.js";
import { inProcessServerOf } from "./test-server.js";

/** For a server that no test controls: its gates pass through, and words come every 25 ms. */
export type AcpHandlersOptions = Omit<TestServerOptions, "gateTimeoutMs">;

/** Gives what connects a client of `url`, once the server is there. */
type Reach = (url: string) => Promise<ChatConnect>;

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
  const reach = isServer(server) ? controlled(server) : standalone(server);
  const link = links.get(String(url)) ?? ws.link(url);
  links.set(String(url), link);
  const handler = link.addEventListener("connection", ({ client }) => {
    if (served.has(client)) return;
    served.add(client);
    const accepted = reach(client.url.href)
      .then((connect) => connect(transportOver(client)))
      .catch(console.error);
    void accepted.then((connection) => connection ?? client.close(CloseCode.abnormal));
    client.addEventListener("message", ({ data }) => {
      if (typeof data === "string") void accepted.then((connection) => connection?.receive(data));
    });
    client.addEventListener("close", () => void accepted.then((connection) => connection?.close()));
  });
  return [handler];
}

/**
 * As `acpHandlers`, for an app whose `useChat` posts to `url`.
 *
 * @example
 * server.use(...chatHandlers("/api/chat", await createTestServer({ scenario })));
 */
export function chatHandlers(
  url: string,
  server: TestServer | AcpHandlersOptions = {},
): HttpHandler[] {
  const answer = isServer(server) ? inProcessServerOf(server).fetch : chatOn(standalone(server));
  const resolver = ({ request }: { request: Request }): Promise<Response> =>
    answer(request).catch(() => Response.error());
  return [http.post(url, resolver), http.get(`${url}/:id/stream`, resolver)];
}

/** A promise is a server that was not awaited, and would pass for empty options. */
function isServer(server: TestServer | AcpHandlersOptions): server is TestServer {
  return "webSocketFactory" in server || server instanceof Promise;
}

function chatOn(reach: Reach): (request: Request) => Promise<Response> {
  return async (request) => answerChat(request, await reach(request.url));
}

function controlled(server: TestServer): Reach {
  const testServer = inProcessServerOf(server);
  return async (url) => (socket) => testServer.accept(socket, url);
}

/** It starts with the first client, so a list of handlers that goes unused costs nothing. */
function standalone({ pace, seed, ...options }: AcpHandlersOptions): Reach {
  const seeded = seed === undefined ? undefined : new Seeded(seed);
  const pacing = pace === undefined ? {} : { wordMs: pace };
  let started: Promise<Backend> | undefined;
  return async (url) => {
    started ??= startBackend({
      ...options,
      ...serverOptionsIn(options),
      store: new MemoryStore(),
      pacing,
      newId: seeded?.newSessionId,
      now: seeded?.now,
    });
    const { server } = await started;
    return (socket) =>
      new FaultProxy(undefined, seeded).connect(server, socket, userAt(options, url));
  };
}
