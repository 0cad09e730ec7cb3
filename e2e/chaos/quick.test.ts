import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { RACES } from "./ledger.js";
import { explain, runSeed } from "./seeds.js";

const [MIN_SCHEDULES, MAX_SCHEDULES] = [60, 600];

test("random schedules keep every promise, and meet every race", { timeout: 300_000 }, async () => {
  const missed = new Set(RACES);
  for (let seed = 1; seed <= (missed.size > 0 ? MAX_SCHEDULES : MIN_SCHEDULES); seed++) {
    const { failure, races } = await runSeed(seed);
    if (failure) throw new Error(explain(seed, failure), { cause: failure });
    for (const race of races) missed.delete(race);
  }
  expect([...missed]).toEqual([]);
});

test("a seed takes the same course each time, frame for frame", { timeout: 300_000 }, async () => {
  const courses = new Map();
  for (let seed = 1; seed <= 10; seed++) courses.set(seed, (await runSeed(seed)).trace);
  // Backwards, so that each follows another schedule than before.
  for (let seed = 10; seed >= 1; seed--) {
    expect((await runSeed(seed)).trace, `seed ${seed}`).toEqual(courses.get(seed));
  }
  expect(courses.get(1)).not.toEqual(courses.get(2));
});

test("the printed command repeats a seed in a new process", { timeout: 300_000 }, async () => {
  const [, flags] = explain(7, "A failure").split("npm run test:chaos -- ");
  const main = join(import.meta.dirname, "main.ts");
  const { stdout } = await promisify(execFile)(
    process.execPath,
    ["--import", "tsx", main, ...flags.split(" ")],
    { maxBuffer: Infinity },
  );
  const { trace } = await runSeed(7);
  expect(stdout.trimEnd().split("\n")).toEqual([...trace, "Seed 7 passed."]);
});
