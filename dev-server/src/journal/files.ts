export interface StoredInfo {
  name: string;
  mimeType: string;
  size: number;
  /** Stands for the user who uploaded it. An agent's file has none, nor has one from an earlier release. */
  uploader?: string;
  /** Stand for the pairs of the uploader's `scope`, by which an erasure finds an unsent upload. */
  labels?: string[];
}

export interface StoredFile {
  info: StoredInfo;
  /** How many of its bytes are stored. */
  received: number;
  /** When it will be removed, in ms since 1970. Null once a session holds it. */
  expiresAt: number | null;
}

/** A session keeps a file for as long as it exists. Several sessions can hold one file. */
export interface FileHold {
  sessionId: string;
  fileId: string;
}

/**
 * The bytes of files, kept in pieces so that none has to be in memory whole. A file expires
 * unless a commit makes a session hold it, and then goes with the last session that does.
 */
export interface FileStore {
  /** Starts an empty file. It does nothing if the id is taken. */
  create(fileId: string, info: StoredInfo, expiresAt: number): Promise<void>;
  find(fileId: string): Promise<StoredFile | undefined>;
  /** Stores a piece and moves the expiry, but only if the file so far ends at `start`. */
  append(fileId: string, start: number, bytes: Uint8Array, expiresAt: number): Promise<void>;
  /** Up to `length` bytes from `start`, and none at the end. It may stop where a piece does. */
  read(fileId: string, start: number, length: number): Promise<Uint8Array>;
  isHeld(hold: FileHold): Promise<boolean>;
  /** Removes a file, unless a session holds it. */
  discard(fileId: string): Promise<void>;
  /** Removes the files that have all of these labels, and that no session holds. */
  discardLabelled(labels: string[]): Promise<void>;
  removeExpired(now: number): Promise<void>;
}

export const NO_BYTES: Uint8Array = new Uint8Array();

/** A commit would have a session hold a file that has just expired, or been discarded. */
export class MissingFileError extends Error {
  override readonly name = "MissingFileError";

  constructor(fileId: string) {
    super(`A session cannot hold the file ${fileId}, which is not stored`);
  }
}
