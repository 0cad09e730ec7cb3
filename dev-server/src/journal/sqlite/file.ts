import { chmodSync, closeSync, copyFileSync, fsyncSync, openSync, readSync } from "node:fs";
import { realpathSync, renameSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import type Libsql from "libsql";
import type { Database } from "libsql";
import { messageOf } from "../../support/logger.js";
import { createFile, makePrivateFolder, OWNER_ONLY } from "../../support/private-files.js";
import { StoreDamagedError } from "../store.js";
import { APPLICATION_ID, MIGRATIONS, indexOutline } from "./schema.js";
import { SqliteAsks } from "./sqlite-asks.js";
import { SqliteListings } from "./sqlite-listings.js";
import { Statements, storeErrorOf } from "./statements.js";

const FORMAT_VERSION = MIGRATIONS.length;

/** Closing any descriptor of a file drops the process's lock on it, so we never peek at one we hold. */
const held = new Set<string>();

export interface StoreFile {
  database: Database;
  close(): void;
}

export async function loadDriver(): Promise<typeof Libsql> {
  try {
    return (await import("libsql")).default;
  } catch (cause) {
    throw new Error("A SQLite store needs the libsql package: run `npm install libsql`", { cause });
  }
}

/** Opens or creates a store file, locks it and migrates it. A file that is refused is left as it was. */
export async function openStoreFile(path: string): Promise<StoreFile> {
  const Driver = await loadDriver();
  try {
    makePrivateFolder(dirname(path));
    // SQLite gives its log and its journal the mode of this file.
    createFile(path);
    const realPath = realpathSync(path);
    const { dev, ino } = statSync(realPath, { bigint: true });
    const identity = `${dev}:${ino}`;
    if (held.has(identity)) throw new Error("it is already open in this process");
    if (isEarlierFormat(versionInHeader(realPath))) backUp(Driver, realPath);
    const database = new Driver(realPath);
    try {
      prepare(database);
    } catch (error) {
      database.close();
      throw error;
    }
    held.add(identity);
    return {
      database,
      close() {
        held.delete(identity);
        release(database);
      },
    };
  } catch (cause) {
    const reason = isBusy(cause) ? "another process is using it" : messageOf(cause);
    throw new Error(`Cannot open the store ${path}: ${reason}`, { cause });
  }
}

export function isBusy(error: unknown): boolean {
  return Object(error).code === "SQLITE_BUSY";
}

function isEarlierFormat(version: number): boolean {
  return version > 0 && version < FORMAT_VERSION;
}

/**
 * Refuses a file that is not a store which we can read. It reads the header as bytes, because
 * SQLite writes to a file that it merely opens. An empty file has version 0.
 */
export function versionInHeader(path: string): number {
  const header = Buffer.alloc(72);
  const descriptor = openSync(path, "r");
  try {
    if (readSync(descriptor, header) === 0) return 0;
  } finally {
    closeSync(descriptor);
  }
  const isSqlite = header.toString("latin1", 0, 16) === "SQLite format 3\0";
  if (!isSqlite || header.readInt32BE(68) !== APPLICATION_ID) {
    throw new Error("it is not a tantra-acp store");
  }
  return readable(header.readInt32BE(60));
}

function readable(version: number): number {
  if (version <= FORMAT_VERSION) return version;
  throw new Error(
    `it is from a newer version of tantra-acp (format ${version}; this one reads ${FORMAT_VERSION})`,
  );
}

/** Takes the lock, which is kept until `release`, and returns the format's version. */
export function lock(database: Database): number {
  database.exec("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK");
  return (database.prepare("PRAGMA user_version").raw().get() as [number])[0];
}

/** Closes a database, and leaves all of it in its one file. */
export function release(database: Database): void {
  try {
    // libsql keeps a closed connection, and its lock, until its statements are garbage collected.
    database.exec(
      "PRAGMA journal_mode = DELETE; PRAGMA locking_mode = NORMAL; BEGIN IMMEDIATE; COMMIT",
    );
  } catch (error) {
    // Nobody can be waiting for the lock of a file that has been deleted.
    if ((error as { code?: string }).code !== "SQLITE_READONLY_DBMOVED") throw error;
  } finally {
    database.close();
  }
}

/** Takes a file's log into it, so that the file can be copied alone. Returns the format's version. */
export function mergeLog(Driver: typeof Libsql, path: string): number {
  const database = new Driver(path);
  let version: number;
  try {
    version = lock(database);
  } catch (error) {
    database.close();
    throw error;
  }
  release(database);
  return version;
}

/** Keeps a copy that the earlier release can still open. */
function backUp(Driver: typeof Libsql, path: string): void {
  const version = mergeLog(Driver, path);
  if (!isEarlierFormat(version)) return;
  restrictToOwner(path);
  const backup = `${path}.format-${version}.backup`;
  const unfinished = `${backup}.tmp`;
  try {
    copyFileSync(path, unfinished);
    publish(unfinished, backup);
  } catch (cause) {
    rmSync(unfinished, { force: true });
    throw new Error(`it cannot be backed up before its migration: ${messageOf(cause)}`, { cause });
  }
}

/** Gives a finished file its name, once it is on the disk. */
export function publish(file: string, name: string): void {
  restrictToOwner(file);
  const descriptor = openSync(file, "r+");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
  renameSync(file, name);
}

function restrictToOwner(path: string): void {
  try {
    chmodSync(path, OWNER_ONLY);
  } catch (error) {
    // The file is another user's, or on a volume that has no modes.
    if ((error as NodeJS.ErrnoException).code !== "EPERM") throw error;
  }
}

function prepare(database: Database): void {
  const version = readable(lock(database));
  database.exec("PRAGMA secure_delete = ON");
  if (version === 1 || version === 2) dropDeletedRows(database);
  database.exec("BEGIN");
  for (const migration of MIGRATIONS.slice(version)) database.exec(migration);
  if (version === 1) {
    indexOutline(database);
    new SqliteListings(new Statements(database)).addEarlierRoots();
  }
  if (version < 3) new SqliteAsks(new Statements(database)).addEarlierAsks();
  if (version < FORMAT_VERSION) database.exec(`PRAGMA user_version = ${FORMAT_VERSION}`);
  // FULL, because a client that has seen an event must find it again after a power cut.
  database.exec("COMMIT; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
}

/** Before format 3, a deleted row stayed in the file until its space was used again. */
function dropDeletedRows(database: Database): void {
  try {
    // By default, libsql would build the new file in memory.
    database.exec("PRAGMA temp_store = FILE; VACUUM; PRAGMA temp_store = DEFAULT");
  } catch (error) {
    // A file with a damaged page cannot be rewritten, and its other sessions must still open.
    if (!(storeErrorOf(error) instanceof StoreDamagedError)) throw error;
  }
}
