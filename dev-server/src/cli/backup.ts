import { existsSync } from "node:fs";
import { backUpFile, restoreFile } from "../journal/sqlite/backup.js";
import { endRestoredWork } from "../runtime/restore.js";
import { isFileStore, openStore } from "../serve/open-store.js";
import { DEFAULT_STORE } from "../serve/stored-backend.js";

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
  return endRestoredWork(store).finally(() => store.close());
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
