/** The route of `useChat` on a Node HTTP server, under the same rules as the WebSocket. */
import type { IncomingMessage, Server, ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { AccessDeniedError, type AcpAuth } from "../acp/index.js";
import { Admission, type AcpWebSocketOptions } from "../transports/admission.js";
import type { SocketServer } from "../transports/socket.js";
import { answerChat, CHAT_PATH, isChatPath } from "./route.js";

/** Returns whether it has taken the request. */
export type ChatListener = (request: IncomingMessage, response: ServerResponse) => boolean;

export function chatListener<Principal>(
  server: SocketServer<Principal>,
  access: AcpWebSocketOptions<Principal>,
  path = CHAT_PATH,
): ChatListener {
  const admission = new Admission(access, server.logger);

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<Response> {
    if (!admission.acceptsOrigin(request))
      return new Response("This page's origin is not allowed.", { status: 403 });
    const preflight = allowOrigin(request, response);
    if (preflight) return preflight;
    const auth = await admission.admit(request);
    if (auth === "denied") return new Response("Sign in first.", { status: 401 });
    if (!auth) return new Response("The server could not tell who you are.", { status: 503 });
    if (!admission.count(auth, response))
      return new Response("You have too many replies open at once.", { status: 429 });

    // Credentials with an end may be a ticket that is good only once.
    const authenticate = async (): Promise<AcpAuth> => {
      if (!auth.expiresAt) return admission.bind(request);
      if (auth.expiresAt.getTime() <= Date.now()) throw new AccessDeniedError();
      return auth;
    };
    return answerChat(webRequestOf(request, response), (transport) =>
      server.connect({ ...transport, authenticate }, auth),
    );
  }

  return (request, response) => {
    if (!isChatPath(request.url!.split("?", 1)[0]!, path)) return false;
    void answer(request, response)
      .catch((error: unknown) => {
        server.logger.error("A request of useChat failed:", error);
        return new Response("Something went wrong.", { status: 500 });
      })
      .then((answered) => sendWebResponse(answered, response));
    return true;
  };
}

/** Lets the request's page read the response. Returns the answer to a preflight. */
export function allowOrigin(
  request: IncomingMessage,
  response: ServerResponse,
): Response | undefined {
  const { origin, "access-control-request-headers": asked = "" } = request.headers;
  if (origin) {
    response.setHeader("access-control-allow-origin", origin);
    response.setHeader("access-control-allow-credentials", "true");
  }
  if (request.method !== "OPTIONS") return undefined;
  return new Response(null, { status: 204, headers: { "access-control-allow-headers": asked } });
}

/** Gives a listener the first pick of a server's requests, whenever the app adds its own. */
export function takeRequests(httpServer: Server, listener: ChatListener): void {
  const emit = httpServer.emit.bind(httpServer) as (event: string, ...args: unknown[]) => boolean;
  httpServer.emit = (event: string, ...args: unknown[]) =>
    (event === "request" && listener(...(args as Parameters<ChatListener>))) ||
    emit(event, ...args);
}

/** It has only the headers that the route reads, and aborts when the client leaves. */
export function webRequestOf(request: IncomingMessage, response: ServerResponse): Request {
  const left = new AbortController();
  response.once("close", () => left.abort());
  const { "content-type": type = "", "content-length": length = "" } = request.headers;
  // `Request` throws at some methods, and the route refuses all but these two in the same way.
  const method = ["GET", "POST"].includes(request.method!) ? request.method : "PUT";
  return new Request(`http://localhost${request.url}`, {
    method,
    headers: { "content-type": type, "content-length": length },
    signal: left.signal,
    ...(method === "POST" && { body: Readable.toWeb(request) as BodyInit, duplex: "half" }),
  });
}

/** Never rejects. A client that leaves cancels the body. */
export async function sendWebResponse(
  { status, headers, body }: Response,
  response: ServerResponse,
): Promise<void> {
  // What is left of a refused body is not read, so the socket cannot carry another request.
  if (status >= 400) response.setHeader("connection", "close");
  response.writeHead(status, Object.fromEntries(headers));
  await pipeline(body ? Readable.fromWeb(body as never) : [], response).catch(() => {});
}
