import { expect, test } from "vitest";
import { countRaces, explain, runSeed } from "./seeds.js";

const SCHEDULES = 100;

test("random schedules keep every promise, and meet every race", { timeout: 300_000 }, async () => {
  const outcomes = [];
  for (let seed = 1; seed <= SCHEDULES; seed++) {
    const { failure, races } = await runSeed(seed);
    if (failure) throw new Error(explain(seed, failure), { cause: failure });
    outcomes.push({ races });
  }
  const missed = countRaces(outcomes).flatMap(([race, hits]) => (hits === 0 ? race : []));
  expect(missed).toEqual([]);
});

test("a seed takes the same course each time, frame for frame", async () => {
  const [first, other, again] = [await runSeed(5), await runSeed(6), await runSeed(5)];
  expect(again.trace).toEqual(first.trace);
  expect(other.trace).not.toEqual(first.trace);
});
