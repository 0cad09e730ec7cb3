import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { TantraAcpClient } from "tantra-acp/client";
import { scenario } from "tantra-acp/server";
import { startDevServer } from "tantra-acp/server/node";
import { WebSocket } from "ws";
import type { Side } from "../../harness/index.js";
import type { Tab } from "./browser.js";
import { TEXTS } from "./texts.js";
import { textBlock } from "../tape.js";

const CHUNKS_PER_SECOND = 500;
export const SECONDS = 3;
const CHUNKS = TEXTS["mixed blocks"].match(/.{6}/gs)!.slice(0, CHUNKS_PER_SECOND * SECONDS);
const END = "That is all";
const UNPACED = { pace: 0 };

/** What each round of a side shows, beside its cost. */
export class Notes {
  fps: number[] = [];
  opening: number[] = [];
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

type ChatSide = (entries: number, notes: Notes, open: () => Promise<Tab>) => Side;

/** Starts the server. A side opens a session of that many entries, and streams a reply into it. */
export async function startChatServer(): Promise<ChatSide> {
  const options = { port: 0, store: "memory", allowMissingOrigin: true, scenario: agent };
  const { webSocketUrl: url } = await startDevServer(options);
  const writer = new TantraAcpClient({ url, webSocketFactory: (to) => new WebSocket(to) });
  await writer.connect();

  async function runTurn(sessionId: string, text: string): Promise<void> {
    await Promise.all([once(turns, "end"), writer.prompt(sessionId, [textBlock(text)])]);
  }

  return (entries, notes, open) => {
    return async () => {
      const { sessionId } = await writer.newSession();
      await runTurn(sessionId, String(entries - 1));
      const tab = await open();
      const { page } = tab;
      const target = [url, sessionId, END] as const;
      notes.opening.push(await page.evaluate((args) => window.bench.openChat(...args), target));

      const before = await page.evaluate(() => window.bench.clock());
      const start = await tab.cpu();
      await runTurn(sessionId, "stream");
      await page.evaluate(() => window.bench.streamEnd());
      const cost = (await tab.cpu()) - start;
      const after = await page.evaluate(() => window.bench.clock());
      notes.fps.push(((after.frames - before.frames) * 1000) / (after.now - before.now));

      const output = await page.locator(":is(h2, h3):has-text('Part'), td").allTextContents();
      await tab.close();
      await writer.delete(sessionId);
      return { cost, output };
    };
  };
}
