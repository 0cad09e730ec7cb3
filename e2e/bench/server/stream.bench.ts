import { deepStrictEqual } from "node:assert";
import { join } from "node:path";
import { startPythonPeer } from "../../interop/support/python-server.js";
import { findPython } from "../../interop/support/python.js";
import { compare, figure, scratchFolder, wallTime, worstOf } from "../harness/index.js";
import type { Case, Row, Sample } from "../harness/index.js";
import { startOurServer } from "./support/servers.js";
import { Wire } from "./support/wire.js";
import { chunksOf } from "./support/workload.js";

/** Few, because the Python server commits each one. */
const STREAMED = 1000;
/** The short replay shows the fixed costs, and the long one the throughput. */
const REPLAYED = [2000, 10_000];

async function receive(wire: Wire, chunks: number, work: () => Promise<void>): Promise<Sample> {
  const { cost } = await wallTime(work);
  await wire.close();
  const output = wire.takeChunks();
  deepStrictEqual(output, chunksOf(chunks));
  return { cost, output };
}

async function stream(url: string, chunks: number): Promise<Sample & { sessionId: string }> {
  const wire = await Wire.connect(url);
  const sessionId = await wire.newSession();
  return { sessionId, ...(await receive(wire, chunks, () => wire.turn(sessionId, { chunks }))) };
}

async function replayOf(url: string, chunks: number): Promise<() => Promise<Sample>> {
  const { sessionId } = await stream(url, chunks);
  return async () => {
    const wire = await Wire.connect(url);
    return receive(wire, chunks, () => wire.resume(sessionId, { type: "start" }));
  };
}

function caseOf(chunks: number, ms: Record<"ours" | "python", number>): Case {
  const rate = (cost: number): string => figure((chunks / cost) * 1000);
  return {
    name: `${figure(chunks)} chunks`,
    ratio: ms.python / ms.ours,
    figures: `${rate(ms.ours)} a second against ${rate(ms.python)}`,
  };
}

export default async function (): Promise<Row[]> {
  const work = "Stream to one client on SQLite, against the Python server (whole products)";
  const interpreter = findPython();
  if (!interpreter) return [{ work, figures: "skipped: no Python 3.13" }];
  const folder = scratchFolder();
  const ours = await startOurServer(join(folder, "ours.db"));
  const script = join(import.meta.dirname, "support/tantra_sqlite.py");
  const python = await startPythonPeer(interpreter, script, join(folder, "python.db"));

  const replayed: Case[] = [];
  for (const chunks of REPLAYED) {
    const replays = {
      ours: await replayOf(ours.url, chunks),
      python: await replayOf(python.url, chunks),
    };
    replayed.push(caseOf(chunks, await compare(replays, { rounds: 7, warmUps: 3 })));
  }
  // Writing those journals has warmed both servers up.
  const streamed = await compare(
    { ours: () => stream(ours.url, STREAMED), python: () => stream(python.url, STREAMED) },
    { rounds: 3, warmUps: 0 },
  );
  await Promise.all([ours.stop(), python.close()]);
  return [
    worstOf(work, { atLeast: 10 }, [caseOf(STREAMED, streamed)]),
    worstOf("The same, for a replay from the start", { atLeast: 10 }, replayed),
  ];
}
