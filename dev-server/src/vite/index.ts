import type { Plugin } from "vite";
import { devAccess } from "../dev/access.js";
import { Mount, type AcpDevServerOptions } from "./mount.js";

export type { AcpDevServerOptions };

/**
 * Serves ACP at `/acp` on the app's own dev server, beside HMR. It adds nothing to a build.
 *
 * @example
 * export default defineConfig({ plugins: [acpDevServer({ scenario: "agent/scenario.ts" })] });
 */
export function acpDevServer(options: AcpDevServerOptions = {}): Plugin {
  const access = devAccess(options);
  if (options.path?.startsWith("/") === false)
    throw new TypeError(`acpDevServer's path must start with a slash, as in /${options.path}`);
  let live: Mount | undefined;

  return {
    name: "tantra-acp",
    apply: "serve",

    configureServer(vite) {
      if (!vite.httpServer) {
        // Vitest reads the app's config too, and serves no page.
        if (process.env.VITEST) return;
        const reason = "in middleware mode, Vite has no HTTP server. Use startDevServer instead.";
        return vite.config.logger.warn(`[tantra-acp] Not mounted: ${reason}`);
      }
      const mount = new Mount(vite, options, access);
      // On a restart, Vite sets up the new server while the old one still holds the store.
      vite.httpServer.once("listening", () => (live = mount).start());
    },

    closeBundle: () => live?.close(),
  };
}
