import { readFileSync } from "node:fs";
import { join } from "node:path";
import {
  hasPostgres,
  sql,
  startPostgres,
} from "../../../../dev-server/test/cluster/support/postgres.js";
import { scratchFolder, size, worstOf, type Case, type Row } from "../../harness/index.js";
import { askAll, ourChat } from "../support/paced-load.js";
import { CHUNK_BYTES } from "../support/paced-reply.js";
import type { PacedServer } from "../support/paced-server.js";
import { spawnRemote } from "../support/remote.js";
import { many } from "../support/wire.js";

const CHATS = 8;
const LONG_REPLY = { chunks: 2500, chunkMs: 1 };
const ONE_CHUNK = { chunks: 1, chunkMs: 1 };

/** Has each chat take one turn, and stops the server. */
async function converse(location: string, chats: number, reply: typeof LONG_REPLY): Promise<void> {
  const server = await spawnRemote<PacedServer>("paced-server.ts");
  const port = await server.call("start", location);
  const opened = await many(chats, () => ourChat(port));
  await askAll(opened, reply);
  await Promise.all(opened.map((chat) => chat.close()));
  await server.stop();
}

async function caseOf(name: string, location: string, bytes: () => Promise<number>): Promise<Case> {
  // The first chats give each table its first page.
  await converse(location, CHATS, ONE_CHUNK);
  const before = await bytes();
  await converse(location, CHATS, LONG_REPLY);
  const stored = ((await bytes()) - before) / CHATS;
  const text = LONG_REPLY.chunks * CHUNK_BYTES;
  return { name, ratio: stored / text, figures: `${size(stored)} for a chat of ${size(text)}` };
}

/** Without the free pages, which the next chats will fill: https://sqlite.org/fileformat.html#the_database_header */
function bytesInUse(path: string): number {
  const file = readFileSync(path);
  return file.length - file.readUInt32BE(36) * file.readUInt16BE(16);
}

async function onPostgres(): Promise<Case[]> {
  if (!hasPostgres("the bytes that PostgreSQL stores")) return [];
  const postgres = await startPostgres();
  const url = await postgres.createDatabase();
  const measured = await caseOf("PostgreSQL", url, async () => {
    const tables = "FROM pg_tables WHERE schemaname = 'tantra_acp'";
    const name = "'tantra_acp.' || tablename";
    const [{ names }] = await sql(url, `SELECT string_agg(${name}, ',') AS names ${tables}`);
    await sql(url, `VACUUM FULL ${names}`);
    const [{ sum }] = await sql(url, `SELECT sum(pg_total_relation_size(${name})) ${tables}`);
    return Number(sum);
  });
  await postgres.close();
  return [measured];
}

export default async function (): Promise<Row[]> {
  const file = join(scratchFolder(), "chats.db");
  const [sqlite, postgres] = await Promise.all([
    caseOf("SQLite", file, async () => bytesInUse(file)),
    onPostgres(),
  ]);
  const work = "Bytes stored for each byte of a finished reply of 10 kB, in chunks of 4 bytes";
  return [worstOf(work, { atMost: 4 }, [sqlite, ...postgres])];
}
