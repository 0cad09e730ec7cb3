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
import { Framer, type Audience } from "../projection/framer.js";
import { sharedBurst } from "../projection/large-values.js";
import { markEntrySeqs } from "./entry-seqs.js";
import type { JournalReader } from "./journal-reader.js";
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
 * The frames that take a client from a cursor to the end of a session, with each message and call
 * whole. A client applies a batch in one step, so a dropped socket never leaves it inside one.
 */
export async function* wholeReplay(
  reader: JournalReader,
  audience: Audience,
  session: SessionHeader,
  after: Cursor,
): AsyncGenerator<string[]> {
  const framer = new Framer(session.id, audience);
  // A function of its own, so that only the frame is held while a reader is waited for.
  async function burstOf(events: LoggedEvent[]): Promise<string[]> {
    const projected = (await reader.project(events)).filter((item) => isAfter(item, after));
    const last = projected.at(-1);
    if (!last) return [];
    if (audience.paged) await markEntrySeqs(reader, projected);
    const updates = mergeUpdates(projected.map((item) => framer.stamp(item)));
    const { seq, index, at } = last;
    const frame = framer.frame({
      seq,
      index,
      at,
      update: { sessionUpdate: "_tantra_acp_replay", updates },
    });
    return sharedBurst([frame]);
  }
  // A cursor can fall inside an event, so that event is read again.
  for await (const events of batchesOf(reader, Math.max(0, after.seq - 1), session)) {
    yield await burstOf(events);
  }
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
