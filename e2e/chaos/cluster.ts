import { join } from "node:path";
import { WebSocket } from "ws";
import { PostgresStore } from "../../dev-server/src/journal/postgres/postgres-store.js";
import {
  startPostgres,
  startWorker,
  type WorkerProcess,
} from "../../dev-server/test/cluster/support/index.js";
import { Ledger } from "./ledger.js";
import { Random } from "./random.js";
import { play } from "./schedule.js";
import type { Outcome } from "./seeds.js";
import type { Pace, World } from "./world.js";

const STEPS = 60;

/** Short enough to wait out, and long enough for a busy machine to renew. */
const LEASE_MS = 3000;

const PACE: Pace = {
  timing: {
    reconnectBaseMs: 20,
    reconnectCapMs: 300,
    reconnectStableMs: 0,
    probeIntervalMs: 500,
    probeTimeoutMs: 1500,
    answerMs: 3000,
  },
  pauses: [0, 0, 1, 10, 30, 30, 100, 100, 300],
  reapMs: 500,
  quietMs: 500,
  pollMs: 500,
  looks: 120,
};

/** Two worker processes on a PostgreSQL of their own. Each dial goes to either, alive or not. */
export async function startCluster() {
  const postgres = await startPostgres();
  const store = await postgres.createDatabase();
  const scenario = join(import.meta.dirname, "scenario.ts");
  const start = () => startWorker({ store, scenario, leaseMs: LEASE_MS });
  const workers = await Promise.all([start(), start()]);
  const everyWorker = [...workers];
  const restarts = new Map<number, Promise<void>>();
  const journal = await PostgresStore.open(store);

  async function restart(index: number): Promise<void> {
    await workers[index]!.kill("SIGKILL");
    everyWorker.push((workers[index] = await start()));
    restarts.delete(index);
  }

  function worldOf(random: Random): World {
    const earlierRuns = new Map(workers.map((worker) => [worker, worker.runs.length]));
    const workOf = (worker: WorkerProcess) => worker.runs.length - (earlierRuns.get(worker) ?? 0);
    return {
      extensions: true,
      pace: PACE,
      journal,
      dial: () => new WebSocket(random.pick(workers).url),
      runs: () => everyWorker.flatMap(({ runs }) => runs.map(({ turnId }) => turnId)),
      effects: () => everyWorker.flatMap(({ effects }) => effects),
      faults: {
        "a worker is killed"() {
          // One at a time: with both down, the steps would meet nothing but refused dials.
          if (restarts.size > 0) return;
          const busiest = workOf(workers[0]) > workOf(workers[1]) ? 0 : 1;
          const index = random.chance(0.75) ? busiest : 1 - busiest;
          restarts.set(index, restart(index));
        },
      },
      async heal() {
        await Promise.all(restarts.values());
      },
    };
  }

  return {
    /** The seed decides the choices, but not how the processes interleave. */
    async runSeed(seed: number): Promise<Outcome> {
      const [random, ledger] = [new Random(seed), new Ledger()];
      const failure = await play({ world: worldOf(random.fork()), ledger, random }, STEPS).catch(
        (error: unknown) => error,
      );
      return { races: ledger.races, trace: ledger.trace, failure };
    },
    get kills() {
      return everyWorker.length - workers.length;
    },
    async close(): Promise<void> {
      await Promise.allSettled(restarts.values());
      await Promise.all([...workers.map((worker) => worker.kill()), journal.close()]);
      await postgres.close();
    },
  };
}
