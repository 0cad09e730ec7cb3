import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { isIPv4 } from "node:net";
import { AccessDeniedError } from "../acp/index.js";
import { userNamedIn } from "../acp/users.js";
import { originOf, webUrl } from "../serve/own-origin.js";
import type { AcpWebSocketOptions } from "../transports/websocket.js";

export interface AccessOptions {
  /** Origins to allow besides the server's own and those on loopback. */
  allowedOrigins?: readonly string[];
  /** Admits clients that send no Origin, such as Node's. */
  allowMissingOrigin?: boolean;
  /** Required of every socket, as `?token=`. */
  token?: string;
}

export function isLoopback(hostname: string): boolean {
  const bare = hostname.replace(/^\[(.*)\]$/, "$1");
  if (isIPv4(bare)) return bare.startsWith("127.");
  return bare === "::1" || bare === "localhost" || bare.endsWith(".localhost");
}

/** Who may open a socket to a development server. */
export function devAccess({
  allowedOrigins = [],
  allowMissingOrigin,
  token,
}: AccessOptions): AcpWebSocketOptions {
  if (token === "") throw new Error("The token is empty");
  const listed = new Set(allowedOrigins.map(originOf));
  return {
    allowMissingOrigin,
    // Most sockets to a development server are the one local user's.
    maxSocketsPerUser: Infinity,
    allowedOrigins(origin, request) {
      const url = webUrl(origin);
      // Any site can point its own name at this machine, so Host proves nothing without a token.
      const own = token !== undefined && url?.host === request.headers.host;
      return listed.has(origin) || own || (url !== undefined && isLoopback(url.hostname));
    },
    bind(request) {
      if (token !== undefined && !carries(request, token)) throw new AccessDeniedError();
      if (token === undefined && isRebound(request, listed)) throw new AccessDeniedError();
      return userNamedIn(new URL(request.url ?? "", "http://localhost"));
    },
  };
}

/** A page sends no Origin with a GET to its own site, and any site can point its name at this machine. */
function isRebound({ headers }: IncomingMessage, listed: Set<string>): boolean {
  if (headers.origin !== undefined || headers.upgrade) return false;
  const own = webUrl(`http://${headers.host}`);
  if (!own) return true;
  return !isLoopback(own.hostname) && !listed.has(own.origin) && !listed.has(`https://${own.host}`);
}

function carries(request: IncomingMessage, token: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  const given = new URL(request.url ?? "", "http://localhost").searchParams.get("token") ?? "";
  return timingSafeEqual(digest(given), digest(token));
}
