import { deepStrictEqual, ok } from "node:assert";
import { join } from "node:path";
import { compare, duration, figure, scratchFolder, size, worstOf } from "../harness/index.js";
import type { Row, Sample } from "../harness/index.js";
import { startOurServer } from "./support/servers.js";
import { cursorOf, many, Wire, type Update } from "./support/wire.js";
import { chunksOf, type Work } from "./support/workload.js";

const [SHORT, LONG] = [1000, 100_000];
/** With its prompt, such a turn is 1,000 entries. */
const TURN: Work = { messages: 999, chunks: 2 };
/** These chunks make 1 kB. */
const REPLY: Work = { chunks: 139 };
/** One request is too little CPU time to measure. */
const REPEATS = 20;
const ROUNDS = { rounds: 11, warmUps: 2 };

type Server = Awaited<ReturnType<typeof startOurServer>>;

const textsOf = (updates: Update[] = []): string[] =>
  updates
    .filter(({ sessionUpdate }) => sessionUpdate === "agent_message")
    .map(({ content }) => (content as { text: string }[])[0]!.text);

async function seed(url: string, turns: number, work: Work): Promise<string> {
  const wire = await Wire.connect(url);
  const sessionId = await wire.newSession();
  await many(turns, () => wire.turn(sessionId, work));
  await wire.close();
  return sessionId;
}

/** Counts all that the server sends, up to the end of the snapshot. */
async function open(wire: Wire, sessionId: string, history: "all" | "recent") {
  const before = wire.received;
  const batches: Update[] = [];
  const snapshot = new Promise<void>((resolve) => {
    wire.onUpdate = (update) => {
      if (update.updates) batches.push(update);
      if (update.sessionUpdate === "_tantra_acp_writer") resolve();
    };
  });
  await Promise.all([snapshot, wire.resume(sessionId, { type: "start" }, history)]);
  return { batches, bytes: wire.received - before };
}

async function serverCpu(server: Server, work: () => Promise<string[]>): Promise<Sample> {
  const start = await server.call("cpuNow");
  const [output = []] = await many(REPEATS, work);
  ok(output.length >= 49);
  return { cost: ((await server.call("cpuNow")) - start) / REPEATS, output };
}

async function wholeSession(server: Server, wire: Wire): Promise<Row> {
  const { batches, bytes } = await open(wire, await seed(server.url, 100, REPLY), "all");
  const texts = batches.flatMap(({ updates }) => textsOf(updates));
  deepStrictEqual(texts, Array(100).fill(chunksOf(REPLY.chunks).join("")));
  const text = texts.join("").length;
  return {
    work: "Bytes to open a whole session of 1 kB replies, over its text",
    figures: `${size(bytes)} for ${size(text)}, in 100 turns`,
    result: bytes / text,
    target: { atMost: 3 },
  };
}

async function recentPart(server: Server, wire: Wire, short: string, long: string): Promise<Row> {
  const bytes = {
    short: (await open(wire, short, "recent")).bytes,
    long: (await open(wire, long, "recent")).bytes,
  };
  const side = (sessionId: string) => () =>
    serverCpu(server, async () =>
      textsOf((await open(wire, sessionId, "recent")).batches[0]?.updates),
    );
  const ms = await compare({ short: side(short), long: side(long) }, ROUNDS);
  const work = `Open ${figure(LONG)} entries at the recent part, against ${figure(SHORT)}`;
  return worstOf(work, { atMost: 1.2 }, [
    { name: "bytes", ratio: bytes.long / bytes.short, figures: size(bytes.long) },
    { name: "server CPU", ratio: ms.long / ms.short, figures: duration(ms.long) },
  ]);
}

async function earlierPage(server: Server, wire: Wire, sessionId: string): Promise<Row> {
  const recent = (await open(wire, sessionId, "recent")).batches[0]!;
  const side = (earlier: number) => () =>
    serverCpu(server, async () => {
      const params = { sessionId, earlier, cursor: cursorOf(recent) };
      const page: Partial<Update> = await wire.request("_tantra_acp/session/load_earlier", params);
      return textsOf(page.updates);
    });
  // Every turn has as many events, so this is the same place in the first turn as in the last.
  const eventsPerTurn = (Number(await server.call("eventCount", sessionId)) - 1) / (LONG / SHORT);
  const sides = { end: side(recent.earlier!), start: side(recent.earlier! % eventsPerTurn) };
  const ms = await compare(sides, ROUNDS);
  return {
    work: `Load an earlier page at the start of ${figure(LONG)} entries, against near their end`,
    figures: `${duration(ms.start)} of server CPU; near the end ${duration(ms.end)}`,
    result: ms.start / ms.end,
    target: { atMost: 1.5 },
  };
}

export default async function (): Promise<Row[]> {
  const server = await startOurServer(join(scratchFolder(), "sessions.db"));
  const wire = await Wire.connect(server.url);
  const short = await seed(server.url, 1, TURN);
  const long = await seed(server.url, LONG / SHORT, TURN);
  const rows = [
    await wholeSession(server, wire),
    await recentPart(server, wire, short, long),
    await earlierPage(server, wire, long),
  ];
  await wire.close();
  await server.stop();
  return rows;
}
