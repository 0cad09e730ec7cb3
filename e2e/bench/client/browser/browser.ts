import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium, type CDPSession, type Page } from "@playwright/test";
import { build, preview, type PluginOption, type PreviewServer } from "vite";
import { launchOptions } from "../../../support/chromium.js";
import { CACHE, CHECKOUT, compiled, peerEntry, scratchFolder } from "../../harness/index.js";

const PROFILING = process.execArgv.includes("--cpu-prof");

export interface Tab {
  page: Page;
  /** The CPU milliseconds that the page's main thread has used. */
  cpu(): Promise<number>;
  /** Under `--profile`, also saves a profile of the page. */
  close(): Promise<void>;
}

/** Each is a file in `pages`, with the peer that it needs. */
const PEERS = {
  ours: undefined,
  hooks: undefined,
  "assistant-ui": "@assistant-ui/react",
  streamdown: "streamdown",
  "use-chat": "@ai-sdk/react",
} as const;

export type Site = keyof typeof PEERS;
export type Open = (site?: Site) => Promise<Tab>;

/** Builds a page for production, and serves it. */
async function serve(site: Site): Promise<PreviewServer> {
  const peer = PEERS[site];
  // Beside a peer, the page finds its packages.
  const root = peer ? join(dirname(peerEntry(peer)), "page") : scratchFolder();
  cpSync(join(import.meta.dirname, "pages"), root, { recursive: true });
  writeFileSync(
    join(root, "index.html"),
    `<!doctype html><body style="margin: 0"><div id="root"></div><script type="module" src="./${site}.jsx"></script>`,
  );
  const plugins: PluginOption[] = [];
  if (peer === "streamdown" || peer === "@assistant-ui/react") {
    const tailwind = createRequire(peerEntry(peer)).resolve("@tailwindcss/vite");
    plugins.push((await import(pathToFileURL(tailwind).href)).default());
  }
  const config = {
    configFile: false,
    logLevel: "error",
    root,
    plugins,
    oxc: { jsx: { runtime: "automatic" } },
    build: { outDir: scratchFolder(), minify: !PROFILING, reportCompressedSize: false },
    preview: { host: "127.0.0.1", port: 0 },
    resolve: {
      alias: {
        "tantra-acp/ui.css": join(CHECKOUT, "packages/react/src/ui/ui.css"),
        "tantra-acp/ui": compiled("tantra-acp/ui"),
        "tantra-acp/react": compiled("tantra-acp/react"),
      },
    },
  } as const;
  await build(config);
  return preview(config);
}

/** Lends a way to open the pages in Chromium. */
export async function withChromium<T>(use: (open: Open) => Promise<T>): Promise<T> {
  const servers = new Map<Site, PreviewServer>();
  const browser = await chromium.launch(launchOptions());

  async function open(site: Site = "ours"): Promise<Tab> {
    if (!servers.has(site)) servers.set(site, await serve(site));
    const page = await browser.newPage();
    page.on("pageerror", (error) => console.error(error));
    await page.goto(servers.get(site)!.resolvedUrls!.local[0]);
    await stopNetworkTap(page);
    const devtools = await page.context().newCDPSession(page);
    await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
    if (PROFILING) {
      await devtools.send("Profiler.enable");
      await devtools.send("Profiler.start");
    }
    return {
      page,
      async close() {
        if (PROFILING) saveProfile((await devtools.send("Profiler.stop")).profile);
        await page.close();
      },
      async cpu() {
        const { metrics } = await devtools.send("Performance.getMetrics");
        return metrics.find(({ name }) => name === "ThreadTime")!.value * 1000;
      },
    };
  }

  try {
    return await use(open);
  } finally {
    await browser.close();
    for (const server of servers.values()) await server.close();
  }
}

interface PageInternals {
  _connection: { toImpl(page: Page): { delegate: { _mainFrameSession: { _client: CDPSession } } } };
}

/**
 * Playwright has the page copy every WebSocket frame to it, which costs more than handling the
 * frame does. No public option turns that off.
 */
async function stopNetworkTap(page: Page): Promise<void> {
  const { delegate } = (page as unknown as PageInternals)._connection.toImpl(page);
  await delegate._mainFrameSession._client.send("Network.disable");
}

function saveProfile(profile: object): void {
  const folder = join(CACHE, "profiles");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, `page.${Date.now()}.cpuprofile`), JSON.stringify(profile));
}
