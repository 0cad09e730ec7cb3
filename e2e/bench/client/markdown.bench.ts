import { duration, median, worstOf, type Case, type Row } from "../harness/index.js";
import { withChromium, type Tab } from "./browser/browser.js";
import { TEXTS } from "./browser/texts.js";

const ROUNDS = 3;
const CHUNK = 20;
/** The stretch of text that is timed, up to each size. */
const STRETCH = 2000;
/** Between the stretches the text grows in larger steps, only to save time. */
const STRIDE = 4000;
/** These have the looser target. */
const HARD_SHAPES = new Set(["one list", "one table", "one paragraph on one line"]);

async function chunkCostAt(size: number, tab: Tab): Promise<number> {
  const growTo = (...args: [number, number]) =>
    tab.page.evaluate(([length, step]) => window.bench.growTo(length, step), args);
  await growTo(size - STRETCH, STRIDE);
  const start = await tab.cpu();
  await growTo(size, CHUNK);
  return ((await tab.cpu()) - start) / (STRETCH / CHUNK);
}

async function measure(name: string, text: string, tab: Tab): Promise<Case> {
  const open = () => tab.page.evaluate((whole) => window.bench.openMessage(whole), text);
  // This warms up.
  await open();
  await chunkCostAt(10_000, tab);

  const early: number[] = [];
  const late: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    await open();
    early.push(await chunkCostAt(10_000, tab));
    late.push(await chunkCostAt(100_000, tab));
  }
  if (!(await tab.page.evaluate(() => window.bench.matchesWhole()))) {
    throw new Error(`Streaming ${name} gives other HTML than rendering it at once`);
  }
  return { name, ratio: median(late) / median(early), figures: duration(median(late)) };
}

export default function markdown(): Promise<Row[]> {
  return withChromium(async (open) => {
    const tab = await open();
    const usual: Case[] = [];
    const hard: Case[] = [];
    for (const [name, text] of Object.entries(TEXTS)) {
      (HARD_SHAPES.has(name) ? hard : usual).push(await measure(name, text, tab));
    }
    await tab.close();
    return [
      worstOf("A Markdown chunk at 100 kB, against 10 kB", { atMost: 2 }, usual),
      worstOf("The same, in blocks that a browser lays out as a whole", { atMost: 3 }, hard),
    ];
  });
}
