import type { Cursor, QueuedPrompt, SessionUpdate } from "#protocol";
import { PAGE_SIZE } from "../../runtime/index.js";
import type { LoggedEvent, Runtime } from "../../runtime/index.js";
import { JournalReader, markEntrySeqs } from "../history/journal-reader.js";
import { Interner } from "../../support/interner.js";
import { Framer, type Audience } from "./framer.js";
import { areSameFrames, burstsOf, isLarge } from "./large-values.js";
import type { SeenEvent, EventRedactor } from "./event-redactor.js";

export interface SegmentUpdate extends Cursor {
  /** The update lacks the cursor and the author, which only the frame has. */
  update: SessionUpdate;
  frame: string;
}

export type QueueChange = { queued: QueuedPrompt } | { steered: string } | { dequeued: string[] };

export type SegmentItem = SegmentUpdate | QueueChange;

/** Consecutive events of one journal, as the frames that a live stream or a profile replay sends. */
export interface Segment {
  items: SegmentItem[];
  /** The frames of all its updates. Connections send these very arrays, so transports can share work. */
  bursts: string[][];
  hasLandmark: boolean;
  lastSeq: number;
}

/** A segment that is being read. */
interface Build {
  afterSeq: number;
  count: number;
  audience: Audience;
  segment: Promise<Segment>;
}

function isSameAudience(a: Audience, b: Audience): boolean {
  return a.dialect === b.dialect && a.paged === b.paged;
}

/** Whether a connection may have to act on an item, beyond passing it on. */
export function isLandmark(item: SegmentItem): boolean {
  if (!("update" in item)) return true;
  const kind = item.update.sessionUpdate;
  return kind === "state_update" || kind === "subagent_update";
}

export function queuedPromptOf(seen: SeenEvent | undefined): QueuedPrompt | undefined {
  if (seen?.event.type !== "input_queued" || seen.input?.from !== "user") return undefined;
  const { content, submittedBy } = seen.input;
  return { commandId: seen.event.commandId, content, submittedBy };
}

/**
 * Reads segments. Connections that keep up all want the same segment
 * at the same moment, so it is read, projected and serialised once for all of them.
 */
export class Segments {
  readonly #runtime: Runtime;
  readonly #redactor: EventRedactor;
  readonly #large = new Interner<Segment>(
    (a, b) => a.lastSeq === b.lastSeq && areSameFrames(a.bursts.flat(), b.bursts.flat()),
  );
  readonly #building = new Map<string, Set<Build>>();

  constructor(runtime: Runtime, redactor: EventRedactor) {
    this.#runtime = runtime;
    this.#redactor = redactor;
  }

  /** The next segment after `afterSeq`, reaching `toSeq` at most. */
  read(sessionId: string, afterSeq: number, toSeq: number, audience: Audience): Promise<Segment> {
    const count = Math.min(PAGE_SIZE, toSeq - afterSeq);
    const builds = this.#building.get(sessionId) ?? new Set();
    for (const build of builds) {
      const same = build.afterSeq === afterSeq && build.count === count;
      if (same && isSameAudience(build.audience, audience)) return build.segment;
    }
    const segment = this.#build(sessionId, afterSeq, count, audience).finally(() => {
      builds.delete(build);
      if (builds.size === 0) this.#building.delete(sessionId);
    });
    const build = { afterSeq, count, audience, segment };
    this.#building.set(sessionId, builds.add(build));
    return segment;
  }

  async #build(
    sessionId: string,
    afterSeq: number,
    count: number,
    audience: Audience,
  ): Promise<Segment> {
    const reader = new JournalReader(
      { runtime: this.#runtime, redactor: this.#redactor },
      sessionId,
      audience,
    );
    const events = await reader.eventsPage(afterSeq, count);
    const projected = await reader.project(events);
    if (audience.paged) await markEntrySeqs(reader, projected);
    const framer = new Framer(sessionId, audience);
    const items: SegmentItem[] = [];
    const frames: string[] = [];
    for (const logged of events) {
      while (projected[frames.length]?.logged === logged) {
        const next = projected[frames.length]!;
        const frame = framer.frame(next);
        items.push({ seq: next.seq, index: next.index, update: next.update, frame });
        frames.push(frame);
      }
      const queued = logged.event.type === "input_queued" ? await reader.see(logged) : undefined;
      const change = queueChangeOf(logged, queued);
      if (change) addChange(items, change);
    }
    const bursts = [...burstsOf(frames)];
    const lastSeq = afterSeq + events.length;
    const segment = { items, bursts, hasLandmark: items.some(isLandmark), lastSeq };
    return frames.some(isLarge) ? this.#large.intern(segment) : segment;
  }
}

/** Each change costs a frame of the whole queue, so the many withdrawals of a cancel make one. */
function addChange(items: SegmentItem[], change: QueueChange): void {
  const last = items.at(-1);
  if (last && "dequeued" in last && "dequeued" in change) last.dequeued.push(...change.dequeued);
  else items.push(change);
}

/** A prompt leaves the queue even when `view` hides the event that says so. */
function queueChangeOf(
  { event }: LoggedEvent,
  seen: SeenEvent | undefined,
): QueueChange | undefined {
  if (event.type === "turn_started") return { dequeued: [event.turnId] };
  if (event.type === "input_withdrawn" || event.type === "input_taken")
    return { dequeued: [event.commandId] };
  if (event.type === "input_steered") return { steered: event.commandId };
  const queued = queuedPromptOf(seen);
  return queued && { queued };
}
