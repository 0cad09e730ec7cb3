import type { Plugin, ProxyOptions } from "vite";
import { devAccess } from "../dev/access.js";
import { Mount, type AcpDevServerOptions } from "./mount.js";

export type { AcpDevServerOptions };

/**
 * Serves ACP at `/acp`, and `useChat` at `/api/chat`, on the app's own dev server. It adds nothing to a build.
 *
 * @example
 * export default defineConfig({ plugins: [acpDevServer({ scenario: "agent/scenario.ts" })] });
 */
export function acpDevServer(options: AcpDevServerOptions = {}): Plugin {
  const access = devAccess(options);
  for (const name of ["path", "chatPath"] as const) {
    if (options[name]?.startsWith("/") === false)
      throw new TypeError(
        `acpDevServer's ${name} must start with a slash, as in /${options[name]}`,
      );
  }
  let live: Mount | undefined;

  return {
    name: "tantra-acp",
    apply: "serve",
    // So that a framework's own route for `useChat` comes first.
    enforce: "post",

    configureServer(vite) {
      if (!vite.httpServer) {
        // Vitest reads the app's config too, and serves no page.
        if (process.env.VITEST) return;
        const reason = "in middleware mode, Vite has no HTTP server. Use startDevServer instead.";
        return vite.config.logger.warn(`[tantra-acp] Not mounted: ${reason}`);
      }
      refuseRivalProxy(vite.config.server.proxy, options.path ?? "/acp");
      const mount = new Mount(vite, options, access);
      // On a restart, Vite sets up the new server while the old one still holds the store.
      vite.httpServer.once("listening", () => (live = mount).start());
      const answerChats = (): void => void vite.middlewares.use(mount.answerChat);
      // Vite calls what is returned once its own middleware, such as the proxy, is in place.
      return options.chatPath ? answerChats() : answerChats;
    },

    closeBundle: () => live?.close(),
  };
}

/** Vite's proxy would answer the same upgrade, and the browser would get two servers' frames. */
function refuseRivalProxy(proxies: Record<string, string | ProxyOptions> = {}, path: string): void {
  for (const [context, proxy] of Object.entries(proxies)) {
    const matches = context.startsWith("^")
      ? new RegExp(context).test(path)
      : path.startsWith(context);
    // Vite turns a bare address into a proxy with no `ws`, whose target can still be a socket's.
    const { ws, target } = typeof proxy === "string" ? { ws: false, target: proxy } : proxy;
    if (!matches || !(ws || (typeof target === "string" && /^wss?:/.test(target)))) continue;
    throw new Error(
      `[tantra-acp] server.proxy["${context}"] also takes WebSockets at ${path}. Give acpDevServer another path, or leave this one out of the proxy, as in "^(?!${path})${context.replace(/^\^/, "")}".`,
    );
  }
}
