import { duration, median, type Row } from "../harness/index.js";
import { withChromium, type Cpu, type Tab } from "./browser/browser.js";
import { TEXTS } from "./browser/texts.js";

const ROUNDS = 3;
const CHUNK = 20;
/** The stretch of text that is timed, up to each size. */
const STRETCH = 2000;
/** Between the stretches the text grows in larger steps, only to save time. */
const STRIDE = 4000;

async function chunkCostAt(size: number, tab: Tab): Promise<Cpu> {
  const growTo = (...args: [number, number]) =>
    tab.page.evaluate(([length, step]) => window.bench.growTo(length, step), args);
  await growTo(size - STRETCH, STRIDE);
  const start = await tab.cpu();
  await growTo(size, CHUNK);
  const end = await tab.cpu();
  const chunks = STRETCH / CHUNK;
  return {
    total: (end.total - start.total) / chunks,
    layout: (end.layout - start.layout) / chunks,
  };
}

async function measure(name: string, text: string, tab: Tab): Promise<Row> {
  const early: Cpu[] = [];
  const late: Cpu[] = [];
  for (let round = 0; round <= ROUNDS; round++) {
    await tab.page.evaluate((whole) => window.bench.openMessage(whole), text);
    early.push(await chunkCostAt(10_000, tab));
    late.push(await chunkCostAt(100_000, tab));
  }
  if (!(await tab.page.evaluate(() => window.bench.matchesWhole()))) {
    throw new Error(`Streaming ${name} gives other HTML than rendering it at once`);
  }
  // The first round warms up.
  const [at10, at100] = [early, late].map((costs) =>
    median(costs.slice(1).map(({ total }) => total)),
  );
  const layoutShare = median(late.map(({ total, layout }) => layout / total));
  return {
    work: `A Markdown chunk at 100 kB, against 10 kB: ${name}`,
    figures: `${duration(at100)} (${Math.round(layoutShare * 100)}% layout); at 10 kB ${duration(at10)}`,
    result: at100 / at10,
    target: { atMost: /list|table|on one line/.test(name) ? 3 : 2 },
  };
}

export default function markdown(): Promise<Row[]> {
  return withChromium(async (open) => {
    const tab = await open();
    const rows: Row[] = [];
    for (const [name, text] of Object.entries(TEXTS)) rows.push(await measure(name, text, tab));
    await tab.close();
    return rows;
  });
}
