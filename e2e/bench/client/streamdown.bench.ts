import { compare, duration, worstOf, type Case, type Row, type Side } from "../harness/index.js";
import { withChromium, type Tab } from "./browser/browser.js";
import { TEXTS } from "./browser/texts.js";

const CHUNK = 20;
/** One whole section of the text, so that each kind of block has its share. */
const TEXT = TEXTS["mixed blocks"];
const STRETCH = TEXT.indexOf("## Part 1");

/** The main thread's time for a chunk, over the last section before `size`. */
function chunkCost(tab: Tab, size: number): Side {
  const { page } = tab;
  const end = TEXT.indexOf("## Part", size);
  const streamTo = (...args: [number, number]) =>
    page.evaluate(([length, step]) => window.bench.streamTo(length, step), args);
  const lastCodeIsColoured = () =>
    page.waitForFunction(() => {
      const spans = [...document.querySelectorAll("pre")].at(-1)?.querySelectorAll("span") ?? [];
      return new Set([...spans].map((span) => getComputedStyle(span).color)).size > 2;
    });

  return async () => {
    await page.evaluate((whole) => window.bench.openMessage(whole), TEXT);
    await streamTo(end - STRETCH, Infinity);
    await lastCodeIsColoured();
    const start = await tab.cpu();
    await streamTo(end, CHUNK);
    const cost = ((await tab.cpu()) - start) / Math.ceil(STRETCH / CHUNK);
    await lastCodeIsColoured();
    const texts = await page.locator("h2, h3, li, td, blockquote p").allTextContents();
    return { cost, output: texts.map((text) => text.trim()) };
  };
}

export default function streamdown(): Promise<Row[]> {
  return withChromium(async (open) => {
    const [ours, peer] = [await open(), await open("streamdown")];
    const cases: Case[] = [];
    for (const size of [10_000, 100_000]) {
      const sides = { ours: chunkCost(ours, size), peer: chunkCost(peer, size) };
      const time = await compare(sides, { rounds: 3, warmUps: cases.length === 0 ? 1 : 0 });
      cases.push({
        name: `at ${size / 1000} kB`,
        ratio: time.peer / time.ours,
        figures: `${duration(time.ours)} against ${duration(time.peer)}`,
      });
    }
    await ours.close();
    await peer.close();
    return [
      worstOf(
        "A Markdown chunk, highlighted: times cheaper than Streamdown",
        { atLeast: 3 },
        cases,
      ),
    ];
  });
}
