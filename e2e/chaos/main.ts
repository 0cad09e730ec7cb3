import { parseArgs } from "node:util";
import { RACES } from "./ledger.js";
import { explain, runSeed } from "./seeds.js";

const MAX_FAILURES = 10;

const { values: flags } = parseArgs({
  options: {
    seed: { type: "string" },
    from: { type: "string", default: "1" },
    count: { type: "string", default: "10000" },
  },
});

function wholeNumber(flag: keyof typeof flags): number {
  if (/^[1-9]\d{0,8}$/.test(flags[flag] ?? "")) return Number(flags[flag]);
  console.error(`--${flag} takes a whole number from 1 to 999999999, not "${flags[flag]}"`);
  process.exit(2);
}

async function runOne(seed: number): Promise<boolean> {
  const { trace, failure } = await runSeed(seed);
  console.log(trace.join("\n"));
  console.log(failure ?? `Seed ${seed} passed.`);
  return !failure;
}

async function runMany(from: number, count: number): Promise<boolean> {
  const hits = new Map(RACES.map((race) => [race, 0]));
  const start = performance.now();
  let [ran, failed] = [0, 0];
  while (ran < count && failed < MAX_FAILURES) {
    const seed = from + ran++;
    const { races, failure } = await runSeed(seed);
    for (const race of races) hits.set(race, hits.get(race)! + 1);
    if (failure) console.error(`${explain(seed, failure)}\n`);
    if (failure) failed++;
    if (ran % 1000 === 0) console.log(`${ran} of ${count}`);
  }
  console.log("Schedules that met each race:");
  for (const [race, times] of hits) console.log(`${String(times).padStart(7)}  ${race}`);
  const seconds = Math.round((performance.now() - start) / 1000);
  console.log(`${ran} schedules from seed ${from} in ${seconds} s: ${failed} failed.`);
  return failed === 0;
}

const passed = await (flags.seed === undefined
  ? runMany(wholeNumber("from"), wholeNumber("count"))
  : runOne(wholeNumber("seed")));
process.exitCode = passed ? 0 : 1;
