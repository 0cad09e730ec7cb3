import type { Store } from "../../dev-server/src/journal/store.js";
import { Ledger, RACES, type Race } from "./ledger.js";
import { Random } from "./random.js";
import { play } from "./schedule.js";
import { simulate } from "./simulate.js";
import { simulatedWorld } from "./simulated-world.js";
import type { Setting } from "./tab.js";
import { playUsers } from "./users.js";

/** Breaks the product from outside, to show that the checks notice. */
export interface Sabotage extends Pick<Setting, "wrapSocket"> {
  wrapStore?: (store: Store) => Store;
}

export interface Outcome extends Pick<Ledger, "races" | "trace"> {
  failure?: unknown;
}

/** In every fifth schedule, several users take turns at one browser. */
export const hasUsers = (seed: number): boolean => seed % 5 === 0;

/** Runs one simulated schedule. The seed decides all of it. */
export async function runSeed(seed: number, sabotage: Sabotage = {}): Promise<Outcome> {
  const random = new Random(seed);
  let ledger!: Ledger;
  const failure = await simulate(random.fork(), async () => {
    ledger = new Ledger();
    const world = await simulatedWorld(random.fork(), ledger, sabotage.wrapStore, hasUsers(seed));
    const story = hasUsers(seed) ? playUsers : play;
    await story({ world, ledger, random, ...sabotage }, 6 + random.below(18));
  }).catch((error: unknown) => error);
  return { races: ledger.races, trace: ledger.trace, failure: failure ?? undefined };
}

export function explain(seed: number, failure: unknown, flags = ""): string {
  const command = `npm run test:chaos -- ${flags}--seed ${seed}`;
  return `Seed ${seed} failed. ${String(failure)}\nRun it alone, with its trace: ${command}`;
}

/** In how many of the outcomes each race came up. */
export function countRaces(outcomes: Pick<Outcome, "races">[]): [Race, number][] {
  return RACES.map((race) => [race, outcomes.filter(({ races }) => races.has(race)).length]);
}
