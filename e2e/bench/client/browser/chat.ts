import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "@playwright/test";
import { scenario } from "tantra-acp/server";
import { startDevServer } from "tantra-acp/server/node";
import { duration, figure, type Sample } from "../../harness/index.js";
import type { Tab } from "./browser.js";
import { sections } from "./texts.js";

/** A model's pace. */
const CHUNKS = { size: 4, perSecond: 50 };
/** Faster, only to save time. */
const WARM_UP = { size: 20, perSecond: 60 };

export const ENTRY = "This has **bold** text, `code` and a list.\n\n- One\n- Two";
export const LAST_ENTRY = "That is all";

/** A reply that has begun. */
export interface Reply {
  say(chunk: string): unknown;
  end(): void;
}

/** A chat whose history is ready. */
export interface Chat {
  /** What a page needs to open it. */
  props: object;
  reply(page: Page): Promise<Reply>;
}

/** Starts the real server, and gives a way to make a chat of so many entries on it. */
export async function startChatServer(): Promise<(entries: number) => Promise<Chat>> {
  const turns = new EventEmitter<{ reply: [Reply] }>();
  const agent = scenario(async (t) => {
    const say = (chunk: string): Promise<unknown> => t.say([chunk], { pace: 0 });
    const entries = Number(t.text);
    if (!entries) return new Promise<void>((end) => turns.emit("reply", { say, end }));
    for (let entry = 2; entry < entries; entry++) {
      await say(ENTRY);
      await t.endMessage();
    }
    await say(LAST_ENTRY);
  });
  const options = { port: 0, store: "memory", scenario: agent };
  const { webSocketUrl: url, runtime } = await startDevServer(options);

  return async (entries) => {
    const { id } = await runtime.create({ agent: "assistant" });
    const post = (text: string) => runtime.post(id, { commandId: randomUUID(), text });
    await post(String(entries));
    while ((await runtime.header(id))?.status !== "idle") await sleep(20);
    return {
      props: { url, sessionId: id },
      reply: async () => (await Promise.all([once(turns, "reply"), post("Go on")]))[0][0],
    };
  };
}

/** Resolves with the seconds that the text takes at that pace. */
async function send(reply: Reply, text: string, pace: typeof CHUNKS): Promise<number> {
  const count = Math.ceil(text.length / pace.size);
  const start = performance.now();
  for (let at = 0; at < count; at++) {
    await sleep(Math.max(0, start + (at * 1000) / pace.perSecond - performance.now()));
    await reply.say(text.slice(at * pace.size, (at + 1) * pace.size));
  }
  return count / pace.perSecond;
}

/** Blocks of the reply that every renderer gives the same text. */
const RENDERED = ":is(h2, h3):has-text('Part'), li:has-text('Item'), td, blockquote";

export interface StreamOptions {
  /** The elements whose text is the output. */
  shown?: string;
  highlight?: boolean;
  throttle?: number;
  /** How much of a section is timed. Default: all of it. */
  length?: number;
}

export interface Streamed extends Sample<string[]> {
  /** How often the page changed, in a second. */
  changes: number;
}

/**
 * Opens a chat in a tab, and streams a reply into it. The cost is the main thread's milliseconds for
 * each second of the reply's third section.
 */
export async function stream(
  tab: Tab,
  chat: Chat,
  { shown = RENDERED, length, ...options }: StreamOptions = {},
): Promise<Streamed> {
  const { page } = tab;
  const target = [{ ...chat.props, ...options }, LAST_ENTRY] as const;
  await page.evaluate((args) => window.bench.openChat(...args), target);
  const reply = await chat.reply(page);

  async function show(text: string, lastLine: string, pace: typeof CHUNKS) {
    const seconds = await send(reply, `${text}${lastLine}\n\n`, pace);
    return { seconds, changes: await page.evaluate((line) => window.bench.shown(line), lastLine) };
  }

  const before = await show(sections(0, 2, options.highlight), "Warmed up", WARM_UP);
  const start = await tab.cpu();
  const text = sections(2, 3, options.highlight).slice(0, length);
  const after = await show(text, "The end", CHUNKS);
  const cost = ((await tab.cpu()) - start) / after.seconds;
  const changes = (after.changes - before.changes) / after.seconds;

  const output = (await page.locator(shown).allTextContents()).map((one) => one.trim());
  await tab.close();
  reply.end();
  return { cost, changes, output };
}

export function describe({ cost, changes }: Streamed): string {
  return `${duration(cost)} a second, in ${figure(Math.round(changes))} updates`;
}
