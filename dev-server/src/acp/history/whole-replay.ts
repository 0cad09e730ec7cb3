import { isAfter, type Cursor } from "#protocol";
import {
  entryTopicOf,
  isDelta,
  isPart,
  PAGE_SIZE,
  SessionNotFoundError,
} from "../../runtime/index.js";
import type { LoggedEvent, SessionHeader } from "../../runtime/index.js";
import { nextTask } from "../../support/timing.js";
import { Framer } from "../projection/framer.js";
import { burstsOf, sharedBurst } from "../projection/large-values.js";
import { type JournalReader, type Projected, markEntrySeqs } from "./journal-reader.js";
import { mergeUpdates } from "./merge.js";

/** A batch is one frame, and each send has a deadline that a slow reader must be able to meet. */
const BATCH_BYTES = 64 * 1024;
/** How many reads a batch may wait for its calls to end, before it leaves them to the next. */
const READS_PER_BATCH = 4;

/** The last event before the messages that are still streaming. */
export function settledSeqOf({ turn, lastSeq }: SessionHeader): number {
  return Object.entries(turn?.open ?? {}).reduce(
    (settled, [key, seq]) =>
      /^(text|reasoning) /.test(key) ? Math.min(settled, seq - 1) : settled,
    lastSeq,
  );
}

/**
 * The frames that take a client from a cursor to the end of a session, with few chunks or none.
 * `framesOf` gets the updates in batches, and a batch splits no message that has ended.
 */
export async function* wholeReplay(
  reader: JournalReader,
  session: SessionHeader,
  after: Cursor,
  framesOf: (batch: Projected[]) => Promise<string[]> | string[],
): AsyncGenerator<string[]> {
  // A function of its own, so that only the frames are held while a slow client is waited for.
  async function burstsFor(events: LoggedEvent[]): Promise<string[][]> {
    const batch = (await reader.project(events)).filter((item) => isAfter(item, after));
    return batch.length === 0 ? [] : [...burstsOf(await framesOf(batch))].map(sharedBurst);
  }
  // A cursor can fall inside an event, so that event is read again.
  for await (const events of batchesOf(reader, Math.max(0, after.seq - 1), session)) {
    yield* await burstsFor(events);
  }
}

/**
 * A batch as the extensions have it: one frame, with each message and call whole. A client applies
 * it in one step, so a dropped socket never leaves the client inside a batch.
 */
export async function batchFrame(reader: JournalReader, batch: Projected[]): Promise<string> {
  const framer = new Framer(reader.sessionId, reader.audience);
  if (reader.audience.paged) await markEntrySeqs(reader, batch);
  const updates = mergeUpdates(batch.map((item) => framer.stamp(item)));
  const { seq, index, at } = batch.at(-1)!;
  return framer.frame({ seq, index, at, update: { sessionUpdate: "_tantra_acp_replay", updates } });
}

async function* batchesOf(
  reader: JournalReader,
  afterSeq: number,
  session: SessionHeader,
): AsyncGenerator<LoggedEvent[]> {
  const settledSeq = Math.max(afterSeq, settledSeqOf(session));
  let seq = afterSeq;
  for await (const outline of stretchesOf(reader, afterSeq, settledSeq)) {
    yield await reader.withNeededChunks(outline, seq);
    seq = outline.at(-1)!.seq;
  }
  for (seq = settledSeq; seq < session.lastSeq;) {
    const events = await reader.eventsPage(seq, Math.min(PAGE_SIZE, session.lastSeq - seq));
    yield events;
    seq += events.length;
    if (seq < session.lastSeq) await nextTask();
  }
}

/** The outline in stretches that split no message and, where they can, no call. */
async function* stretchesOf(
  reader: JournalReader,
  afterSeq: number,
  toSeq: number,
): AsyncGenerator<LoggedEvent[]> {
  const stretch = new Stretch(afterSeq);
  while (stretch.lastSeq < toSeq) {
    const query = { afterSeq: stretch.lastSeq, toSeq, limit: PAGE_SIZE, maxBytes: BATCH_BYTES };
    const page = await reader.outlinePage(query);
    if (page.length === 0) throw new SessionNotFoundError(reader.sessionId);
    stretch.add(page);
    const ready = stretch.take(stretch.lastSeq === toSeq);
    if (ready.length > 0) yield ready;
    // A local store never waits, so a long replay would let nothing else run.
    if (stretch.lastSeq < toSeq) await nextTask();
  }
}

/** Stands for a message that began before the replay did. */
const EARLIER_MESSAGE = "";

/** Events that have been read and not sent, and the places where they can be cut. */
class Stretch {
  readonly #events: LoggedEvent[] = [];
  readonly #openMessages = new Set<string>();
  readonly #openCalls = new Set<string>();
  #reads = 0;
  /** How many events there are up to the last point outside any message, and outside any call too. */
  #outsideMessages = 0;
  #outsideCalls = 0;

  constructor(public lastSeq: number) {}

  add(page: LoggedEvent[]): void {
    this.#reads++;
    for (const logged of page) {
      this.#track(logged);
      this.#events.push(logged);
      if (this.#openMessages.size > 0) continue;
      this.#outsideMessages = this.#events.length;
      if (this.#openCalls.size === 0) this.#outsideCalls = this.#events.length;
    }
  }

  take(all: boolean): LoggedEvent[] {
    const overdue = this.#reads >= READS_PER_BATCH;
    const count = all ? this.#events.length : overdue ? this.#outsideMessages : this.#outsideCalls;
    if (count === 0) return [];
    if (overdue) this.#openCalls.clear();
    this.#reads = this.#outsideCalls = 0;
    this.#outsideMessages -= count;
    return this.#events.splice(0, count);
  }

  #track({ seq, event }: LoggedEvent): void {
    const afterChunks = seq > this.lastSeq + 1;
    // The outline leaves out chunks, so a gap in the seqs means that a message is streaming.
    if (afterChunks && this.#openMessages.size === 0) this.#openMessages.add(EARLIER_MESSAGE);
    this.lastSeq = seq;
    const topic = entryTopicOf(event);
    if (topic === undefined || event.late) return;
    if (isDelta(event)) this.#openMessages.add(topic);
    else if (event.type === "tool_call_requested") this.#openCalls.add(topic);
    else if (event.type === "tool_call_completed") this.#openCalls.delete(topic);
    else if (isPart(event) && (event.text !== "" || "sources" in event)) {
      this.#openMessages.delete(topic);
      this.#openMessages.delete(EARLIER_MESSAGE);
    }
  }
}
