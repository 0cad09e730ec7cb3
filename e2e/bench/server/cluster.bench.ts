import { strictEqual } from "node:assert";
import { hasPostgres, startPostgres } from "../../../dev-server/test/cluster/support/postgres.js";
import { duration, figure, percentile, type Row } from "../harness/index.js";
import { startOurServer } from "./support/servers.js";
import { closeAll, many, observe, Wire } from "./support/wire.js";
import { chunksOf } from "./support/workload.js";

const SESSIONS = 100;
const OBSERVERS_EACH = 10;
const CHUNKS = chunksOf(100);
const ROUNDS = 3;

const WORK = `${SESSIONS} concurrent turns and ${figure(SESSIONS * OBSERVERS_EACH)} observers, on two PostgreSQL workers`;

interface Session {
  id: string;
  writer: Wire;
  observers: Wire[];
}

/** How long each observer waited for the end of the turn, and how many chunks it never got. */
async function turn({ id, writer, observers }: Session): Promise<{ ms: number; lost: number }[]> {
  const start = performance.now();
  const seen = observers.map(async (observer) => {
    await observer.turnEnd();
    const ms = performance.now() - start;
    const chunks = observer.takeChunks();
    const received = new Set(chunks);
    const inOrder = CHUNKS.filter((chunk) => received.has(chunk));
    strictEqual(chunks.join(""), inOrder.join(""), "A chunk came twice, or out of order");
    return { ms, lost: CHUNKS.length - chunks.length };
  });
  await writer.turn(id, { chunks: CHUNKS.length });
  return Promise.all(seen);
}

export default async function (): Promise<Row[]> {
  if (!hasPostgres("the cluster benchmark"))
    return [{ work: WORK, figures: "skipped: no PostgreSQL" }];
  const postgres = await startPostgres({ durable: true });
  const database = await postgres.createDatabase();
  const workers = [await startOurServer(database), await startOurServer(database)] as const;
  const urlOf = (index: number): string => workers[index % 2 === 0 ? 0 : 1].url;

  const sessions = await many(SESSIONS, async (index): Promise<Session> => {
    const writer = await Wire.connect(urlOf(index));
    const id = await writer.newSession();
    return { id, writer, observers: await many(OBSERVERS_EACH, (nth) => observe(urlOf(nth), id)) };
  });
  const rounds = await many(1 + ROUNDS, async () => (await Promise.all(sessions.map(turn))).flat());

  await closeAll(sessions.flatMap(({ writer, observers }) => [writer, ...observers]));
  await Promise.all(workers.map((worker) => worker.stop()));
  await postgres.close();

  // The first round warms up. What it loses still counts.
  const waits = rounds.slice(1).flatMap((round) => round.map(({ ms }) => ms));
  const [p50, p95] = [0.5, 0.95].map((share) => duration(percentile(waits, share)));
  const outcomes = rounds.flat();
  const lost = outcomes.reduce((sum, outcome) => sum + outcome.lost, 0);
  const due = figure(outcomes.length * CHUNKS.length);
  return [
    {
      work: WORK,
      figures: `prompt to idle: p50 ${p50}, p95 ${p95}; ${lost} of ${due} updates lost`,
    },
  ];
}
