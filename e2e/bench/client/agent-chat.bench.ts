import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { TantraAcpClient } from "tantra-acp/client";
import { scenario } from "tantra-acp/server";
import { startDevServer } from "tantra-acp/server/node";
import { WebSocket } from "ws";
import { compare, duration, figure, median, type Row, type Side } from "../harness/index.js";
import { withChromium, type Tab } from "./browser/browser.js";
import { TEXTS } from "./browser/texts.js";
import { textBlock } from "./tape.js";

const CHUNKS_PER_SECOND = 500;
const SECONDS = 3;
const CHUNKS = TEXTS["mixed blocks"].match(/.{6}/gs)!.slice(0, CHUNKS_PER_SECOND * SECONDS);
const END = "That is all";
const UNPACED = { pace: 0 };

/** What each round of a side shows, beside its cost. */
class Notes {
  fps: number[] = [];
  opening: number[] = [];
  openingCpu: number[] = [];

  describeOpening(): string {
    return `${duration(median(this.opening))} (main thread ${duration(median(this.openingCpu))})`;
  }
}

const turns = new EventEmitter();

/** A number asks for that many entries. Anything else gets the stream. */
const agent = scenario(async (t) => {
  const entries = Number(t.text);
  if (entries) {
    for (let entry = 2; entry <= entries; entry++) {
      await t.say(
        [`Entry ${entry} has **bold** text, \`code\` and a list.\n\n- One\n- Two`],
        UNPACED,
      );
      await t.endMessage();
    }
    await t.say([END], UNPACED);
  } else {
    const start = performance.now();
    for (const [at, chunk] of CHUNKS.entries()) {
      const early = start + (at * 1000) / CHUNKS_PER_SECOND - performance.now();
      if (early > 0) await sleep(early);
      await t.say([chunk], UNPACED);
    }
  }
  turns.emit("end");
});

export default async function agentChat(): Promise<Row[]> {
  const options = { port: 0, store: "memory", allowMissingOrigin: true, scenario: agent };
  const { webSocketUrl: url } = await startDevServer(options);
  const writer = new TantraAcpClient({ url, webSocketFactory: (to) => new WebSocket(to) });
  await writer.connect();

  async function runTurn(sessionId: string, text: string): Promise<void> {
    await Promise.all([once(turns, "end"), writer.prompt(sessionId, [textBlock(text)])]);
  }

  const seen = { long: new Notes(), short: new Notes() };

  function side(entries: number, notes: Notes, open: () => Promise<Tab>): Side {
    return async () => {
      const { sessionId } = await writer.newSession();
      await runTurn(sessionId, String(entries - 1));
      const tab = await open();
      const { page } = tab;
      const target = [url, sessionId, END] as const;
      const blank = await tab.cpu();
      notes.opening.push(await page.evaluate((args) => window.bench.openChat(...args), target));

      const before = await page.evaluate(() => window.bench.clock());
      const start = await tab.cpu();
      notes.openingCpu.push(start.total - blank.total);
      await runTurn(sessionId, "stream");
      await page.evaluate(() => window.bench.streamEnd());
      const cost = (await tab.cpu()).total - start.total;
      const after = await page.evaluate(() => window.bench.clock());
      notes.fps.push(((after.frames - before.frames) * 1000) / (after.now - before.now));

      const output = await page
        .locator(".acp-row:not([aria-busy])", { hasText: "Part 0" })
        .innerHTML();
      await tab.close();
      await writer.delete(sessionId);
      return { cost, output };
    };
  }

  const time = await withChromium((open) =>
    compare(
      { long: side(10_000, seen.long, open), short: side(10, seen.short, open) },
      { warmUps: 0 },
    ),
  );
  const [longFps, shortFps] = [median(seen.long.fps), median(seen.short.fps)];
  const work = "`AgentChat` at 10,000 entries, against 10";
  return [
    {
      work: `${work}: main-thread time`,
      figures: `${duration(time.long / SECONDS)} a second; at 10 ${duration(time.short / SECONDS)}`,
      result: time.long / time.short,
      target: { atMost: 1.5 },
    },
    {
      work: `${work}: frames`,
      figures: `${figure(longFps)} a second; at 10 ${figure(shortFps)}`,
      result: (longFps / shortFps) * 100,
      unit: "%",
      target: { atLeast: 95 },
    },
    {
      work: `${work}: opening the session`,
      figures: `${seen.long.describeOpening()}; at 10 ${seen.short.describeOpening()}`,
    },
  ];
}
