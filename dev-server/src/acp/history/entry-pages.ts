import { isAfter, isCutShort, leavesThePlan } from "#protocol";
import type { Cursor, HistoryPage, SessionUpdate } from "#protocol";
import { callTopic, entryTopicOf, isDelta, usageTopic } from "../../runtime/index.js";
import type { CallRef, JournalEvent, LoggedEvent } from "../../runtime/index.js";
import { nextTask } from "../../support/timing.js";
import type { Peer } from "../peer.js";
import { Framer } from "../projection/framer.js";
import {
  collect,
  inOrder,
  isAboutEntry,
  JournalReader,
  type Projected,
  withEntrySeq,
} from "./journal-reader.js";
import { mergeUpdates } from "./merge.js";

/** More than fill a tall screen. */
const PAGE_ENTRIES = 50;
/** A page of large entries has fewer of them. */
const PAGE_CHARACTERS = 256 * 1024;

/** The last event with each of these topics says something of the whole session. */
const SUMMARIES = ["commands_listed", "plan_updated", usageTopic()];
const TURN_BOUNDS: JournalEvent["type"][] = [
  "turn_started",
  "turn_completed",
  "turn_failed",
  "turn_cancelled",
  "turn_interrupted",
];
/** For a search that nearly always ends at its first events. */
const FEW = 4;

/**
 * Reads a session backwards, in pages. An entry belongs to the page in which it began, and comes
 * whole, however far on its later events are.
 */
export class EntryPages {
  readonly #reader: JournalReader;
  readonly #framer: Framer;
  readonly #pageEntries: number;
  readonly #summaryTopics: string[];

  constructor(peer: Peer, sessionId: string) {
    this.#reader = new JournalReader(peer.host, sessionId, peer);
    this.#framer = new Framer(sessionId, peer);
    this.#pageEntries = peer.host.options.pageEntries ?? PAGE_ENTRIES;
    const { members = [] } = peer.host.runtime.agent(peer.host.options.agent) ?? {};
    this.#summaryTopics = [...SUMMARIES, ...members.map(({ id }) => usageTopic(id))];
  }

  /** The frame that opens a session at its last entries up to `toSeq`, and the cursor it ends at. */
  async recent(toSeq: number): Promise<{ frame: string; cursor: Cursor }> {
    const { updates, earlier } = await this.before(toSeq, { seq: toSeq, index: Infinity });
    const last = await this.#reader.eventsPage(toSeq - 1, 1);
    // The cursor is that of the last event, even if the page has nothing of it.
    const cursor = { seq: toSeq, index: (await this.#reader.project(last)).at(-1)?.index ?? 0 };
    const summaries = await this.#summaries(toSeq, earlier ?? 0);
    const update: SessionUpdate = {
      sessionUpdate: "_tantra_acp_replay",
      updates: [...summaries, ...updates],
      earlier,
    };
    return { frame: this.#framer.frame({ ...cursor, at: last[0]?.at, update }), cursor };
  }

  /** The last entries that began up to `toSeq`, as they were at `asOf`. */
  async before(toSeq: number, asOf: Cursor): Promise<HistoryPage> {
    const passed: SessionUpdate[][] = [];
    for (let count = this.#pageEntries; ; await nextTask()) {
      const { afterSeq, projected } = await this.#read(toSeq, count, asOf);
      const updates = this.#whole(projected);
      const excess = JSON.stringify(updates).length / PAGE_CHARACTERS;
      if (excess > 1 && count > 1) {
        count = Math.max(1, Math.floor(count / excess));
        continue;
      }
      passed.push(updates);
      // All that was found may be notices and asks, or with `view` belong to earlier entries.
      if (afterSeq === 0 || updates.some(isVisible))
        return { updates: passed.toReversed().flat(), earlier: afterSeq || undefined };
      toSeq = afterSeq;
    }
  }

  /** A call as it was at `toSeq`. */
  async call(call: CallRef, toSeq: number): Promise<SessionUpdate[]> {
    const events = this.#reader.outline({ afterSeq: 0, toSeq, topics: [callTopic(call)] });
    return this.#whole(await this.#reader.project(await collect(events)));
  }

  #whole(projected: Projected[]): SessionUpdate[] {
    return mergeUpdates(projected.map((item) => this.#framer.stamp(item)));
  }

  async #read(
    toSeq: number,
    count: number,
    asOf: Cursor,
  ): Promise<{ afterSeq: number; projected: Projected[] }> {
    const scanned = await this.#scan(toSeq, count);
    let { afterSeq } = scanned;
    let events = await this.#withTheirTopics(scanned.beginnings, asOf.seq);
    // A message's chunks are not indexed, so the page grows until it splits none.
    for (let split; (split = events.find((logged) => splitsMessage(logged, afterSeq)));) {
      const query = { afterSeq: split.seq - 1, toSeq: afterSeq };
      const more = await collect(this.#reader.beginnings(query));
      events = merged(events, await this.#withTheirTopics(more, asOf.seq));
      afterSeq = query.afterSeq;
    }
    const all = await this.#reader.project(await this.#reader.withNeededChunks(events, afterSeq));
    const entrySeqs = new Map<string, number>();
    const projected = all.filter((item) => {
      const { topic, seq } = item;
      if (topic !== undefined && !entrySeqs.has(topic)) entrySeqs.set(topic, seq);
      const entrySeq = topic === undefined ? seq : entrySeqs.get(topic)!;
      const inPage = entrySeq > afterSeq && entrySeq <= toSeq && !isAfter(item, asOf);
      return inPage && (isAboutEntry(item.update) || delimitsTurn(item));
    });
    return { afterSeq, projected };
  }

  /** Walks back over `count` entries. `afterSeq` is 0 unless it has seen that there is another. */
  async #scan(
    toSeq: number,
    count: number,
  ): Promise<{ afterSeq: number; beginnings: LoggedEvent[] }> {
    const query = {
      afterSeq: 0,
      toSeq,
      newestFirst: true,
      limit: 4 * count,
      maxBytes: PAGE_CHARACTERS,
    };
    const beginnings: LoggedEvent[] = [];
    const entries = new Set<string | number>();
    for await (const logged of this.#reader.beginnings(query)) {
      const shown = (await this.#reader.project([logged])).find(({ update }) => isEntry(update));
      if (shown && entries.add(shown.topic ?? shown.seq).size > count)
        return { afterSeq: logged.seq, beginnings };
      beginnings.push(logged);
    }
    return { afterSeq: 0, beginnings };
  }

  async #withTheirTopics(events: LoggedEvent[], toSeq: number): Promise<LoggedEvent[]> {
    const topics = [...new Set(events.flatMap(({ event }) => entryTopicOf(event) ?? []))];
    return merged(await collect(this.#reader.outline({ afterSeq: 0, toSeq, topics })), events);
  }

  async #summaries(toSeq: number, earlier: number): Promise<SessionUpdate[]> {
    const lasts = this.#summaryTopics.map((topic) => this.#lastShown(topic, toSeq));
    const found = (await Promise.all(lasts)).flat().toSorted((a, b) => a.seq - b.seq);
    const plan = found.find(({ update }) => update.sessionUpdate === "plan_update");
    const left = plan && (await this.#leavingPlan(plan.seq, earlier));
    return this.#whole(left ? [...found, left] : found);
  }

  /** What stopped the plan on an earlier page, marked so that the client takes it for no entry. */
  async #leavingPlan(afterSeq: number, toSeq: number): Promise<Projected | undefined> {
    const query = { afterSeq, toSeq, topics: TURN_BOUNDS, limit: FEW };
    for await (const logged of this.#reader.outline(query)) {
      const left = (await this.#reader.project([logged])).find(({ update }) =>
        leavesThePlan(update),
      );
      if (left) return { ...left, update: withEntrySeq(left.update, left.seq) };
    }
    return undefined;
  }

  async #lastShown(topic: string, toSeq: number): Promise<Projected[]> {
    const query = { afterSeq: 0, toSeq, topics: [topic], newestFirst: true, limit: FEW };
    for await (const logged of this.#reader.outline(query)) {
      const projected = await this.#reader.project([logged]);
      if (projected.length > 0) return projected;
    }
    return [];
  }
}

/** What counts towards a page's size. A turn that was cut short leaves an entry too. */
function isEntry(update: SessionUpdate): boolean {
  return update.sessionUpdate === "state_update" ? isCutShort(update) : isAboutEntry(update);
}

/** A page has only the states that begin or end a turn. The others say nothing of its entries. */
function delimitsTurn({ update, logged }: Projected): boolean {
  return update.sessionUpdate === "state_update" && TURN_BOUNDS.includes(logged.event.type);
}

/** Whether an update shows as something in the transcript. Each page needs one, or the session looks empty. */
function isVisible(update: SessionUpdate): boolean {
  if (update.sessionUpdate === "state_update") return isCutShort(update);
  return "messageId" in update || "toolCallId" in update;
}

function splitsMessage({ seq, event }: LoggedEvent, afterSeq: number): boolean {
  return seq <= afterSeq && isDelta(event) && !event.late;
}

function merged(...lists: LoggedEvent[][]): LoggedEvent[] {
  return inOrder(new Map(lists.flat().map((logged) => [logged.seq, logged])).values());
}
