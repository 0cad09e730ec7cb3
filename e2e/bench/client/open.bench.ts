import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { scenario } from "tantra-acp/server";
import { startDevServer } from "tantra-acp/server/node";
import { compare, duration, figure, type Row, type Side } from "../harness/index.js";
import { withChromium, type Tab } from "./browser/browser.js";

const ENTRY = "This has **bold** text, `code` and a list.\n\n- One\n- Two";
const END = "That is all";

/** Makes a session of as many entries as its prompt says. */
const agent = scenario(async (t) => {
  for (let entry = 2; entry < Number(t.text); entry++) {
    await t.say([ENTRY], { pace: 0 });
    await t.endMessage();
  }
  await t.say([END], { pace: 0 });
});

export default async function (): Promise<Row[]> {
  const options = { port: 0, store: "memory", allowMissingOrigin: true, scenario: agent };
  const { webSocketUrl: url, runtime } = await startDevServer(options);

  async function side(entries: number, open: () => Promise<Tab>): Promise<Side> {
    const { id } = await runtime.create({ agent: "assistant" });
    await runtime.post(id, { commandId: randomUUID(), text: String(entries) });
    while ((await runtime.header(id))?.status !== "idle") await sleep(20);
    return async () => {
      const tab = await open();
      const target = [url, id, END, "recent"] as const;
      const cost = await tab.page.evaluate((args) => window.bench.openChat(...args), target);
      const output = await tab.page.locator(".acp-row .acp-markdown").last().innerText();
      await tab.close();
      return { cost, output };
    };
  }

  const ms = await withChromium(async (open) => {
    const sides: Record<number, Side> = {};
    for (const entries of [10, 1000, 10_000, 100_000]) sides[entries] = await side(entries, open);
    return compare<string>(sides, { rounds: 7 });
  });
  const row = (long: number, short: number, atMost: number): Row => ({
    work: `Open ${figure(long)} entries at the recent part, against ${figure(short)}: time to the last entry in Chromium`,
    figures: `${duration(ms[long]!)}; at ${figure(short)}, ${duration(ms[short]!)}`,
    result: ms[long]! / ms[short]!,
    target: { atMost },
  });
  return [row(100_000, 1000, 1.2), row(10_000, 10, 1.5)];
}
