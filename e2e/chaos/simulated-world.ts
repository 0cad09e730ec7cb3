import { sleep } from "../../dev-server/src/support/timing.js";
import type { Store } from "../../dev-server/src/journal/store.js";
import {
  InProcessServer,
  type TestServerOptions,
} from "../../dev-server/src/testing/test-server.js";
import { observed } from "../../dev-server/test/cluster/support/observed.js";
import type { Ledger } from "./ledger.js";
import { MODELS } from "./outage.js";
import type { Random } from "./random.js";
import { CALM, remoteStore, type Weather } from "./remote-store.js";
import { RestorableStore } from "./restorable-store.js";
import scenario, { PLANNED_FAILURE } from "./scenario.js";
import { skipTime } from "./simulate.js";
import { RESTORE, type Pace, type World } from "./world.js";

/** Virtual time is free, so the stores keep their default timing. */
const PACE: Pace = {
  pauses: [0, 0, 0, 1, 3, 10, 10, 30, 30, 100, 100, 300, 1000, 1000, 3000, 12_000],
  outages: [100, 1000, 1000, 10_000, 60_000, 400_000],
  reapMs: 30_000,
  quietMs: 15_000,
  pollMs: 10_000,
  looks: 6,
};

export const OWN_CHATS: TestServerOptions = {
  user({ searchParams }) {
    if (!searchParams.has("user")) throw new Error("Nobody is signed in");
    return { principal: searchParams.get("user") };
  },
  scope: ({ principal }) => ({ owner: String(principal) }),
  policy: ({ auth, root }) => root.metadata.owner === auth.principal,
};

/** The test kit's server. Now and then there are two over one store, as in a cluster. */
export async function simulatedWorld(
  random: Random,
  ledger: Ledger,
  wrapStore: (store: Store) => Store = (store) => store,
  app?: TestServerOptions,
): Promise<World> {
  // Without the extensions, a server names no user.
  const extensions = app !== undefined || random.chance(0.6);
  const runs: string[] = [];
  const effects: string[] = [];
  const deaths: Promise<void>[] = [];
  const restorable = new RestorableStore();
  const journal = restorable.store;
  const weather: Weather = { ...CALM, worstMs: random.pick([0, 0, 3, 20]) };
  const store = wrapStore(remoteStore(journal, weather, random.fork(), ledger));
  const counted = observed(app?.scenario ?? scenario, {
    onTurn: ({ id }) => runs.push(id),
    onEffect: (effect) => effects.push(effect),
  });
  const complain = (message: unknown, cause?: unknown): void => {
    if (cause instanceof Error && cause.message === PLANNED_FAILURE) return;
    // Outages are part of a schedule, and the server rightly reports them.
    if (String(message).startsWith("The store is out of reach")) return;
    ledger.fault(`The server logged: ${String(message)} ${String(cause)}`);
  };
  const pageEntries = random.pick([1, 2, 5]);
  const options = {
    ...app,
    scenario: counted,
    extensions,
    pageEntries,
    models: MODELS,
    logger: { warn: complain, error: complain },
  };
  const servers = Array.from(
    { length: random.pick([1, 1, 1, 2]) },
    () => new InProcessServer(options, store),
  );
  for (const acp of servers) await acp.ready();

  function lasting(begin: "refuseConnections" | "makeStoreUnavailable"): void {
    const acp = random.pick(servers);
    const end = begin === "refuseConnections" ? "acceptConnections" : "restoreStore";
    void acp[begin]();
    setTimeout(() => void acp[end](), random.pick([20, 300, 3000, 20_000]));
  }

  /** Left to the clock, a fault would seldom fall between two commits that belong together. */
  const afterACommit = (strike: () => void) => () => {
    weather.fuse = { commits: 1 + random.below(4), strike };
  };
  const restart = () => void random.pick(servers).restart();
  const outage = () => lasting("makeStoreUnavailable");

  function restartInDurableTurn(): void {
    const moment = random.pick(["text_delta", "tool_call_started"]);
    weather.fuse = {
      commits: 1,
      counts: ({ headers, events }) =>
        headers.some(({ turn }) => turn?.durable) &&
        events.some(({ event }) => event.type === moment),
      // Later than the commit, so that a tool has had its effect by then.
      strike: () => void setTimeout(() => servers.forEach((acp) => void acp.restart()), 30),
    };
  }

  // Set among the steps alone, it would seldom come before a durable turn.
  if (random.chance(0.4)) restartInDurableTurn();

  /** Unlike a tab, it never comes back to claim again, so only the other server can free its seat. */
  function writerDiesWithItsServer(): void {
    const acp = random.pick(servers);
    // An outage can refuse the claim, and the restart comes all the same.
    deaths.push(Promise.allSettled([acp.stealWriter()]).then(() => acp.restart()));
  }

  async function backUpAndRestore(): Promise<void> {
    const runsBefore = runs.length;
    const restore = await restorable.backUp();
    await sleep(random.pick([30, 300, 1000, 3000]));
    const restarts = servers.map((acp) => acp.restart());
    restore();
    // Two histories are told apart by the times of their commits.
    skipTime(1);
    runs.splice(runsBefore);
    ledger.noteRestore();
    await Promise.all(restarts);
  }

  // A restore voids most checks, so few schedules have one. Only the extensions can detect it.
  const restores = extensions && random.chance(0.4);
  let restoring = Promise.resolve();
  const restoreLater = () => (restoring = restoring.then(backUpAndRestore));

  return {
    extensions,
    pace: PACE,
    journal,
    dial: (user) => random.pick(servers).webSocketFactory(user && `ws://chaos/acp?user=${user}`),
    // An outage of the store fails it, and the other server's sockets then stay open.
    disconnect: (user) => void Promise.allSettled([random.pick(servers).disconnect(user)]),
    runtime: () => random.pick(servers).ready(),
    runs: () => runs,
    effects: () => effects,
    faults: {
      "a server restarts": restart,
      "a server will restart after a commit": afterACommit(restart),
      "the servers will restart in a durable turn": restartInDurableTurn,
      "a stranger takes the writer, and dies with its server": writerDiesWithItsServer,
      "a server drops its sockets": () => void random.pick(servers).dropSockets(),
      "a server refuses connections": () => lasting("refuseConnections"),
      "the store is unavailable": outage,
      "the store will be unavailable after a commit": afterACommit(outage),
      "the store loses replies": () => (weather.repliesToLose = random.pick([1, 2, 6])),
      "the store loses hints": () => (weather.hintsToLose = random.pick([1, 2, 6])),
      ...(restores && { [RESTORE]: restoreLater }),
    },
    async heal() {
      await restoring;
      Object.assign(weather, CALM);
      for (const acp of servers) {
        await Promise.all([acp.restoreStore(), acp.acceptConnections(), acp.ready()]);
      }
      await Promise.all(deaths);
    },
  };
}
