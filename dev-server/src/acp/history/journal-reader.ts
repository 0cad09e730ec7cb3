import type { SessionUpdate, UpdateKind } from "#protocol";
import {
  entryTopicOf,
  isDelta,
  isPart,
  type OutlineQuery,
  pagedEvents,
  PAGE_BYTES,
  PAGE_SIZE,
  SessionNotFoundError,
  pagedOutline,
} from "../../runtime/index.js";
import type { LoggedEvent, Runtime } from "../../runtime/index.js";
import type { EventRedactor, SeenEvent } from "../projection/event-redactor.js";
import type { Audience, Journaled } from "../projection/framer.js";
import { sharedEvents } from "../projection/large-values.js";
import { forPlainClient } from "../projection/plain.js";
import { project } from "../projection/project.js";

/** An update, with the event that it came from. */
export interface Projected extends Journaled {
  /** As it is stored, without `view`. */
  logged: LoggedEvent;
  /** Shared by the updates of one entry, if that entry is made of several events. */
  topic: string | undefined;
}

/** The kinds of update that describe the session, and belong to none of its entries. */
const SESSION_WIDE = new Set<string>([
  "state_update",
  "subagent_update",
  "usage_update",
  "plan_update",
  "available_commands_update",
]);

/** The kinds of update that only a client with the extensions is sent. */
const EXTENDED_ONLY = new Set<UpdateKind>(["_tantra_acp_question", "cursor_update"]);

export function isAboutEntry({ sessionUpdate }: SessionUpdate): boolean {
  return !SESSION_WIDE.has(sessionUpdate);
}

/** Reads one session's journal as clients may see it. */
export class JournalReader {
  readonly #runtime: Runtime;
  readonly #redactor: EventRedactor;
  /** So that `view` is asked once about each event that was read. */
  readonly #seen = new WeakMap<LoggedEvent, SeenEvent | undefined>();

  constructor(
    { runtime, redactor }: { runtime: Runtime; redactor: EventRedactor },
    readonly sessionId: string,
    readonly audience: Audience,
  ) {
    this.#runtime = runtime;
    this.#redactor = redactor;
  }

  outlinePage(query: OutlineQuery): Promise<LoggedEvent[]> {
    return this.#runtime.readOutline(this.sessionId, query).then(sharedEvents);
  }

  outline(query: Omit<OutlineQuery, "limit"> & { limit?: number }): AsyncGenerator<LoggedEvent> {
    return pagedOutline((page) => this.outlinePage(page), { limit: PAGE_SIZE, ...query });
  }

  /** The events that can begin an entry. Any event can, if `view` hides those before it. */
  beginnings(query: Parameters<JournalReader["outline"]>[0]): AsyncGenerator<LoggedEvent> {
    return this.outline({ ...query, withoutFollowUps: !this.#redactor.redacts });
  }

  /** Events that the caller knows to exist, chunks included. */
  async eventsPage(afterSeq: number, limit: number): Promise<LoggedEvent[]> {
    const events = await this.#runtime.readEvents(this.sessionId, afterSeq, limit, PAGE_BYTES);
    if (events.length === 0) throw new SessionNotFoundError(this.sessionId);
    return events;
  }

  async project(events: Iterable<LoggedEvent>): Promise<Projected[]> {
    const { dialect } = this.audience;
    const projected: Projected[] = [];
    for (const logged of events) {
      const seen = this.#redactor.passes(logged) ? logged : await this.see(logged);
      if (!seen) continue;
      const { seq, at } = logged;
      project(seen).forEach((given, index) => {
        if (!given || (dialect !== "extended" && EXTENDED_ONLY.has(given.sessionUpdate))) return;
        const update = dialect === "plain" ? forPlainClient(given, seen.event) : given;
        const topic = isAboutEntry(update) ? entryTopicOf(logged.event) : undefined;
        projected.push({ seq, index, update, author: seen.event.author, at, logged, topic });
      });
    }
    return projected;
  }

  /**
   * Adds to a stretch of the outline the chunks that a client cannot do without: those of a message
   * whose part `view` hides, and of one whose place depends on which of its deltas `view` shows.
   */
  async withNeededChunks(outline: LoggedEvent[], afterSeq: number): Promise<LoggedEvent[]> {
    if (!this.#redactor.redacts) return outline;
    const firstDeltas = new Map<string, LoggedEvent>();
    const events = new Map(outline.map((logged) => [logged.seq, logged]));
    for (const logged of outline) {
      const { event } = logged;
      const topic = entryTopicOf(event);
      if (topic === undefined || event.late) continue;
      if (isDelta(event) && !firstDeltas.has(topic)) firstDeltas.set(topic, logged);
      const first = firstDeltas.get(topic);
      if (!isPart(event) || "part" in event || "attachments" in event) continue;
      if (first && (await this.#showsText(first)) && (await this.#showsText(logged))) continue;
      const read = this.eventsPage.bind(this);
      for await (const chunk of pagedEvents(read, first?.seq ?? afterSeq, logged.seq - 1)) {
        if (entryTopicOf(chunk.event) === topic) events.set(chunk.seq, chunk);
      }
    }
    return inOrder(events.values());
  }

  /** For each topic, the first event up to `toSeq` that shows a client anything of its entry. */
  async entrySeqs(topics: Iterable<string>, toSeq: number): Promise<Map<string, number>> {
    const wanted = new Set(topics);
    const seqs = new Map<string, number>();
    if (wanted.size === 0) return seqs;
    for await (const logged of this.beginnings({ afterSeq: 0, toSeq, topics: [...wanted] })) {
      if (seqs.has(entryTopicOf(logged.event)!)) continue;
      for (const { topic, seq } of await this.project([logged])) if (topic) seqs.set(topic, seq);
      if (seqs.size === wanted.size) break;
    }
    return seqs;
  }

  async #showsText(logged: LoggedEvent): Promise<boolean> {
    const event = (await this.see(logged))?.event;
    if (event?.type !== logged.event.type) return false;
    return isPart(event) || (isDelta(event) && event.text !== "");
  }

  /** An event as `view` leaves it. */
  async see(logged: LoggedEvent): Promise<SeenEvent | undefined> {
    if (!this.#seen.has(logged)) this.#seen.set(logged, await this.#redactor.see(logged));
    return this.#seen.get(logged);
  }
}

export function inOrder(events: Iterable<LoggedEvent>): LoggedEvent[] {
  return [...events].toSorted((a, b) => a.seq - b.seq);
}

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  return all;
}

/**
 * Marks each update that revises an entry with the seq at which that entry began, so that a client
 * can leave out those whose entry is on a page that it has not loaded.
 */
export async function markEntrySeqs(reader: JournalReader, projected: Projected[]): Promise<void> {
  // No page starts within a message of a running turn, so the many chunks need no lookup.
  const revising = projected.filter(
    ({ topic, logged: { event } }) => topic !== undefined && (event.late || !isDelta(event)),
  );
  const topics = revising.map(({ topic }) => topic!);
  const seqs = await reader.entrySeqs(topics, revising.at(-1)?.seq ?? 0);
  for (const item of revising) {
    const entrySeq = seqs.get(item.topic!) ?? item.seq;
    if (entrySeq !== item.seq) item.update = withEntrySeq(item.update, entrySeq);
  }
}

export function withEntrySeq(update: SessionUpdate, entrySeq: number): SessionUpdate {
  const { _meta } = update;
  return { ...update, _meta: { ..._meta, "tantra-acp": { ..._meta?.["tantra-acp"], entrySeq } } };
}
