// The dev server, with an agent that takes any file and reads none, and a gauge of its memory.
import { scenario } from "tantra-acp/server";
import { startDevServer, type DevServer } from "tantra-acp/server/node";
import { expose } from "./remote.js";

let server: DevServer | undefined;
let markedRss = 0;

const api = expose(
  {
    async start(store: string) {
      const agent = scenario((t) => t.say("Received."), { accepts: ["*/*"] });
      server = await startDevServer({ port: 0, allowMissingOrigin: true, scenario: agent, store });
      return server.webSocketUrl;
    },
    markRss: () => void (markedRss = process.memoryUsage.rss()),
    /** The kernel's own high-water mark, which misses no spike between two samples. */
    peakRssSinceMark: () => process.resourceUsage().maxRSS * 1024 - markedRss,
  },
  () => server?.close(),
);

export type FileServer = typeof api;
