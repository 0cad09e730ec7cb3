import { existsSync } from "node:fs";
import { copyFile, mkdtemp, open, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DEFAULT_STORE } from "../serve/stored-backend.js";
import { isFileStore, openStore } from "../serve/open-store.js";
import { messageOf } from "../support/logger.js";
import { stringify, type Recording } from "../testing/recording/format.js";
import { record } from "../testing/recording/record.js";

const COPY_ATTEMPTS = 20;
const WAL_HEADER_BYTES = 32;

export interface ExportOptions {
  /** By default the newest session. */
  sessionId?: string;
  /** As `--store` takes it. */
  store?: string;
  /** By default stdout. */
  out?: string;
}

/** Writes a session as a recording. A server may be using the store meanwhile. */
export async function exportSession(options: ExportOptions): Promise<void> {
  const { sessionId, store = DEFAULT_STORE, out } = options;
  if (store === "memory")
    throw new Error("A memory store is in its server alone: use Export in the playground");
  const isFile = isFileStore(store);
  const text = stringify(await (isFile ? recordCopy : recordFrom)(store, sessionId));
  if (out === undefined) return new Promise((done) => process.stdout.write(text, () => done()));
  if (isFile && existsSync(out) && (await realpath(out)) === (await realpath(store)))
    throw new Error(`--out ${out} would overwrite the store`);
  await writeFile(out, text).catch((cause: unknown) => {
    throw new Error(`Cannot write ${out}: ${messageOf(cause)}`, { cause });
  });
}

async function recordFrom(location: string, sessionId: string | undefined): Promise<Recording> {
  const store = await openStore(location);
  return record(store, sessionId).finally(() => store.close());
}

/** A server locks its SQLite file against readers too, so we read a copy. */
async function recordCopy(file: string, sessionId: string | undefined): Promise<Recording> {
  if (!existsSync(file)) throw new Error(`Cannot open the store ${file}: there is no such file`);
  const folder = await mkdtemp(join(tmpdir(), "tantra-acp-"));
  const copy = join(folder, "sessions.db");
  try {
    await snapshot(await realpath(file), copy);
    return await recordFrom(copy, sessionId);
  } catch (cause) {
    throw new Error(messageOf(cause).replaceAll(copy, file), { cause });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/**
 * Copies the database and then its write-ahead log. Whatever reached the database meanwhile is in
 * the log as well, unless SQLite has started the log afresh, which changes the log's header.
 */
async function snapshot(file: string, copy: string): Promise<void> {
  for (let attempt = 0; attempt < COPY_ATTEMPTS; attempt++) {
    const before = await walHeader(file);
    await copyFile(file, copy);
    await rm(`${copy}-wal`, { force: true });
    await copyFile(`${file}-wal`, `${copy}-wal`).catch(unlessMissing);
    if ((await walHeader(file)) === before) return;
  }
  throw new Error(`Cannot read the store ${copy}: it changes too fast; try again when it is idle`);
}

async function walHeader(file: string): Promise<string | undefined> {
  const log = await open(`${file}-wal`).catch(unlessMissing);
  try {
    return (await log?.read(Buffer.alloc(WAL_HEADER_BYTES)))?.buffer.toString("hex");
  } finally {
    await log?.close();
  }
}

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT") throw error;
  return undefined;
}
