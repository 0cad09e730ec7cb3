import type { IncomingMessage, Server } from "node:http";
import { NIL } from "uuid";
import { AccessDeniedError, AcpServer, ownChats } from "../acp/index.js";
import type { AcpAuth, AcpServerOptions } from "../acp/index.js";
import { chatListener, takeRequests } from "../chat/node-route.js";
import type { Store } from "../journal/store.js";
import { Runtime, type Agent, type RuntimeOptions } from "../runtime/index.js";
import { unlessAborted } from "../support/timing.js";
import type { AcpWebSocketOptions, UpgradeSource } from "../transports/websocket.js";
import { ownOriginOr } from "./own-origin.js";
import { closeOnStopSignal } from "./stop-signals.js";
import { DEFAULT_STORE, startOnStore } from "./stored-backend.js";

/** A load balancer gives its probe a few seconds, and a store that hangs would take 30. */
const HEALTH_DEADLINE_MS = 2000;

type User = string | { id: string; expiresAt: Date } | undefined | null;

export interface ServeAcpOptions
  extends
    Omit<RuntimeOptions, "agents" | "store">,
    Omit<AcpServerOptions<string>, "agent" | "name" | "scope" | "policy" | "authOf">,
    Pick<AcpWebSocketOptions, "allowMissingOrigin" | "maxSocketsPerUser"> {
  agent: Agent;
  /**
   * Says who is connecting, by their id, or returns nothing to turn them away. It is asked again
   * while the socket is open. For a ticket that works only once, return `{ id, expiresAt }`.
   */
  user: (request: IncomingMessage) => User | Promise<User>;
  /** Where the WebSocket is. By default `/acp`. */
  path?: string;
  /** Where to answer the AI SDK's `useChat` over HTTP, such as `/api/chat`. By default nowhere. */
  chatPath?: string;
  /**
   * The path of a SQLite file, a `postgres://` address, or an open store, which stays yours to
   * close. By default `.tantra-acp/sessions.db`.
   */
  store?: string | Store;
  /** The agent's name in the store. Chats stored under another are not served. By default `assistant`. */
  name?: string;
  /** More strings to stamp on a new chat, and to filter the list by, beside its `owner`. */
  scope?: AcpServerOptions<string>["scope"];
  /**
   * What a user may do in their own chats, and in those that `shared` gives them. It cannot open any
   * other. By default they may do everything in their own, and read the shared ones.
   */
  policy?: AcpServerOptions<string>["policy"];
  /** The origins of pages that may connect, besides the socket's own. */
  allowedOrigins?: readonly string[];
  /** How long `close` lets running tools finish. By default 25 s. */
  drainMs?: number;
  /**
   * Whether SIGTERM and SIGINT call `close`, which they do by default. The process then exits,
   * unless the app listens for that signal too.
   */
  closeOnSignal?: boolean;
}

export interface AcpHealth {
  ok: boolean;
  status: "serving" | "store_unavailable" | "closing";
}

export interface ServedAcp {
  readonly runtime: Runtime;
  readonly server: AcpServer<string>;
  /** Whether this process should be sent clients. It reads from the store, and never rejects. */
  health(): Promise<AcpHealth>;
  /** Lets running tools finish, then closes the sockets and the store. The HTTP server stays yours. */
  close(): Promise<void>;
}

/**
 * Serves an agent on a Node HTTP server. Unless told otherwise, chats are kept in a SQLite file,
 * only the site's own pages connect, each user has their own chats, and a stop lets tools finish.
 *
 * @example
 * const acp = await serveAcp(httpServer, { agent, user: (request) => userIdOf(request) });
 */
export async function serveAcp(
  httpServer: UpgradeSource,
  options: ServeAcpOptions,
): Promise<ServedAcp> {
  check(httpServer, options);
  const { agent, name = "assistant", logger = console } = options;
  const allowedOrigins = ownOriginOr(options.allowedOrigins ?? [], logger);
  const backend = await startOnStore(options.store ?? DEFAULT_STORE, async (store) => {
    const runtime = new Runtime({ ...options, store, agents: { [name]: agent } });
    const server = new AcpServer(runtime, {
      authOf,
      ...options,
      ...ownChats(options),
      agent: name,
      name,
    });
    await runtime.start();
    return { runtime, server };
  });
  const { runtime, server } = backend;
  const bind = async (request: IncomingMessage): Promise<AcpAuth<string>> =>
    authOf(await options.user(request));
  const access = { ...options, bind, allowedOrigins };
  backend.endpoint(access).attach(httpServer, options.path);
  if (options.chatPath)
    takeRequests(httpServer as Server, chatListener(server, access, options.chatPath));
  void runtime.prepare(name);

  let closing: Promise<void> | undefined;
  const close = (): Promise<void> =>
    (closing ??= backend.close({ drainMs: options.drainMs }).finally(() => stopListening?.()));
  const stopListening =
    options.closeOnSignal === false
      ? undefined
      : closeOnStopSignal(() =>
          close().catch((error: unknown) => logger.error("Closing failed:", error)),
        );

  async function health(): Promise<AcpHealth> {
    const reading = unlessAborted(runtime.header(NIL), AbortSignal.timeout(HEALTH_DEADLINE_MS));
    const ok = await reading.then(
      () => true,
      () => false,
    );
    if (closing) return { ok: false, status: "closing" };
    return { ok, status: ok ? "serving" : "store_unavailable" };
  }

  return { runtime, server, health, close };
}

/** The mistakes that would otherwise show only as a page that never connects, or as lost chats. */
function check(httpServer: UpgradeSource, options: ServeAcpOptions): void {
  const { agent, user, path, chatPath, store } = options;
  if (typeof httpServer !== "object" || typeof httpServer?.listenerCount !== "function")
    throw new TypeError("serveAcp takes a Node HTTP server: with Express, what app.listen returns");
  if (typeof agent?.run !== "function")
    throw new TypeError("serveAcp needs an agent, such as what aiSdkAgent or scenario returns");
  if (typeof user !== "function")
    throw new TypeError("serveAcp needs `user`, a function from a request to its user's id");
  if (path?.startsWith("/") === false)
    throw new TypeError(`serveAcp's path must start with a slash, as in /${path}`);
  if (chatPath !== undefined && !/^(\/[^/?#]+)+$/.test(chatPath))
    throw new TypeError(
      "serveAcp's chatPath must be a path with no slash at its end, as in /api/chat",
    );
  if (store === "") throw new TypeError("serveAcp's store is an empty string");
}

function authOf(user: User): AcpAuth<string> {
  if (!user) throw new AccessDeniedError();
  const { id, expiresAt } = typeof user === "object" ? user : { id: user, expiresAt: undefined };
  if (typeof id !== "string" || id.length === 0 || id.length > 256)
    throw new TypeError("`user` must return an id, a string of 1 to 256 characters, or nothing");
  return { principal: id, submittedBy: id, expiresAt };
}
