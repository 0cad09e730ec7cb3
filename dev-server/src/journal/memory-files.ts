import {
  MissingFileError,
  NO_BYTES,
  type FileHold,
  type FileStore,
  type StoredFile,
  type StoredInfo,
} from "./files.js";

interface KeptFile extends StoredFile {
  pieces: { start: number; bytes: Uint8Array }[];
  holders: Set<string>;
}

export class MemoryFiles implements FileStore {
  readonly #files = new Map<string, KeptFile>();

  async create(fileId: string, info: StoredInfo, expiresAt: number): Promise<void> {
    if (this.#files.has(fileId)) return;
    const empty = { received: 0, pieces: [], holders: new Set<string>() };
    this.#files.set(fileId, { info: { ...info }, expiresAt, ...empty });
  }

  async find(fileId: string): Promise<StoredFile | undefined> {
    const file = this.#files.get(fileId);
    return file && { info: { ...file.info }, received: file.received, expiresAt: file.expiresAt };
  }

  async append(fileId: string, start: number, bytes: Uint8Array, expiresAt: number): Promise<void> {
    const file = this.#files.get(fileId);
    if (file?.received !== start || file.expiresAt === null) return;
    file.pieces.push({ start, bytes: new Uint8Array(bytes) });
    file.received += bytes.length;
    file.expiresAt = expiresAt;
  }

  async read(fileId: string, start: number, length: number): Promise<Uint8Array> {
    const piece = this.#files.get(fileId)?.pieces.findLast((kept) => kept.start <= start);
    return piece?.bytes.slice(start - piece.start, start - piece.start + length) ?? NO_BYTES;
  }

  async isHeld({ sessionId, fileId }: FileHold): Promise<boolean> {
    return this.#files.get(fileId)?.holders.has(sessionId) ?? false;
  }

  async discard(fileId: string): Promise<void> {
    if (this.#files.get(fileId)?.holders.size === 0) this.#files.delete(fileId);
  }

  async discardLabelled(labels: string[]): Promise<void> {
    for (const [fileId, { info }] of this.#files)
      if (labels.every((label) => info.labels?.includes(label))) await this.discard(fileId);
  }

  async removeExpired(now: number): Promise<void> {
    for (const [fileId, { expiresAt }] of this.#files) {
      if (expiresAt !== null && expiresAt <= now) this.#files.delete(fileId);
    }
  }

  /** Adds every hold, or throws and adds none. */
  hold(holds: FileHold[]): void {
    const missing = holds.find(({ fileId }) => !this.#files.has(fileId));
    if (missing) throw new MissingFileError(missing.fileId);
    for (const { sessionId, fileId } of holds) {
      const file = this.#files.get(fileId)!;
      file.holders.add(sessionId);
      file.expiresAt = null;
    }
  }

  release(sessionId: string): void {
    for (const [fileId, { holders }] of this.#files) {
      if (holders.delete(sessionId) && holders.size === 0) this.#files.delete(fileId);
    }
  }

  clear(): void {
    this.#files.clear();
  }
}
