import "./chats/dom.js";
import { deepStrictEqual } from "node:assert";
import { mock } from "node:test";
import { setImmediate } from "node:timers/promises";
import { createRoot } from "react-dom/client";
import { compare, cpuNow, duration, figure } from "../harness/index.js";
import type { Rounds, Row, Side } from "../harness/index.js";
import { shown, type Chat, type History } from "./chats/chat.js";
import { FlatList, NestedList, type List } from "./chats/lists.js";
import { ourChat } from "./chats/ours.js";
import { aiSdkChat } from "./chats/use-chat.js";
import { word } from "./tape.js";

const CHUNKS = Array.from({ length: 500 }, (_, at) => word(at));
/** 500 chunks a second. */
const PACE_MS = 2;
/** The value in the AI SDK's guide. */
const THROTTLE_MS = 50;

type Stream = (push: (chunk: string) => void, text: string) => Promise<void>;

/** Each chunk is in the DOM before the next arrives. */
const oneByOne: Stream = async (push, text) => {
  for (const chunk of CHUNKS) {
    const rendered = shown((text += chunk));
    push(chunk);
    await rendered;
  }
};

/**
 * Chunks arrive by the clock, and the library renders as often as it likes. The clock is simulated:
 * waking a sleeping process costs more than a chunk does, and is neither side's work.
 */
const paced: Stream = async (push, text) => {
  let rendered = false;
  void shown(text + CHUNKS.join("")).then(() => (rendered = true));
  mock.timers.enable({ apis: ["setTimeout", "Date"], now: Date.now() });
  for (let at = 0; !rendered; at++) {
    if (at < CHUNKS.length) push(CHUNKS[at]);
    await setImmediate();
    mock.timers.tick(PACE_MS);
  }
  mock.timers.reset();
};

async function side(
  entries: number,
  open: (history: History) => Chat,
  stream: Stream,
): Promise<Side> {
  const history: History = Array.from({ length: entries }, (_, at) => ({
    role: at % 2 ? "assistant" : "user",
    text: `Entry ${at}`,
  }));
  const texts = history.map(({ text }) => text);
  const chat = open(history);
  const container = document.body.appendChild(document.createElement("div"));
  const mounted = shown(`Entry ${entries - 1}`);
  createRoot(container).render(chat.element);
  await mounted;

  return async () => {
    // The first chunk adds a row, which is other work than growing one.
    const [prompt, opening] = ["Go on.", "Well, "];
    const opened = shown(opening);
    const push = await chat.beginTurn(prompt);
    push(opening);
    await opened;

    const start = cpuNow();
    await stream(push, opening);
    const cost = (cpuNow() - start) / CHUNKS.length;

    texts.push(prompt, opening + CHUNKS.join(""));
    const lines = Array.from(container.querySelectorAll("[data-line]"), (line) => line.textContent);
    deepStrictEqual(lines, texts);
    return { cost, output: lines.at(-1) };
  };
}

/** Whole products, from the wire to the DOM, with the same list, rows and rate of rendering. */
async function againstUseChat(list: List, rounds: Rounds, throttleMs?: number) {
  const stream = throttleMs ? paced : oneByOne;
  const { ours, theirs } = await compare(
    {
      ours: await side(10_000, (history) => ourChat(history, list, throttleMs), stream),
      theirs: await side(10_000, (history) => aiSdkChat(history, list, throttleMs), stream),
    },
    rounds,
  );
  return { figures: `${duration(ours)}; theirs ${duration(theirs)}`, result: theirs / ours };
}

export default async function chunk(): Promise<Row[]> {
  const nested = (history: History): Chat => ourChat(history, NestedList);
  const { long, short } = await compare(
    { long: await side(10_000, nested, oneByOne), short: await side(100, nested, oneByOne) },
    { rounds: 15, warmUps: 10 },
  );
  const grouped = await againstUseChat(NestedList, { rounds: 3 });
  const throttled = await againstUseChat(NestedList, { rounds: 3 }, THROTTLE_MS);
  const flat = await againstUseChat(FlatList, { rounds: 3 });
  return [
    {
      work: "One chunk at 10,000 entries through `Entries`, against 100",
      figures: `${duration(long)}; at 100 ${duration(short)}`,
      result: long / short,
      target: { atMost: 1.2 },
    },
    {
      work: "The same: times cheaper than `useChat` (whole products), both in nested groups",
      figures: `${grouped.figures}. With both flat, ${figure(flat.result)}× (${flat.figures})`,
      result: grouped.result,
      target: { atLeast: 4 },
    },
    {
      work: `The same, both rendering every ${THROTTLE_MS} ms`,
      ...throttled,
      target: { atLeast: 3 },
    },
  ];
}
