import { existsSync } from "node:fs";
import { realpath, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { hasLivingWorkers } from "../journal/postgres/workers.js";
import { backUpFile, restoreFile, withCopyOf } from "../journal/sqlite/backup.js";
import { endRestoredWork } from "../runtime/restore.js";
import { isFileStore, openStore } from "../serve/open-store.js";
import { DEFAULT_STORE } from "../serve/stored-backend.js";
import { messageOf } from "../support/logger.js";
import { stringify, type Recording } from "../testing/recording/format.js";
import { record } from "../testing/recording/record.js";

/** Copies a SQLite store to `file`. A server may be using the store meanwhile. */
export async function backup(file: string | undefined, store = DEFAULT_STORE): Promise<void> {
  if (!isFileStore(store)) throw notAFile(store);
  if (file === undefined) throw new Error("backup needs the name of the file to write");
  await backUpFile(store, file);
  console.log(`Backed up ${store} to ${file}`);
}

/** Replaces a SQLite store with `file`. Without one, the store has been restored by other means. */
export async function restore(file: string | undefined, store?: string): Promise<void> {
  if (file === undefined) {
    if (store === undefined)
      throw new Error("restore needs a backup file, or a --store that you have restored yourself");
    if (store === "memory") throw notAFile(store);
    if (isFileStore(store) && !existsSync(store))
      throw new Error(`Cannot open the store ${store}: there is no such file`);
    return console.log(workReport(await endWorkIn(store)));
  }
  store ??= DEFAULT_STORE;
  if (!isFileStore(store)) throw notAFile(store);
  let ended = 0;
  const replaced = await restoreFile(
    file,
    store,
    async (copy) => void (ended = await endWorkIn(copy)),
  );
  console.log(`Restored ${store} from ${file}\n${workReport(ended)}`);
  if (replaced) console.log(`The store that it replaces is now ${replaced}`);
}

async function endWorkIn(location: string): Promise<number> {
  const store = await openStore(location);
  try {
    // A SQLite file that is in use does not open.
    if (store.coordinated && (await hasLivingWorkers(location)))
      throw new Error(
        "Workers still use this store, and restore would end their turns. Stop them first. " +
          "One that was killed counts until its lease runs out, by default in 15 s",
      );
    return await endRestoredWork(store);
  } finally {
    await store.close();
  }
}

function workReport(ended: number): string {
  return `Chats whose unfinished work was ended, so that none of it runs twice: ${ended}`;
}

function notAFile(store: string): Error {
  if (store === "memory") return new Error("A memory store has no backup: it ends with its server");
  return new Error(
    "Back up and restore PostgreSQL with its own tools, such as pg_dump. After a restore, " +
      "and before any worker starts, run: tantra-acp restore --store ADDRESS",
  );
}

interface ExportOptions {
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

function recordCopy(file: string, sessionId: string | undefined): Promise<Recording> {
  return withCopyOf(file, tmpdir(), (copy) => recordFrom(copy, sessionId));
}
