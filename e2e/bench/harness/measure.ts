import { deepStrictEqual } from "node:assert";
import { setTimeout as sleep } from "node:timers/promises";

/** After a collection V8 sweeps on other threads, which is no part of the next sample. */
const SWEEP_MS = 50;

/** One run of one side. `output` is what the work produced, and all sides must agree on it. */
export interface Sample<T = unknown> {
  cost: number;
  output: T;
}

export type Side = () => Sample | Promise<Sample>;

export interface Rounds {
  rounds?: number;
  /** Rounds that run first and are not counted. */
  warmUps?: number;
}

export function percentile(values: readonly number[], share: number): number {
  const sorted = values.toSorted((a, b) => a - b);
  const value = sorted[Math.max(0, Math.ceil(sorted.length * share) - 1)];
  if (value === undefined) throw new Error("There are no samples");
  return value;
}

export function median(values: readonly number[]): number {
  return percentile(values, 0.5);
}

export function collectGarbage(): void {
  if (!globalThis.gc) throw new Error("A benchmark needs --expose-gc: use `npm run bench`");
  globalThis.gc();
}

/** Bytes in use once the garbage is gone. Finalisers run between the passes. */
export async function heapUsed(): Promise<number> {
  for (let pass = 0; pass < 3; pass++) {
    await new Promise(setImmediate);
    collectGarbage();
  }
  return process.memoryUsage().heapUsed;
}

/** Milliseconds of CPU that this process has used, on all of its threads. */
export function cpuNow(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** The CPU milliseconds that `work` costs. Other processes disturb this less than the clock. */
export async function cpuTime<T>(work: () => T | Promise<T>): Promise<Sample<T>> {
  collectGarbage();
  await sleep(SWEEP_MS);
  const start = cpuNow();
  const output = await work();
  return { cost: cpuNow() - start, output };
}

/**
 * Gives each side's median cost. The sides take turns, in an order that is reversed each round, so
 * that drift in the machine reaches them all. Throws if any two outputs differ.
 */
export async function compare<Name extends string>(
  sides: Record<Name, Side>,
  { rounds = 5, warmUps = 1 }: Rounds = {},
): Promise<Record<Name, number>> {
  const runs = Object.entries<Side>(sides).map(([name, run]) => ({
    name,
    run,
    costs: [] as number[],
  }));
  let first: { name: string; output: unknown } | undefined;
  for (let round = -warmUps; round < rounds; round++) {
    for (const { name, run, costs } of runs) {
      const { cost, output } = await run();
      first ??= { name, output };
      deepStrictEqual(output, first.output, `The output of ${name} is not that of ${first.name}`);
      if (round >= 0) costs.push(cost);
    }
    runs.reverse();
  }
  const medians = runs.map(({ name, costs }) => [name, median(costs)]);
  return Object.fromEntries(medians) as Record<Name, number>;
}
