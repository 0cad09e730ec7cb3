import { randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Route as PageRoute } from "@playwright/test";
import type { AcpAuth } from "../acp/index.js";
import { allowOrigin, sendWebResponse, webRequestOf } from "../chat/node-route.js";
import { isChatPath } from "../chat/route.js";
import { devAccess } from "../dev/access.js";
import { Admission } from "../transports/admission.js";
import type { InProcessServer } from "./test-server.js";

/**
 * The route of `useChat` on a Playwright test's port. Playwright can fulfil a request only with a
 * whole body, so a page's request is sent on to here, where it streams and can really be cut.
 */
export class ChatRoutes {
  readonly #server: InProcessServer;
  readonly #origin: string;
  readonly #admission = new Admission(devAccess({ allowMissingOrigin: true }), console);
  /** By the secret that starts its paths: who a route's requests come from. Any origin may use one. */
  readonly #routed = new Map<string, string | AcpAuth | undefined>();

  constructor(server: InProcessServer, origin: string) {
    this.#server = server;
    this.#origin = origin;
  }

  /** A handler for `page.route`. */
  handler(user: string | AcpAuth | undefined): (route: PageRoute) => Promise<void> {
    const secret = randomUUID();
    this.#routed.set(secret, user);
    return (route) => {
      const { protocol, pathname, search } = new URL(route.request().url());
      const url = `${this.#origin}/${secret}${pathname}${search}`;
      // `continue` cannot change the protocol.
      if (protocol === "http:") return route.continue({ url });
      return route.fulfill({ status: 307, headers: { location: url } });
    };
  }

  /** Returns whether it has taken the request. */
  take(request: IncomingMessage, response: ServerResponse): boolean {
    const [pathname = ""] = request.url!.split("?", 1);
    const [, secret = ""] = pathname.split("/");
    if (this.#routed.has(secret)) request.url = request.url!.slice(secret.length + 1);
    else if (!isChatPath(pathname) || !this.#admission.acceptsOrigin(request)) return false;
    // A browser repeats a request that fails on a connection that it has used before.
    response.setHeader("connection", "close");
    const answered =
      allowOrigin(request, response) ??
      this.#server.answerChat(webRequestOf(request, response), this.#routed.get(secret));
    Promise.resolve(answered).then(
      (answer) => sendWebResponse(answer, response),
      () => response.destroy(),
    );
    return true;
  }
}
