import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chromium, type CDPSession, type Page } from "@playwright/test";
import { build, preview } from "vite";
import { launchOptions } from "../../../support/chromium.js";
import { CACHE, CHECKOUT, compiled, scratchFolder } from "../../harness/index.js";

const PROFILING = process.execArgv.includes("--cpu-prof");

export interface Cpu {
  total: number;
  /** The part that went on style and layout. */
  layout: number;
}

export interface Tab {
  page: Page;
  /** The CPU milliseconds that the page's main thread has used. */
  cpu(): Promise<Cpu>;
  /** Under `--profile`, also saves a profile of the page. */
  close(): Promise<void>;
}

/** Builds `page.tsx` for production, and lends a way to open it in Chromium. */
export async function withChromium<T>(use: (open: () => Promise<Tab>) => Promise<T>): Promise<T> {
  const config = {
    configFile: false,
    logLevel: "error",
    root: import.meta.dirname,
    build: { outDir: scratchFolder(), minify: !PROFILING },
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
  const site = await preview(config);
  const browser = await chromium.launch(launchOptions());

  async function open(): Promise<Tab> {
    const page = await browser.newPage();
    await page.goto(site.resolvedUrls!.local[0]);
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
        const ms = (metric: string) => metrics.find(({ name }) => name === metric)!.value * 1000;
        return {
          total: ms("ThreadTime"),
          layout: ms("RecalcStyleDuration") + ms("LayoutDuration"),
        };
      },
    };
  }

  try {
    return await use(open);
  } finally {
    await browser.close();
    await site.close();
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
