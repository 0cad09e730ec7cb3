import { strictEqual } from "node:assert";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { findPython } from "../../interop/support/python.js";
import { compare, figure, wallTime, type Row, type Side } from "../harness/index.js";
import { startOurServer } from "./support/servers.js";
import { Wire } from "./support/wire.js";
import { scratchFolder } from "./support/workload.js";

const CHUNKS = 5000;

async function startPython(python: string, file: string) {
  const script = join(import.meta.dirname, "support/tantra_sqlite.py");
  const child = spawn(python, ["-B", script, file], { stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  const [port] = await Promise.race([
    once(createInterface(child.stdout), "line"),
    exited.then(() => Promise.reject(new Error("The Python server did not start"))),
  ]);
  return { url: `ws://127.0.0.1:${port}/acp`, stop: () => (child.stdin.end(), exited) };
}

function sidesOf(url: string): Record<"stream" | "replay", Side> {
  let sessionId = "";
  const timed = async (wire: Wire, work: () => Promise<void>) => {
    const { cost } = await wallTime(work);
    await wire.close();
    const output = wire.takeChunks();
    strictEqual(output.length, CHUNKS);
    return { cost, output };
  };
  return {
    async stream() {
      const wire = await Wire.connect(url);
      sessionId = await wire.newSession();
      return timed(wire, () => wire.turn(sessionId, { chunks: CHUNKS }));
    },
    async replay() {
      const wire = await Wire.connect(url);
      return timed(wire, () => wire.resume(sessionId, { type: "start" }));
    },
  };
}

const WORK = {
  stream: `Stream ${figure(CHUNKS)} chunks to one client, on SQLite`,
  replay: "Replay them from the start",
};

export default async function (): Promise<Row[]> {
  const python = findPython();
  if (!python) return [{ work: WORK.stream, figures: "skipped: no Python 3.13" }];
  const folder = scratchFolder();
  const ourServer = await startOurServer(join(folder, "ours.db"));
  const theirServer = await startPython(python, join(folder, "python.db"));
  const [our, their] = [sidesOf(ourServer.url), sidesOf(theirServer.url)];

  const rows: Row[] = [];
  for (const [kind, rounds] of [
    ["stream", 5],
    ["replay", 15],
  ] as const) {
    const ms = await compare({ ours: our[kind], python: their[kind] }, { rounds, warmUps: 2 });
    const rate = (cost: number): string => figure((CHUNKS / cost) * 1000);
    rows.push({
      work: WORK[kind],
      figures: `${rate(ms.ours)} updates a second; the Python server ${rate(ms.python)}`,
      result: ms.python / ms.ours,
      target: { atLeast: 10 },
    });
  }
  await Promise.all([ourServer.stop(), theirServer.stop()]);
  return rows;
}
