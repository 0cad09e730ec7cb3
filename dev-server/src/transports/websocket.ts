import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { WebSocketServer, type WebSocket } from "ws";
import { MAX_FRAME_BYTES } from "#protocol";
import { AccessDeniedError, isAuth, type AcpAuth } from "../acp/index.js";
import { isUnnamed, UNNAMED_USER, userIdOf } from "../acp/users.js";
import { CloseCode, type SocketServer } from "./socket.js";
import { WebSocketLink } from "./websocket-link.js";

const PING_INTERVAL_MS = 15_000;
const MAX_SOCKETS_PER_USER = 32;
/** How long a browser that is turned away has to acknowledge it. */
const DENIED_CLOSE_MS = 1000;

type OriginCheck = (origin: string, request: IncomingMessage) => boolean;
type UpgradeListener = (request: IncomingMessage, stream: Duplex, head: Buffer) => void;

/** A Node HTTP or HTTPS server. */
export interface UpgradeSource {
  on(event: "upgrade", listener: UpgradeListener): unknown;
  listenerCount(event: "upgrade"): number;
}

export interface AcpWebSocketOptions<Principal = unknown> {
  /**
   * Says who is connecting. Throw `AccessDeniedError` to turn them away. Unless it gives `expiresAt`,
   * it is asked again about the same request every 30 s, and a refusal closes the socket.
   */
  bind: (request: IncomingMessage) => AcpAuth<Principal> | Promise<AcpAuth<Principal>>;
  /** Exact origins, such as `https://app.example`, or a function that must return `true`. */
  allowedOrigins: readonly string[] | ReadonlySet<string> | OriginCheck;
  /** Admits clients that send no Origin, which browsers always do. */
  allowMissingOrigin?: boolean;
  /** How many sockets, and so tabs, one user may have. More get HTTP 429. By default 32. */
  maxSocketsPerUser?: number;
}

/**
 * Serves an `AcpServer` over WebSocket, on any Node HTTP server.
 *
 * @example
 * const endpoint = new AcpWebSocket(server, { bind, allowedOrigins: ["https://app.example"] });
 * endpoint.attach(httpServer, "/api/acp");
 */
export class AcpWebSocket<Principal = unknown> {
  readonly #server: SocketServer<Principal>;
  readonly #options: AcpWebSocketOptions<Principal>;
  readonly #allows: OriginCheck;
  readonly #links = new Set<WebSocketLink<Principal>>();
  /** `reported` keeps a user who is at the limit to one line of the log. */
  readonly #byUser = new Map<string, { sockets: number; reported: boolean }>();
  readonly #binding = new Set<Duplex>();
  readonly #pings: NodeJS.Timeout;
  readonly #upgrader = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    perMessageDeflate: false,
    maxPayload: MAX_FRAME_BYTES,
    handleProtocols: () => false,
  });
  #closed = false;

  constructor(server: SocketServer<Principal>, options: AcpWebSocketOptions<Principal>) {
    this.#server = server;
    this.#options = options;
    this.#allows = originCheck(options.allowedOrigins);
    this.#pings = setInterval(() => {
      for (const link of this.#links) link.probe();
    }, PING_INTERVAL_MS).unref();
  }

  /** Takes the upgrades to `path`, and leaves the others to the server's other listeners. */
  attach(httpServer: UpgradeSource, path = "/acp"): void {
    httpServer.on("upgrade", (request, stream, head) => {
      // Node has stopped watching this socket, and it may be that no listener takes it.
      absorbErrors(stream);
      if (request.url?.split("?", 1)[0] === path) void this.handleUpgrade(request, stream, head);
      else if (httpServer.listenerCount("upgrade") === 1) refuse(stream, "404 Not Found");
    });
  }

  /** Checks the origin, then calls `bind`, then accepts. */
  async handleUpgrade(request: IncomingMessage, stream: Duplex, head: Buffer): Promise<void> {
    absorbErrors(stream);
    this.#binding.add(stream);
    const auth = await this.#admit(request);
    if (!this.#binding.delete(stream)) return;
    if (!auth || this.#closed || (auth === "denied" && !isBrowser(request))) return refuse(stream);
    if (auth !== "denied" && !this.#count(userIdOf(auth), stream))
      return refuse(stream, "429 Too Many Requests");
    this.#upgrader.handleUpgrade(request, stream, head, (socket) => {
      if (auth === "denied") return closeAsDenied(socket, stream);
      const link = new WebSocketLink(socket, stream, this.#server, auth, () => this.#bind(request));
      this.#links.add(link);
      void link.closed.then(() => this.#links.delete(link));
    });
  }

  /** Closes every socket with 1012, waits for them, and denies later handshakes. */
  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#pings);
    for (const stream of this.#binding) refuse(stream);
    this.#binding.clear();
    const links = [...this.#links];
    for (const link of links) link.close(CloseCode.shutdown);
    await Promise.all(links.map((link) => link.closed));
  }

  /** Counts a socket for its user until it closes. False if the user has too many. */
  #count(user: string | undefined, stream: Duplex): boolean {
    const { maxSocketsPerUser = MAX_SOCKETS_PER_USER } = this.#options;
    if (user === undefined || stream.destroyed) return true;
    const counted = this.#byUser.get(user) ?? { sockets: 0, reported: false };
    if (counted.sockets >= maxSocketsPerUser) {
      if (!counted.reported)
        this.#server.logger.warn(
          `The user ${JSON.stringify(user)} has ${counted.sockets} sockets, and more are refused. maxSocketsPerUser sets that limit.`,
        );
      counted.reported = true;
      return false;
    }
    counted.sockets++;
    this.#byUser.set(user, counted);
    stream.once("close", () => {
      if (--counted.sockets === 0) this.#byUser.delete(user);
    });
    return true;
  }

  /** "denied" is `bind`'s refusal of the user. Nothing stands for any other objection. */
  async #admit(request: IncomingMessage): Promise<AcpAuth<Principal> | "denied" | undefined> {
    try {
      if (this.#closed || !this.#acceptsOrigin(request)) return undefined;
      return await this.#bind(request);
    } catch (error) {
      if (error instanceof AccessDeniedError) return "denied";
      this.#server.logger.error("bind failed:", error);
      return undefined;
    }
  }

  async #bind(request: IncomingMessage): Promise<AcpAuth<Principal>> {
    const auth = await this.#options.bind(request);
    if (!isAuth(auth))
      this.#server.logger.warn("bind returned no valid AcpAuth, so the client is denied.");
    else if (isUnnamed(auth)) throw new TypeError(UNNAMED_USER);
    else if (!auth.expiresAt || auth.expiresAt.getTime() > Date.now()) return auth;
    throw new AccessDeniedError();
  }

  #acceptsOrigin(request: IncomingMessage): boolean {
    const [origin, ...more] = request.headersDistinct.origin ?? [];
    if (origin === undefined) return this.#options.allowMissingOrigin === true;
    const verdict: unknown = more.length === 0 && this.#allows(origin, request);
    return verdict === true;
  }
}

function originCheck(allowed: AcpWebSocketOptions["allowedOrigins"]): OriginCheck {
  if (typeof allowed === "function") return allowed;
  const origins = new Set(allowed);
  if (typeof allowed !== "object" || origins.has("*")) {
    throw new TypeError(
      'allowedOrigins takes a list of exact origins, such as ["https://app.example"], and no "*"',
    );
  }
  return (origin) => origins.has(origin);
}

/** Until ws takes a socket over, a reset would be an uncaught error. */
function absorbErrors(stream: Duplex): void {
  stream.on("error", () => stream.destroy());
}

function isBrowser(request: IncomingMessage): boolean {
  return request.headers["user-agent"]?.startsWith("Mozilla/") === true;
}

/** To a page, a 403 looks like an outage. Only a close code can tell it that its user must sign in. */
function closeAsDenied(socket: WebSocket, stream: Duplex): void {
  socket.on("error", () => socket.terminate());
  socket.close(CloseCode.denied);
  const deadline = setTimeout(() => socket.terminate(), DENIED_CLOSE_MS).unref();
  stream.once("close", () => clearTimeout(deadline));
}

function refuse(stream: Duplex, status = "403 Forbidden"): void {
  stream.end(`HTTP/1.1 ${status}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n`, () =>
    stream.destroy(),
  );
}
