import { closeSync, mkdirSync, openSync, readSync, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import type { Database } from "libsql";
import { messageOf } from "../../support/logger.js";

/** "tACP", in the header field that SQLite keeps for a file's owner. */
const APPLICATION_ID = 0x74_41_43_50;
const FORMAT_VERSION = 1;

// Records are JSON, which escapes the characters that a database would mangle.
// An event's entry is [seq, version, event], and its id is its session's position × 2³² + seq.
// Under a key of two columns, a seek would load each large event that it passed.
const SCHEMA = `
  CREATE TABLE trees (root_id TEXT PRIMARY KEY, record TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE sessions (
    position INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    root_id TEXT NOT NULL,
    agent TEXT NOT NULL,
    labels TEXT NOT NULL,
    revision INTEGER NOT NULL,
    busy INTEGER NOT NULL,
    header TEXT NOT NULL
  );
  CREATE INDEX sessions_by_tree ON sessions (root_id, revision);
  CREATE INDEX busy_sessions ON sessions (busy) WHERE busy = 1;
  CREATE TABLE events (id INTEGER PRIMARY KEY, entry TEXT NOT NULL);
  CREATE TABLE commands (
    root_id TEXT NOT NULL,
    command_id TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    PRIMARY KEY (root_id, command_id)
  ) WITHOUT ROWID;
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${FORMAT_VERSION};
`;

/** Closing any descriptor of a file drops the process's lock on it, so we never peek at one we hold. */
const held = new Set<string>();

export interface StoreFile {
  database: Database;
  close(): void;
}

/** Opens or creates a store file and locks it. A file that is refused is left as it was. */
export async function openStoreFile(path: string): Promise<StoreFile> {
  const { default: Libsql } = await import("libsql").catch((cause: unknown) => {
    throw new Error("A SQLite store needs the libsql package: run `npm install libsql`", { cause });
  });
  try {
    const realPath = touch(path);
    const { dev, ino } = statSync(realPath, { bigint: true });
    const identity = `${dev}:${ino}`;
    if (held.has(identity)) throw new Error("it is already open in this process");
    checkHeader(realPath);
    const database = new Libsql(realPath);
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
        try {
          unlock(database);
        } catch (error) {
          // Nobody can be waiting for the lock of a file that has been deleted.
          if ((error as { code?: string }).code !== "SQLITE_READONLY_DBMOVED") throw error;
        } finally {
          database.close();
        }
      },
    };
  } catch (cause) {
    const locked = cause instanceof Libsql.SqliteError && cause.code === "SQLITE_BUSY";
    const reason = locked ? "another process is using it" : messageOf(cause);
    throw new Error(`Cannot open the store ${path}: ${reason}`, { cause });
  }
}

function touch(path: string): string {
  mkdirSync(dirname(path), { recursive: true });
  try {
    closeSync(openSync(path, "wx"));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
  return realpathSync(path);
}

/** Reads the header as bytes, because SQLite writes to a file that it merely opens. */
function checkHeader(path: string): void {
  const header = Buffer.alloc(72);
  const descriptor = openSync(path, "r");
  try {
    if (readSync(descriptor, header) === 0) return;
  } finally {
    closeSync(descriptor);
  }
  const isSqlite = header.toString("latin1", 0, 16) === "SQLite format 3\0";
  if (!isSqlite || header.readInt32BE(68) !== APPLICATION_ID) {
    throw new Error("it is not a tantra-acp store");
  }
  checkVersion(header.readInt32BE(60));
}

function checkVersion(version: number): void {
  if (version <= FORMAT_VERSION) return;
  throw new Error(
    `it is from a newer version of tantra-acp (format ${version}; this one reads ${FORMAT_VERSION})`,
  );
}

function prepare(database: Database): void {
  database.exec("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE");
  const [version] = database.prepare("PRAGMA user_version").raw().get() as [number];
  checkVersion(version);
  if (version === 0) database.exec(SCHEMA);
  // FULL, because a client that has seen an event must find it again after a power cut.
  database.exec("COMMIT; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
}

/** libsql keeps a closed connection, and its lock, until its statements are garbage collected. */
function unlock(database: Database): void {
  database.exec(
    "PRAGMA journal_mode = DELETE; PRAGMA locking_mode = NORMAL; BEGIN IMMEDIATE; COMMIT",
  );
}
