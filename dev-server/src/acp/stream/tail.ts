import { isAfter, type Cursor, type HistoryMode } from "#protocol";
import type { SessionHeader } from "../../runtime/index.js";
import { nextTask } from "../../support/timing.js";
import { EntryPages } from "../history/entry-pages.js";
import { JournalReader } from "../history/journal-reader.js";
import { batchFrame, settledSeqOf, wholeReplay } from "../history/whole-replay.js";
import type { Peer } from "../peer.js";
import { burstsOf, isLarge } from "../projection/large-values.js";
import type { Audience, Journaled } from "../projection/framer.js";
import { isLandmark, type Segment, type QueueChange } from "../projection/segments.js";
import { PlainReplay, PlainStream } from "./plain-stream.js";

/** May return a frame to send after a landmark, such as the queue that it has changed. */
export type Follow = (item: Journaled | QueueChange) => string | undefined;

/** What a resume asked for. */
export interface ReplayRequest {
  /** Where the replay starts. Without it there is none. */
  after?: Cursor;
  history?: HistoryMode;
}

/** How far one connection has got in one session's journal. */
export class Tail {
  readonly #peer: Peer;
  readonly #sessionId: string;
  readonly #after: Cursor;
  readonly #history: HistoryMode | undefined;
  readonly #audience: Audience;
  readonly #plain: PlainStream | undefined;
  #seq: number;
  #closed = false;
  follow: Follow | undefined;

  constructor(peer: Peer, sessionId: string, after: Cursor, history?: HistoryMode) {
    this.#peer = peer;
    this.#sessionId = sessionId;
    this.#after = after;
    this.#history = history;
    this.#audience = { dialect: peer.dialect, paged: history === "recent" };
    if (!peer.profile) this.#plain = new PlainStream(sessionId);
    // A cursor can fall inside an event, so that event is read again.
    this.#seq = after.index === Infinity ? after.seq : Math.max(0, after.seq - 1);
  }

  /** The cursor from which only what comes after `seq` is sent. */
  static endOf(seq: number): Cursor {
    return { seq, index: Infinity };
  }

  /** The profile replays each chunk as it was sent. All other clients get whole messages. */
  async replay(session: SessionHeader, signal: AbortSignal): Promise<void> {
    if (this.#seq >= session.lastSeq) return;
    const { lastSeq } = session;
    const bursts = this.#plain || this.#history ? this.#wholeReplay(session) : undefined;
    const step = (): Promise<void> =>
      bursts ? this.#sendBurst(bursts, lastSeq, signal) : this.#sendPage(lastSeq, signal, true);
    while (this.#seq < lastSeq && !this.#closed) {
      await this.#peer.replayStep(step);
      if (!bursts && this.#seq < lastSeq) await nextTask();
    }
  }

  /** Sends the journal up to `toSeq`. After a failed read, the next call goes on from there. */
  async advance(toSeq: number, signal?: AbortSignal): Promise<void> {
    while (this.#seq < toSeq && !this.#closed) {
      await this.#sendPage(toSeq, signal);
      if (this.#seq < toSeq) await nextTask();
    }
  }

  close(): void {
    this.#closed = true;
  }

  async #sendPage(toSeq: number, signal: AbortSignal | undefined, isReplay = false): Promise<void> {
    if (this.#closed) return;
    const read = (): Promise<Segment> =>
      this.#peer.host.segments.read(this.#sessionId, this.#seq, toSeq, this.#audience);
    const segment = await (isReplay
      ? this.#peer.replayPage(read, ({ bursts }) => bursts.flat())
      : read());
    const asItIs =
      !segment.hasLandmark && this.#seq >= this.#after.seq && !this.#plain?.mayChange(segment);
    for (const burst of asItIs ? segment.bursts : burstsOf(this.#framesOf(segment))) {
      const backlog = this.#send(burst, signal);
      // Waiting for nothing would still cost each of many observers a turn of the microtasks.
      if (backlog) await backlog;
      if (this.#closed) return;
    }
    this.#seq = segment.lastSeq;
  }

  /** Goes on past a large burst, because a generator keeps what it yielded last. */
  async #sendBurst(
    bursts: AsyncGenerator<string[]>,
    lastSeq: number,
    signal: AbortSignal,
  ): Promise<void> {
    while (!this.#closed) {
      const next = await this.#peer.replayPage(
        () => bursts.next(),
        ({ value }) => value ?? [],
      );
      if (next.done) return void (this.#seq = lastSeq);
      await this.#send(next.value, signal);
      if (!next.value.some(isLarge)) return;
    }
  }

  async *#wholeReplay(session: SessionHeader): AsyncGenerator<string[]> {
    const reader = new JournalReader(this.#peer.host, session.id, this.#audience);
    let after = this.#after;
    if (this.#plain) {
      const replay = new PlainReplay(this.#plain);
      yield* wholeReplay(reader, session, after, (batch) => {
        for (const item of batch) this.follow?.(item);
        return replay.framesOf(batch.map(({ update }) => update));
      });
      yield replay.lastFrames();
      return;
    }
    if (this.#history === "recent" && after.seq === 0) {
      const recent = await new EntryPages(this.#peer, session.id).recent(settledSeqOf(session));
      yield [recent.frame];
      after = recent.cursor;
    }
    yield* wholeReplay(reader, session, after, async (batch) => [await batchFrame(reader, batch)]);
  }

  /** Lazy, because each change of the queue is a frame that holds all of it. */
  *#framesOf({ items }: Segment): Generator<string> {
    for (const item of items) {
      if ("update" in item) {
        if (!isAfter(item, this.#after)) continue;
        if (this.#plain) yield* this.#plain.framesOf(item.update, item.frame);
        else yield item.frame;
      }
      const sequel = isLandmark(item) ? this.follow?.(item) : undefined;
      if (sequel !== undefined) yield sequel;
    }
  }

  #send(burst: string[], signal: AbortSignal | undefined): Promise<void> | void {
    signal?.throwIfAborted();
    if (!this.#closed) return this.#peer.send(burst);
  }
}
