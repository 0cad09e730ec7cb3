// Many chats at a model's real pace, against the AI SDK's plain route on the same model.
import { deepStrictEqual } from "node:assert";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import {
  hasPostgres,
  startPostgres,
} from "../../../../dev-server/test/cluster/support/postgres.js";
import { duration, median, percentile, scratchFolder, type Row } from "../../harness/index.js";
import { clock, replyOf, type PacedWork } from "./paced-reply.js";
import type { PacedServer } from "./paced-server.js";
import { spawnRemote } from "./remote.js";
import { many, Wire } from "./wire.js";

const CHUNK_MS = 20;
/** A reply of 1 kB, which takes 5 s. */
const REPLY = { chunks: 250, chunkMs: CHUNK_MS };
/** Of all the chats together. */
const WARM_UP_CHUNKS = 6000;
/** The prompts are spread over this long, as those of different people are. */
const STAGGER_MS = 1000;

/** One user, whose connection is open. `ask` resolves at the end of the reply. */
export interface Chat {
  ask(work: PacedWork, onChunk: (text: string) => void): Promise<void>;
  close(): unknown;
}

export async function ourChat(port: number): Promise<Chat> {
  const wire = await Wire.connect(`ws://127.0.0.1:${port}/acp`);
  const sessionId = await wire.newSession();
  return {
    ask(work, onChunk) {
      wire.onUpdate = ({ sessionUpdate, content }) =>
        sessionUpdate === "agent_message_chunk" && onChunk(content!.text!);
      return wire.turn(sessionId, work);
    },
    close: () => wire.close(),
  };
}

async function plainChat(port: number): Promise<Chat> {
  return {
    async ask(work, onChunk) {
      const post = request({ host: "127.0.0.1", port, method: "POST" }).end(JSON.stringify(work));
      const [response] = await once(post, "response");
      const lines = createInterface(response).on("line", (line) => {
        const part = line.startsWith("data: {") && JSON.parse(line.slice("data: ".length));
        if (part.type === "text-delta") onChunk(part.delta);
      });
      await once(lines, "close");
    },
    close() {},
  };
}

/** Has each chat ask for one reply, and checks it. Returns when each chunk of each reply came. */
export function askAll(chats: Chat[], size: Omit<PacedWork, "reply">): Promise<number[][]> {
  const replies = chats.map(async (chat, reply) => {
    await sleep((reply / chats.length) * STAGGER_MS + Math.random() * CHUNK_MS);
    const [work, chunks, times] = [{ ...size, reply }, [] as string[], [] as number[]];
    await chat.ask(work, (text) => (chunks.push(text), times.push(clock())));
    deepStrictEqual(chunks, replyOf(work));
    return times;
  });
  return Promise.all(replies);
}

interface Database {
  location: string;
  cpuNow(): number;
}

/** Starts a server and warms it up. Without a database it is the plain route. Returns what measures it. */
async function prepare(sessions: number, database?: Database) {
  const server = await spawnRemote<PacedServer>("paced-server.ts");
  const port = await server.call("start", database?.location);
  const chats = await many(sessions, () => (database ? ourChat : plainChat)(port));
  const cpuNow = async () => (await server.call("cpuNow")) + (database?.cpuNow() ?? 0);
  await askAll(chats, { ...REPLY, chunks: WARM_UP_CHUNKS / sessions });
  return async () => {
    const before = await cpuNow();
    const came = await askAll(chats, REPLY);
    const cpu = (await cpuNow()) - before;
    const given = await server.call("given");
    await Promise.all(chats.map((chat) => chat.close()));
    await server.stop();
    const delays = came.map((times, reply) => times.map((at, nth) => at - given.get(reply)![nth]!));
    return {
      cpu: cpu / (sessions * REPLY.chunks),
      p95: percentile(delays.flat(), 0.95),
      first: median(delays.map(([first]) => first!)),
    };
  };
}

async function rowsOf(work: string, sessions: number, database: Database, atMost: number) {
  const sides = await Promise.all([prepare(sessions), prepare(sessions, database)]);
  const [plain, ours] = [await sides[0](), await sides[1]()];
  const both = (key: keyof typeof ours): string =>
    `${duration(ours[key])}; the plain route ${duration(plain[key])}`;
  return [
    {
      work: `${work}: CPU for a chunk, against the AI SDK's plain route`,
      figures: both("cpu"),
      result: ours.cpu / plain.cpu,
      target: { atMost },
    },
    {
      work: `${work}: a chunk's delay, p95`,
      figures: both("p95"),
      result: ours.p95 / CHUNK_MS,
      unit: " chunks",
      target: { atMost: 3 },
    },
    {
      work: `${work}: the first chunk's delay, against the plain route`,
      figures: both("first"),
      result: ours.first / plain.first,
      target: { atMost: 2 },
    },
  ];
}

export function onSqlite(sessions: number): Promise<Row[]> {
  const database = { location: join(scratchFolder(), "chats.db"), cpuNow: () => 0 };
  return rowsOf(`${sessions} chats at 50 chunks a second, on SQLite`, sessions, database, 1.25);
}

export async function onPostgres(sessions: number): Promise<Row[]> {
  const work = `${sessions} chats at 50 chunks a second, on PostgreSQL`;
  if (process.platform !== "linux" || !hasPostgres("the paced benchmark"))
    return [{ work, figures: "skipped: it needs PostgreSQL on Linux" }];
  const postgres = await startPostgres({ durable: true });
  const location = await postgres.createDatabase();
  const rows = await rowsOf(work, sessions, { location, cpuNow: () => cpuOf(postgres.pid!) }, 2);
  await postgres.close();
  return rows;
}

/** Milliseconds of CPU that a process and its children have used, those that have ended included. */
function cpuOf(pid: number | string): number {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
  // From `utime` to `cstime` in proc(5), in hundredths of a second.
  const ticks = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]!.split(" ").slice(11, 15);
  return [...ticks.map((tick) => Number(tick) * 10), ...children.map(cpuOf)].reduce(
    (a, b) => a + b,
  );
}
