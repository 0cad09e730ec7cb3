import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { isIPv6, type AddressInfo } from "node:net";
import { basename, join, resolve } from "node:path";
import serveStatic from "serve-static";
import { messageOf } from "../support/logger.js";
import { AcpWebSocket, type AcpWebSocketOptions } from "../transports/websocket.js";
import type { SocketServer } from "../transports/socket.js";

// This file runs from dist/ once built, and from the checkout in development.
const top = resolve(import.meta.dirname, "../../..");
const PLAYGROUND = join(top, basename(top) === "dist" ? "" : "dist", "playground");

export type Route = (request: IncomingMessage, response: ServerResponse, next: () => void) => void;

/** The playground at `/`, and the socket at `/acp`. */
export class Site {
  /** The playground's address. */
  readonly url: string;
  readonly webSocketUrl: string;
  readonly #http: Server;
  #endpoint: AcpWebSocket | undefined;
  #route: Route | undefined;

  private constructor(http: Server, host: string) {
    const authority = `${isIPv6(host) ? `[${host}]` : host}:${(http.address() as AddressInfo).port}`;
    this.url = `http://${authority}`;
    this.webSocketUrl = `ws://${authority}/acp`;
    this.#http = http;
    const files = serveStatic(PLAYGROUND, {
      // Framed by another site, the playground could be made to take a click on Allow.
      setHeaders: (response) =>
        response.setHeader("Content-Security-Policy", "frame-ancestors 'self'"),
    });
    http.on("request", (request, response) => {
      const sendFile = (): void =>
        files(request, response, (error) => refuse(response, error ? error.status : 404));
      try {
        if (this.#route) this.#route(request, response, sendFile);
        else sendFile();
      } catch {
        // A target that is no URL makes the parser throw.
        refuse(response, 400);
      }
    });
  }

  /** Takes the port. That comes first, so that a busy one is found before a store is touched. */
  static async listen(port: number, host: string): Promise<Site> {
    const http = createServer();
    try {
      await once(http.listen(port, host), "listening");
    } catch (cause) {
      const busy = (cause as NodeJS.ErrnoException).code === "EADDRINUSE";
      const reason = busy ? "the port is in use" : messageOf(cause);
      throw new Error(`Cannot listen on ${host}:${port}: ${reason}`, { cause });
    }
    return new Site(http, host);
  }

  /** `route` gets each request before the playground does. */
  serve(server: SocketServer, access: AcpWebSocketOptions, route?: Route): void {
    this.#route = route;
    this.#endpoint = new AcpWebSocket(server, access);
    this.#endpoint.attach(this.#http, "/acp");
  }

  async close(): Promise<void> {
    this.#http.close();
    await this.#endpoint?.close();
    this.#http.closeAllConnections();
  }
}

function refuse(response: ServerResponse, status: number): void {
  if (response.headersSent) response.destroy();
  else response.writeHead(status, { "Content-Length": 0 }).end();
}
