import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";
import { WebSocketServer, type WebSocket } from "ws";
import { MAX_FRAME_BYTES } from "#protocol";
import { Admission, type AcpWebSocketOptions } from "./admission.js";
import { CloseCode, type SocketServer } from "./socket.js";
import { WebSocketLink } from "./websocket-link.js";

export type { AcpWebSocketOptions };

const PING_INTERVAL_MS = 15_000;
/** How long a browser that is turned away has to acknowledge it. */
const DENIED_CLOSE_MS = 1000;

type UpgradeListener = (request: IncomingMessage, stream: Duplex, head: Buffer) => void;

/** A Node HTTP or HTTPS server. */
export interface UpgradeSource {
  on(event: "upgrade", listener: UpgradeListener): unknown;
  listenerCount(event: "upgrade"): number;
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
  readonly #admission: Admission<Principal>;
  readonly #links = new Set<WebSocketLink<Principal>>();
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
    this.#admission = new Admission(options, server.logger);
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
    const auth = this.#closed ? undefined : await this.#admission.admit(request);
    if (!this.#binding.delete(stream)) return;
    if (!auth || this.#closed || (auth === "denied" && !isBrowser(request))) return refuse(stream);
    if (auth !== "denied" && !this.#admission.count(auth, stream))
      return refuse(stream, "429 Too Many Requests");
    this.#upgrader.handleUpgrade(request, stream, head, (socket) => {
      if (auth === "denied") return closeAsDenied(socket, stream);
      const link = new WebSocketLink(socket, stream, this.#server, auth, () =>
        this.#admission.bind(request),
      );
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
