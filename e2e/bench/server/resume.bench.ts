import { ok } from "node:assert";
import { cp, open, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { compare, duration, figure, scratchFolder, wallTime, worstOf } from "../harness/index.js";
import type { Case, Row, Rounds, Sample } from "../harness/index.js";
import { spawnOurServer, startOurServer } from "./support/servers.js";
import { cursorOf, many, Wire, type Update } from "./support/wire.js";

const [SHORT, LONG] = [3000, 300_000];
const MISSED = 100;
const FILE = "sessions.db";

/** A store as its server left it, and a client that has missed the last updates. */
interface Journal {
  folder: string;
  sessionId: string;
  cursor: string;
}

type Fill = (wire: Wire, sessionId: string, events: number) => Promise<unknown>;

/** Beside its chunks, a turn has four events: queued, started, the final text and the end. */
const manyTurns: Fill = (wire, sessionId, events) =>
  many(events / 100, () => wire.turn(sessionId, { chunks: 96 }));

const openTurn: Fill = (wire, sessionId, events) =>
  Promise.all([
    wire.chunkCount((events / 100) * 99),
    wire.prompt(sessionId, { messages: events / 100, chunks: 99, hang: true }),
  ]);

async function write(fill: Fill, events: number, end: "cleanly" | "killed"): Promise<Journal> {
  const folder = scratchFolder();
  const server = await startOurServer(join(folder, FILE));
  const wire = await Wire.connect(server.url);
  const sessionId = await wire.newSession();
  const updates = keepJournaled(wire);
  await fill(wire, sessionId, events);
  ok(Number(await server.call("eventCount", sessionId)) >= events);
  await wire.close();
  await server.stop(end);
  return { folder, sessionId, cursor: String(updates.slice(-MISSED - 1).map(cursorOf)[0]) };
}

function keepJournaled(wire: Wire): Update[] {
  const updates: Update[] = [];
  wire.onUpdate = (update) => cursorOf(update) && updates.push(update);
  return updates;
}

/** The time to the response, before which all that was missed has come. */
async function resume(
  { sessionId, cursor }: Journal,
  connect: () => Promise<Wire>,
): Promise<Sample> {
  const { cost, output } = await wallTime(async () => {
    const wire = await connect();
    const updates = keepJournaled(wire);
    await wire.resume(sessionId, { type: "_tantra_after", cursor });
    return { wire, updates };
  });
  await output.wire.close();
  ok(output.updates.length >= MISSED);
  return {
    cost,
    output: output.updates.map(({ sessionUpdate, content }) => [sessionUpdate, content]),
  };
}

async function resumeRunning(
  short: Journal,
  long: Journal,
): Promise<Record<"short" | "long", number>> {
  const side = async (journal: Journal) => {
    const server = await startOurServer(join(journal.folder, FILE));
    const run = async () => {
      const wire = await Wire.connect(server.url);
      return resume(journal, async () => wire);
    };
    return { server, run };
  };
  const [a, b] = [await side(short), await side(long)];
  const rounds: Rounds = { rounds: 21, warmUps: 5 };
  const ms = await compare({ short: a.run, long: b.run }, rounds);
  await Promise.all([a.server.stop(), b.server.stop()]);
  return ms;
}

/** The clock starts before the store is opened, and after Node has loaded the code. */
async function resumeRestarted(journal: Journal): Promise<Sample> {
  const folder = await copyOnDisk(journal.folder);
  const server = await spawnOurServer();
  const sample = await resume(journal, async () =>
    Wire.connect(await server.call("start", join(folder, FILE))),
  );
  await server.stop();
  await rm(folder, { recursive: true });
  return sample;
}

/** Synced, or the server's first commit would pay for writing the copy. */
async function copyOnDisk(source: string): Promise<string> {
  const folder = scratchFolder();
  await cp(source, folder, { recursive: true });
  for (const name of await readdir(folder)) {
    const file = await open(join(folder, name), "r+");
    await file.sync();
    await file.close();
  }
  return folder;
}

function caseOf(name: string, { short, long }: Record<"short" | "long", number>): Case {
  return { name, ratio: long / short, figures: duration(long) };
}

async function journals(fill: Fill, end: "cleanly" | "killed"): Promise<[Journal, Journal]> {
  return [await write(fill, SHORT, end), await write(fill, LONG, end)];
}

function afterRestart(short: Journal, long: Journal): Promise<Record<"short" | "long", number>> {
  const sides = { short: () => resumeRestarted(short), long: () => resumeRestarted(long) };
  return compare(sides, { warmUps: 0 });
}

export default async function (): Promise<Row[]> {
  const turns = await journals(manyTurns, "cleanly");
  const crashed = await journals(openTurn, "killed");
  const restarted = [
    caseOf("in many turns", await afterRestart(...turns)),
    caseOf("in one open turn, after SIGKILL", await afterRestart(...crashed)),
  ];
  // These come last, as a server that starts on a journal itself ends its open turn.
  const running = [
    caseOf("in many turns", await resumeRunning(...turns)),
    caseOf("in one turn", await resumeRunning(...crashed)),
  ];
  const work = `Resume the last ${MISSED} of ${figure(LONG)} events, against ${figure(SHORT)}`;
  return [
    worstOf(work, { atMost: 2 }, running),
    worstOf("The same, right after a restart", { atMost: 2 }, restarted),
  ];
}
