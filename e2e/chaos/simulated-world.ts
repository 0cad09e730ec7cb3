import type { Agent } from "tantra-acp/server";
import { MemoryStore } from "../../dev-server/src/journal/memory-store.js";
import { UnavailableError, type Store } from "../../dev-server/src/journal/store.js";
import { sleep } from "../../dev-server/src/support/timing.js";
import { Rig } from "../../dev-server/src/testing/test-server.js";
import type { Ledger } from "./ledger.js";
import type { Random } from "./random.js";
import scenario, { PLANNED_FAILURE } from "./scenario.js";
import type { Pace, World } from "./world.js";

/** Virtual time is free, so the stores keep their default timing. */
const PACE: Pace = {
  pauses: [0, 0, 0, 1, 3, 10, 10, 30, 30, 100, 100, 300, 1000, 1000, 3000, 12_000],
  reapMs: 30_000,
  quietMs: 15_000,
  pollMs: 10_000,
  looks: 6,
};

/** The test kit's server, on a store that is as slow and as unsure as one across a network. */
export async function simulatedWorld(
  random: Random,
  ledger: Ledger,
  wrapStore: (store: Store) => Store = (store) => store,
): Promise<World> {
  const extensions = random.chance(0.6);
  const runs: string[] = [];
  const journal = new MemoryStore();
  const weather = { worstMs: random.pick([0, 0, 3, 20]), repliesToLose: 0, hintsToLose: 0 };
  const counted: Agent = { ...scenario, run: (turn) => (runs.push(turn.id), scenario.run(turn)) };
  const complain = (message: unknown, cause?: unknown): void => {
    if (cause instanceof Error && cause.message === PLANNED_FAILURE) return;
    ledger.fault(`The server logged: ${String(message)} ${String(cause)}`);
  };
  const acp = new Rig(
    { scenario: counted, extensions, logger: { warn: complain, error: complain } },
    wrapStore(remote(journal, weather, random.fork(), ledger)),
  );
  await acp.ready();

  const lasting = (begin: () => Promise<void>, end: () => Promise<void>) => () => {
    void begin();
    setTimeout(() => void end(), random.pick([20, 300, 3000, 20_000]));
  };
  return {
    extensions,
    pace: PACE,
    journal,
    dial: acp.webSocketFactory,
    runs: () => runs,
    faults: {
      "the server restarts": () => void acp.restart(),
      "the server drops its sockets": () => void acp.dropSockets(random.pick([1006, 1011])),
      "the server refuses connections": lasting(
        () => acp.refuseConnections(),
        () => acp.acceptConnections(),
      ),
      "the store is unavailable": lasting(
        () => acp.makeStoreUnavailable(),
        () => acp.restoreStore(),
      ),
      "the store loses replies": () => (weather.repliesToLose = random.pick([1, 2, 6])),
      "the store loses hints": () => (weather.hintsToLose = random.pick([1, 2, 6])),
    },
    async heal() {
      Object.assign(weather, { worstMs: 0, repliesToLose: 0, hintsToLose: 0 });
      await Promise.all([acp.restoreStore(), acp.acceptConnections(), acp.ready()]);
    },
  };
}

interface Weather {
  worstMs: number;
  repliesToLose: number;
  hintsToLose: number;
}

/** All that the `Store` interface allows: delays, commits that land and fail, and lost hints. */
function remote(store: Store, weather: Weather, random: Random, ledger: Ledger): Store {
  const travel = () =>
    weather.worstMs > 0 && random.chance(0.3) && sleep(random.below(weather.worstMs));
  const slow =
    <Args extends unknown[], Result>(operation: (...args: Args) => Promise<Result>) =>
    async (...args: Args): Promise<Result> => {
      await travel();
      const result = await operation(...args);
      await travel();
      return result;
    };
  const overrides: Partial<Store> = {
    readTree: slow(store.readTree.bind(store)),
    readHeader: slow(store.readHeader.bind(store)),
    readEvents: slow(store.readEvents.bind(store)),
    transact: slow(async (rootId, plan) => {
      await store.transact(rootId, async (reader) => {
        const commit = await plan(reader);
        const events = commit?.events.map(({ event }) => event.type).join();
        if (commit) ledger.note(`commit ${rootId} writer ${commit.tree.writer.epoch} ${events}`);
        return commit;
      });
      if (weather.repliesToLose-- <= 0) return;
      ledger.races.add("a commit whose reply was lost");
      throw new UnavailableError("The reply was lost");
    }),
    watch: (listener) => store.watch((hint) => weather.hintsToLose-- <= 0 && listener(hint)),
  };
  return overriding(store, overrides);
}

export function overriding(store: Store, overrides: Partial<Store>): Store {
  return new Proxy(store, {
    get(target, name: keyof Store) {
      const member = target[name];
      return overrides[name] ?? (typeof member === "function" ? member.bind(target) : member);
    },
  });
}
