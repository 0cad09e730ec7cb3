import { compare, duration, type Row, type Side } from "../harness/index.js";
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
    const cost = ((await tab.cpu()).total - start.total) / Math.ceil(STRETCH / CHUNK);
    await lastCodeIsColoured();
    const texts = await page.locator("h2, h3, li, td, blockquote p").allTextContents();
    return { cost, output: texts.map((text) => text.trim()) };
  };
}

export default function streamdown(): Promise<Row[]> {
  return withChromium(async (open) => {
    const [ours, peer] = [await open(), await open("streamdown")];
    const rows: Row[] = [];
    for (const size of [10_000, 100_000]) {
      const sides = { ours: chunkCost(ours, size), peer: chunkCost(peer, size) };
      const time = await compare(sides, { rounds: 3, warmUps: rows.length === 0 ? 1 : 0 });
      rows.push({
        work: `A Markdown chunk at ${size / 1000} kB, highlighted, against Streamdown`,
        figures: `${duration(time.ours)}; Streamdown ${duration(time.peer)}`,
        result: time.peer / time.ours,
        target: { atLeast: 3 },
      });
    }
    await ours.close();
    await peer.close();
    return rows;
  });
}
