import type { ResourceLink } from "#protocol";
import type { Core } from "../../store/feature.js";

/** How far an upload had got, for the next page. */
export interface SavedUpload {
  /** Its id on the server. */
  fileId?: string;
  /** What the app's own `upload` gave. */
  link?: ResourceLink;
}

/** Keeps unsent files through a reload, by the `uri` of their links. No method throws. */
export interface UploadStorage {
  load(uri: string): SavedUpload | undefined;
  save(uri: string, upload: SavedUpload): void;
  loadFile(uri: string): Promise<File | undefined>;
  saveFile(uri: string, file: File): void;
  forget(uri: string): void;
}

/** Also the version of the format. */
const VERSION = 1;
const DATABASE = "tantra-acp-uploads";
const FILES = "files";
/** The database outlives its tabs, so the files of one that was closed are removed after this long. */
const KEPT_MS = 24 * 3_600_000;

interface KeptFile {
  file: File;
  savedAt: number;
}

/**
 * Keeps how far each unsent file has got in the tab's storage, and its bytes in IndexedDB.
 * Only a draft or a prompt knows a file's random name, so the file belongs to their user.
 * Where either is missing or full, a reload costs an unfinished upload, and its prompt says so.
 */
export function createUploadStorage({ options: { storage }, notes }: Core): UploadStorage {
  let opening: Promise<IDBDatabase> | undefined;

  async function inDatabase<Result>(
    work: (files: IDBObjectStore) => IDBRequest<Result>,
  ): Promise<Result | undefined> {
    if (storage === false) return undefined;
    try {
      const database = await (opening ??= open());
      return await resultOf(work(database.transaction(FILES, "readwrite").objectStore(FILES)));
    } catch {
      return undefined;
    }
  }

  return {
    load: (uri) => JSON.parse(notes.get(uri) || "{}") as SavedUpload,
    save: (uri, upload) =>
      notes.set(uri, upload.fileId || upload.link ? JSON.stringify(upload) : "", false),
    loadFile: async (uri) =>
      (await inDatabase<KeptFile | undefined>((files) => files.get(uri)))?.file,
    saveFile: (uri, file) =>
      void inDatabase((files) => files.add({ file, savedAt: Date.now() } satisfies KeptFile, uri)),
    forget(uri) {
      notes.set(uri, "", false);
      void inDatabase((files) => files.delete(uri));
    },
  };
}

async function open(): Promise<IDBDatabase> {
  const request = indexedDB.open(DATABASE, VERSION);
  request.addEventListener("upgradeneeded", () =>
    request.result.createObjectStore(FILES).createIndex("savedAt", "savedAt"),
  );
  const database = await resultOf(request);
  const files = database.transaction(FILES, "readwrite").objectStore(FILES);
  const old = files.index("savedAt").getAllKeys(IDBKeyRange.upperBound(Date.now() - KEPT_MS));
  old.addEventListener("success", () => old.result.forEach((uri) => files.delete(uri)));
  return database;
}

function resultOf<Result>(request: IDBRequest<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    request.addEventListener("success", () => resolve(request.result));
    request.addEventListener("error", () => reject(request.error));
  });
}
