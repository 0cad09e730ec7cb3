import type { IncomingMessage, ServerResponse } from "node:http";
import { devAccess, isLoopback, type AccessOptions } from "../../dev/access.js";
import type { Route } from "../../dev/site.js";
import { SessionNotFoundError } from "../../runtime/index.js";
import { isCanonicalUuid } from "../../support/ids.js";
import { messageOf } from "../../support/logger.js";
import { stringify } from "./format.js";
import { record, type Journals } from "./record.js";

/**
 * Serves `GET <path>/recordings/<session id>` as a download. It sends no CORS header, so a page
 * of another origin can link to it and cannot read it.
 */
export function recordingRoute(
  journals: () => Journals,
  { token, path = "/acp" }: Pick<AccessOptions, "token"> & { path?: string },
): Route {
  const { bind } = devAccess({ token });
  const prefix = `${path}/recordings/`;

  async function allows(request: IncomingMessage): Promise<boolean> {
    // Any site can point its own name at this machine, and would then count as the same origin.
    if (token === undefined) return isLoopback((request.headers.host ?? "").replace(/:\d+$/, ""));
    try {
      await bind(request);
      return true;
    } catch {
      return false;
    }
  }

  async function send(
    request: IncomingMessage,
    id: string,
    response: ServerResponse,
  ): Promise<void> {
    if (!(await allows(request))) return refuse(response, 403, "Forbidden");
    if (!isCanonicalUuid(id)) return refuse(response, 404, "That is not a session id");
    const body = stringify(await record(journals(), id));
    // Vite's dev server may have set one.
    response.removeHeader("Access-Control-Allow-Origin");
    response.writeHead(200, {
      "Content-Type": "application/json",
      "Content-Disposition": `attachment; filename="session-${id.slice(0, 8)}.json"`,
      "Cache-Control": "no-store",
    });
    response.end(body);
  }

  return (request, response, next) => {
    const [pathname = ""] = (request.url ?? "").split("?", 1);
    // A browser does not tell a page why its socket was refused, so the playground asks here.
    if (request.method === "HEAD" && pathname === path) {
      return void allows(request).then((allowed) =>
        response.writeHead(allowed || token === undefined ? 204 : 401).end(),
      );
    }
    if (request.method !== "GET" || !pathname.startsWith(prefix)) return next();
    send(request, pathname.slice(prefix.length), response).catch((error: unknown) =>
      refuse(response, error instanceof SessionNotFoundError ? 404 : 500, messageOf(error)),
    );
  };
}

function refuse(response: ServerResponse, status: number, reason: string): void {
  response.writeHead(status, { "Content-Type": "text/plain; charset=utf-8" }).end(reason);
}
