import { existsSync } from "node:fs";
import { copyFile, mkdtemp, open, realpath, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { messageOf } from "../../support/logger.js";
import { makePrivateFolder } from "../../support/private-files.js";
import { isBusy, loadDriver, mergeLog, publish, versionInHeader } from "./file.js";

const COPY_ATTEMPTS = 20;
const LOG_HEADER_BYTES = 32;

/**
 * Lends a copy of a store file, which a server may be using: a server locks its file against readers
 * too. The copy is made in a private folder within `parent`, and is removed afterwards.
 */
export async function withCopyOf<T>(
  file: string,
  parent: string,
  work: (copy: string) => Promise<T>,
): Promise<T> {
  if (!existsSync(file)) throw new Error(`Cannot open the store ${file}: there is no such file`);
  makePrivateFolder(parent);
  const folder = await mkdtemp(join(parent, "tantra-acp-"));
  const copy = join(folder, "sessions.db");
  try {
    await snapshot(await realpath(file), copy);
    return await work(copy);
  } catch (cause) {
    throw new Error(messageOf(cause).replaceAll(copy, file), { cause });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Writes a store as one file, in the format that it has. */
export function backUpFile(file: string, out: string): Promise<void> {
  if (existsSync(out)) throw new Error(`${out} exists, and a backup overwrites nothing`);
  return withCopyOf(file, dirname(out), async (copy) => {
    await requireSound(copy);
    publish(copy, out);
  });
}

/**
 * Puts a backup in a store's place, once `prepare` has worked on a copy of it. Returns the new name
 * of the file that was there.
 */
export function restoreFile(
  backup: string,
  path: string,
  prepare: (copy: string) => Promise<void>,
): Promise<string | undefined> {
  return withCopyOf(backup, dirname(path), async (copy) => {
    await requireSound(copy);
    await prepare(copy);
    const replaced = await moveAside(path);
    publish(copy, path);
    return replaced;
  });
}

/** Also takes the file's log into it. */
async function requireSound(file: string): Promise<void> {
  const Driver = await loadDriver();
  try {
    if (versionInHeader(file) === 0) throw new Error("it is empty");
    mergeLog(Driver, file);
    const database = new Driver(file);
    const [verdict] = database.prepare("PRAGMA quick_check(1)").raw().get() as [string];
    database.close();
    if (verdict !== "ok") throw new Error("it is damaged");
  } catch (cause) {
    throw new Error(`Cannot copy the store ${file}: ${messageOf(cause)}`, { cause });
  }
}

async function moveAside(path: string): Promise<string | undefined> {
  const exists = existsSync(path);
  try {
    if (exists) mergeLog(await loadDriver(), path);
  } catch (cause) {
    // Any other failure means that the file is damaged, which is what a restore is for.
    if (isBusy(cause)) throw new Error(`Cannot replace ${path}: stop its server first`, { cause });
  }
  const replaced = `${path}.replaced-${new Date().toISOString().replaceAll(":", "-")}`;
  // A log that stayed would be applied to the restored file.
  for (const suffix of ["-wal", "-journal", ""])
    await rename(path + suffix, replaced + suffix).catch(unlessMissing);
  return exists ? replaced : undefined;
}

/**
 * Copies the database and then its write-ahead log. Whatever reached the database meanwhile is in
 * the log as well, unless SQLite has started the log afresh.
 */
async function snapshot(file: string, copy: string): Promise<void> {
  for (let attempt = 0; attempt < COPY_ATTEMPTS; attempt++) {
    const before = await logIdentity(file);
    await copyFile(file, copy);
    await rm(`${copy}-wal`, { force: true });
    await copyFile(`${file}-wal`, `${copy}-wal`).catch(unlessMissing);
    if ((await logIdentity(file)) === before) return;
  }
  throw new Error(`Cannot read the store ${copy}: it changes too fast; try again when it is idle`);
}

/** Each new log has a header of its own. Between two empty ones, the database has been written to. */
async function logIdentity(file: string): Promise<string> {
  const log = await open(`${file}-wal`).catch(unlessMissing);
  try {
    const header = await log?.read(Buffer.alloc(LOG_HEADER_BYTES));
    if (header?.bytesRead) return header.buffer.toString("hex");
    return String((await stat(file, { bigint: true })).mtimeNs);
  } finally {
    await log?.close();
  }
}

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT") throw error;
  return undefined;
}
