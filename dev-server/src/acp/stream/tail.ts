import { isAfter, type Cursor, type SessionUpdate } from "#protocol";
import { nextTask } from "../../support/timing.js";
import type { Peer } from "../peer.js";
import { burstsOf } from "../projection/bursts.js";
import { Coalescer } from "../projection/coalescer.js";
import { isLandmark, updateFrame, type Page, type PageItem } from "../projection/pages.js";

/** May return a frame to send after a landmark, such as the queue that it has changed. */
export type Follow = (item: PageItem) => string | undefined;

type Rewrite = (update: SessionUpdate) => string[];

/** How far one connection has got in one session's journal. */
export class Tail {
  readonly #peer: Peer;
  readonly #sessionId: string;
  readonly #after: Cursor;
  #seq: number;
  #closed = false;
  follow: Follow | undefined;

  constructor(peer: Peer, sessionId: string, after: Cursor) {
    this.#peer = peer;
    this.#sessionId = sessionId;
    this.#after = after;
    // A cursor can fall inside an event, so that event is read again.
    this.#seq = after.index === Infinity ? after.seq : Math.max(0, after.seq - 1);
  }

  /** The cursor from which only what comes after `seq` is sent. */
  static endOf(seq: number): Cursor {
    return { seq, index: Infinity };
  }

  async replay(toSeq: number, signal: AbortSignal): Promise<void> {
    if (this.#peer.profile) return this.advance(toSeq, signal);
    const coalescer = new Coalescer();
    const frameOf = (update: SessionUpdate): string => updateFrame(this.#sessionId, update);
    await this.advance(toSeq, signal, (update) => coalescer.push(update).map(frameOf));
    await this.#send(burstsOf(coalescer.end().map(frameOf)), signal);
  }

  /** Sends the journal up to `toSeq`. After a failed read, the next call goes on from there. */
  async advance(toSeq: number, signal?: AbortSignal, rewrite?: Rewrite): Promise<void> {
    const { host } = this.#peer;
    while (this.#seq < toSeq && !this.#closed) {
      const page = await host.pages.read(this.#sessionId, this.#seq, toSeq, this.#peer);
      const asItIs = !rewrite && !page.hasLandmark && this.#seq >= this.#after.seq;
      await this.#send(asItIs ? page.bursts : burstsOf(this.#framesOf(page, rewrite)), signal);
      this.#seq = page.lastSeq;
      if (this.#seq < toSeq) await nextTask();
    }
  }

  close(): void {
    this.#closed = true;
  }

  /** Lazy, because each change of the queue is a frame that holds all of it. */
  *#framesOf({ items }: Page, rewrite: Rewrite | undefined): Generator<string> {
    for (const item of items) {
      if ("update" in item) {
        if (!isAfter(item, this.#after)) continue;
        if (rewrite) yield* rewrite(item.update);
        else yield item.frame;
      }
      const sequel = isLandmark(item) ? this.follow?.(item) : undefined;
      if (sequel !== undefined) yield sequel;
    }
  }

  async #send(bursts: Iterable<string[]>, signal: AbortSignal | undefined): Promise<void> {
    for (const burst of bursts) {
      signal?.throwIfAborted();
      if (this.#closed) return;
      await this.#peer.send(burst);
    }
  }
}
