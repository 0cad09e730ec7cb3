import type { Store } from "../../dev-server/src/journal/store.js";
import { playApprovers } from "./approvers.js";
import { Ledger, RACES, type Race } from "./ledger.js";
import { Random } from "./random.js";
import { play } from "./schedule.js";
import { Shop } from "./shop.js";
import { simulate } from "./simulate.js";
import { OWN_CHATS, simulatedWorld } from "./simulated-world.js";
import type { Setting } from "./tab.js";
import { playUsers } from "./users.js";

/** Breaks the product from outside, to show that the checks notice. */
export interface Sabotage extends Pick<Setting, "wrapSocket"> {
  wrapStore?: (store: Store) => Store;
}

export interface Outcome extends Pick<Ledger, "races" | "trace"> {
  failure?: unknown;
}

/** In every fifth schedule several users take turns at one browser, and in as many they approve. */
export function castOf(seed: number): "tabs" | "users" | "approvers" {
  return seed % 5 === 0 ? "users" : seed % 5 === 3 ? "approvers" : "tabs";
}

/** Runs one simulated schedule. The seed decides all of it. */
export async function runSeed(seed: number, sabotage: Sabotage = {}): Promise<Outcome> {
  const random = new Random(seed);
  let ledger!: Ledger;
  const failure = await simulate(random.fork(), async () => {
    ledger = new Ledger();
    const cast = castOf(seed);
    const shop = cast === "approvers" ? new Shop(random.fork(), ledger) : undefined;
    const app = cast === "users" ? OWN_CHATS : shop?.options;
    const world = await simulatedWorld(random.fork(), ledger, sabotage.wrapStore, app);
    const [setting, steps] = [{ world, ledger, random, ...sabotage }, 6 + random.below(18)];
    if (shop) await playApprovers(setting, steps, shop);
    else await (cast === "users" ? playUsers : play)(setting, steps);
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
