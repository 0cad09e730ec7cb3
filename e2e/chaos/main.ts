import { parseArgs } from "node:util";
import { startCluster } from "./cluster.js";
import { countRaces, explain, runSeed, type Outcome } from "./seeds.js";

const MAX_FAILURES = 10;

const { values: flags } = parseArgs({
  options: {
    seed: { type: "string" },
    from: { type: "string" },
    count: { type: "string" },
    cluster: { type: "boolean" },
  },
});

function wholeNumber(flag: "seed" | "from" | "count"): number | undefined {
  const text = flags[flag];
  if (text === undefined) return undefined;
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  console.error(`--${flag} takes a whole number from 1 to 999999999, not "${text}"`);
  process.exit(2);
}

const only = wholeNumber("seed");
const from = wholeNumber("from") ?? 1;
const count = wholeNumber("count") ?? (flags.cluster ? 20 : 10_000);
const cluster = flags.cluster ? await startCluster() : undefined;
const run = (seed: number) => (cluster ? cluster.runSeed(seed) : runSeed(seed));

async function runOne(seed: number): Promise<boolean> {
  const { trace, failure } = await run(seed);
  console.log(trace.join("\n"));
  console.log(failure ?? `Seed ${seed} passed.`);
  return !failure;
}

async function runMany(): Promise<boolean> {
  const outcomes: Pick<Outcome, "races">[] = [];
  let failed = 0;
  for (let seed = from; seed < from + count && failed < MAX_FAILURES; seed++) {
    const { races, trace, failure } = await run(seed);
    if (outcomes.push({ races }) % 1000 === 0) console.log(`${outcomes.length} of ${count}`);
    if (!failure) continue;
    failed++;
    // Real processes may not take the same course again.
    if (cluster) console.error(trace.join("\n"));
    console.error(`${explain(seed, failure, cluster ? "--cluster " : "")}\n`);
  }
  console.log("Schedules that met each race:");
  for (const [race, hits] of countRaces(outcomes)) console.log(`${hits}`.padStart(7), race);
  const { user, system } = process.cpuUsage();
  const cost = cluster ? `${cluster.kills} kills` : `${Math.round((user + system) / 1e6)} s of CPU`;
  console.log(`${outcomes.length} schedules from seed ${from}, ${cost}: ${failed} failed.`);
  return failed === 0;
}

try {
  process.exitCode = (await (only ? runOne(only) : runMany())) ? 0 : 1;
} finally {
  await cluster?.close();
}
