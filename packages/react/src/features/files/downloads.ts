import { fromBase64 } from "#protocol";
import type { Channel } from "./channel.js";

/** Rows come and go as a transcript scrolls, and should not fetch their pictures each time. */
const CACHE_BYTES = 64 * 1024 * 1024;

/** Fetches stored files, each once for all who ask, and keeps the last few. */
export class Downloads {
  readonly #channel: Channel;
  readonly #cache = new Map<string, { blob: Promise<Blob>; bytes: number }>();

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  get(sessionId: string, fileId: string): Promise<Blob> {
    const entry = this.#cache.get(fileId) ?? { blob: this.#fetch(sessionId, fileId), bytes: 0 };
    // The map's order is that of last use.
    this.#cache.delete(fileId);
    this.#cache.set(fileId, entry);
    entry.blob.then(
      ({ size }) => {
        entry.bytes = size;
        this.#trim();
      },
      () => this.#cache.delete(fileId),
    );
    return entry.blob;
  }

  async #fetch(sessionId: string, fileId: string): Promise<Blob> {
    const pieces: Uint8Array<ArrayBuffer>[] = [];
    for (let offset = 0; ;) {
      const { data, size } = await this.#channel.call<{ data: string; size: number }>(
        "download",
        (length) => ({ sessionId, fileId, offset, length }),
      );
      const piece = fromBase64(data);
      pieces.push(piece);
      offset += piece.length;
      if (offset >= size) return new Blob(pieces);
    }
  }

  #trim(): void {
    let total = 0;
    for (const [fileId, { bytes }] of [...this.#cache].toReversed()) {
      if ((total += bytes) > CACHE_BYTES && bytes > 0) this.#cache.delete(fileId);
    }
  }
}
