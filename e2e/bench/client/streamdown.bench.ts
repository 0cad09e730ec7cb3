import { deepStrictEqual } from "node:assert";
import { compare, duration, worstOf, type Case, type Row, type Side } from "../harness/index.js";
import { withChromium, type Tab } from "./browser/browser.js";
import { sections } from "./browser/texts.js";

const CHUNK = 20;
/** How many sections make a message of each size. */
const SIZES = { "10 kB": 11, "100 kB": 112 };

/** The main thread's time for a chunk. Each round adds a section, so each kind of block has its share. */
async function chunkCost(tab: Tab, count: number, highlight: boolean): Promise<Side> {
  const { page } = tab;
  const streamTo = (...args: [number, number]) =>
    page.evaluate(([length, step]) => window.bench.streamTo(length, step), args);
  const lastCodeIsReady = () =>
    page.waitForFunction((coloured) => {
      const spans = [...document.querySelectorAll("pre")].at(-1)?.querySelectorAll("span") ?? [];
      return new Set([...spans].map((span) => getComputedStyle(span).color)).size > 2 === coloured;
    }, highlight);
  const lengthOf = (parts: number): number => sections(0, parts, highlight).length;

  const message = [sections(0, count * 2, highlight), highlight] as const;
  await page.evaluate((args) => window.bench.openMessage(...args), message);
  await streamTo(lengthOf(count), Infinity);
  await lastCodeIsReady();
  return async () => {
    const [from, to] = [lengthOf(count), lengthOf(++count)];
    const start = await tab.cpu();
    await streamTo(to, CHUNK);
    const cost = ((await tab.cpu()) - start) / Math.ceil((to - from) / CHUNK);
    await lastCodeIsReady();
    return { cost, output: undefined };
  };
}

async function textIn({ page }: Tab): Promise<string[]> {
  const texts = await page.locator("h2, h3, li, td, blockquote p").allTextContents();
  return texts.map((text) => text.trim());
}

export default function streamdown(): Promise<Row[]> {
  return withChromium(async (open) => {
    const [ours, peer] = [await open(), await open("streamdown")];
    const rows: Row[] = [];
    for (const highlight of [true, false]) {
      const cases: Case[] = [];
      for (const [size, count] of Object.entries(SIZES)) {
        const sides = {
          ours: await chunkCost(ours, count, highlight),
          peer: await chunkCost(peer, count, highlight),
        };
        const time = await compare(sides, { rounds: 1, warmUps: 1 });
        deepStrictEqual(await textIn(ours), await textIn(peer));
        cases.push({
          name: `at ${size}`,
          ratio: time.peer / time.ours,
          figures: `${duration(time.ours)} against ${duration(time.peer)}`,
        });
      }
      const work = `A Markdown chunk, ${highlight ? "" : "not "}highlighted: times cheaper than Streamdown`;
      rows.push(worstOf(work, { atLeast: 3 }, cases));
    }
    await ours.close();
    await peer.close();
    return rows;
  });
}
