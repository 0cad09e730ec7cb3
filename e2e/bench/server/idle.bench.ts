import { deepStrictEqual, ok } from "node:assert";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { duration, figure, scratchFolder, type Row } from "../harness/index.js";
import { startOurServer } from "./support/servers.js";
import { closeAll, many, observe, Wire } from "./support/wire.js";
import { chunksOf } from "./support/workload.js";

const OBSERVERS = 1000;
/** Long enough for every timer that the server has: three sweeps and a round of pings. */
const IDLE_MS = 16_000;
/** What a worker's sweep calls, with one observer or a thousand. Any other call counts as a read. */
const SWEEP = ["renew", "revisions", "dueSessions"];

export default async function (): Promise<Row[]> {
  const server = await startOurServer(join(scratchFolder(), "sessions.db"), { countCalls: true });
  const writer = await Wire.connect(server.url);
  const sessionId = await writer.newSession();
  await writer.turn(sessionId, { chunks: 100 });
  const observers = await many(OBSERVERS, () => observe(server.url, sessionId));

  const [before, cpuBefore] = [await server.call("storeCalls"), await server.call("cpuNow")];
  await setTimeout(IDLE_MS);
  const [after, cpuAfter] = [await server.call("storeCalls"), await server.call("cpuNow")];

  // No reads would also be the result if the observers had been dropped, or if reads went uncounted.
  const ends = observers.map((observer) => observer.turnEnd());
  await Promise.all([...ends, writer.turn(sessionId, { chunks: 3 })]);
  for (const observer of observers) deepStrictEqual(observer.takeChunks(), chunksOf(3));
  ok(((await server.call("storeCalls")).readEvents ?? 0) > (after.readEvents ?? 0));
  await closeAll([writer, ...observers]);
  await server.stop();

  const callsOf = (name: string): number => (after[name] ?? 0) - (before[name] ?? 0);
  const reads = Object.keys(after).filter((name) => !SWEEP.includes(name));
  return [
    {
      work: `${figure(OBSERVERS)} observers, idle for ${duration(IDLE_MS)}`,
      figures: `${callsOf("revisions")} sweeps; ${duration(cpuAfter - cpuBefore)} of CPU`,
      result: reads.reduce((sum, name) => sum + callsOf(name), 0),
      unit: " journal reads",
      target: { atMost: 0 },
    },
  ];
}
