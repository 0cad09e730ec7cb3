import { existsSync } from "node:fs";
import { realpath, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { withCopyOf } from "../journal/sqlite/backup.js";
import { DEFAULT_STORE } from "../serve/stored-backend.js";
import { isFileStore, openStore } from "../serve/open-store.js";
import { messageOf } from "../support/logger.js";
import { stringify, type Recording } from "../testing/recording/format.js";
import { record } from "../testing/recording/record.js";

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

function recordCopy(file: string, sessionId: string | undefined): Promise<Recording> {
  return withCopyOf(file, tmpdir(), (copy) => recordFrom(copy, sessionId));
}
