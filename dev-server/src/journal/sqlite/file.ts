import { closeSync, mkdirSync, openSync, readSync, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import type { Database } from "libsql";
import { messageOf } from "../../support/logger.js";
import { indexOutline } from "./outline-migration.js";
import { APPLICATION_ID, MIGRATIONS } from "./schema.js";
import { SqliteListings } from "./sqlite-listings.js";
import { Statements } from "./statements.js";

const FORMAT_VERSION = MIGRATIONS.length;

/** Closing any descriptor of a file drops the process's lock on it, so we never peek at one we hold. */
const held = new Set<string>();

export interface StoreFile {
  database: Database;
  close(): void;
}

/** Opens or creates a store file, locks it and migrates it. A file that is refused is left as it was. */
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
  for (const migration of MIGRATIONS.slice(version)) database.exec(migration);
  if (version === 1) {
    indexOutline(database);
    new SqliteListings(new Statements(database)).addEarlierRoots();
  }
  if (version < FORMAT_VERSION) database.exec(`PRAGMA user_version = ${FORMAT_VERSION}`);
  // FULL, because a client that has seen an event must find it again after a power cut.
  database.exec("COMMIT; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL");
}

/** libsql keeps a closed connection, and its lock, until its statements are garbage collected. */
function unlock(database: Database): void {
  database.exec(
    "PRAGMA journal_mode = DELETE; PRAGMA locking_mode = NORMAL; BEGIN IMMEDIATE; COMMIT",
  );
}
