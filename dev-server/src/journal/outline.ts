/**
 * A journal's outline is the journal without its chunks: the deltas that continue a message, whose
 * text the message's part repeats. Stores index it, so that a reader pays for what was said and not
 * for how it was streamed. Each event in it has a topic, by which those of one entry are found.
 */
import { fingerprint } from "../support/ids.js";
import type { EventOf, JournalEvent, LoggedEvent } from "./events.js";

/** How an event of the outline is indexed. */
export interface OutlineKey {
  topic: string;
  /** The event changes a call or an ask that an earlier event began. */
  followUp: boolean;
}

export interface OutlineQuery {
  afterSeq: number;
  toSeq: number;
  limit: number;
  /** As in an `EventRange`. Without it, a page that is short of `limit` is the last. */
  maxBytes?: number;
  newestFirst?: boolean;
  /** Only the events with one of these topics. */
  topics?: readonly string[];
  withoutFollowUps?: boolean;
}

/** An agent chooses its call ids, and a database's index has a limit. */
const LONGEST_CALL_ID = 64;

export function isDelta(event: JournalEvent): event is EventOf<"text_delta" | "reasoning_delta"> {
  return event.type === "text_delta" || event.type === "reasoning_delta";
}

export function isPart(event: JournalEvent): event is EventOf<"text_part" | "reasoning_part"> {
  return event.type === "text_part" || event.type === "reasoning_part";
}

export function callTopic({ sampleId, callId }: { sampleId: string; callId: string }): string {
  return `call ${sampleId} ${callId.length > LONGEST_CALL_ID ? fingerprint(callId) : callId}`;
}

/** What the events of one message, call or ask share. An event that stands alone has none. */
export function entryTopicOf(event: JournalEvent): string | undefined {
  if (event.type === "text_delta" || event.type === "text_part") return `text ${event.sampleId}`;
  if (isDelta(event) || isPart(event)) return `reasoning ${event.sampleId}`;
  if ("askId" in event) return `ask ${event.askId}`;
  return "callId" in event && event.type.startsWith("tool_") ? callTopic(event) : undefined;
}

/** Each member of a room has a last usage of its own, which may be far behind the others'. */
export function usageTopic(author?: string): string {
  return author === undefined ? "usage_reported" : `usage_reported ${author}`;
}

/** Any other event that stands alone is found by its type. */
export function outlineKeyOf(event: JournalEvent): OutlineKey {
  if (event.type === "usage_reported") return { topic: usageTopic(event.author), followUp: false };
  const topic = entryTopicOf(event);
  if (topic === undefined) return { topic: event.type, followUp: false };
  const begins = event.type === "tool_call_requested" || event.type === "ask_raised";
  return { topic, followUp: !begins && !isDelta(event) && !isPart(event) };
}

/** A late delta is never a chunk, because no turn's end will give its message a part. */
export function isChunk(event: JournalEvent, isStreaming: (topic: string) => boolean): boolean {
  return isDelta(event) && !event.late && isStreaming(entryTopicOf(event)!);
}

/** Finds the outline of a journal that was stored without one, given its events in order. */
export class OutlineBuilder {
  readonly #streaming = new Set<string>();

  /** Returns the event's key, or undefined if the event is a chunk. */
  add({ event }: Pick<LoggedEvent, "event">): OutlineKey | undefined {
    if (isChunk(event, (topic) => this.#streaming.has(topic))) return undefined;
    const key = outlineKeyOf(event);
    if (isDelta(event)) this.#streaming.add(key.topic);
    else if (isPart(event)) this.#streaming.delete(key.topic);
    return key;
  }
}

/** All that a query matches, read `limit` events at a time. */
export async function* pagedOutline(
  read: (query: OutlineQuery) => Promise<LoggedEvent[]>,
  query: OutlineQuery,
): AsyncGenerator<LoggedEvent> {
  for (let { afterSeq, toSeq } = query; afterSeq < toSeq;) {
    const page = await read({ ...query, afterSeq, toSeq });
    yield* page;
    const last = page.at(-1);
    if (!last || (query.maxBytes === undefined && page.length < query.limit)) return;
    if (query.newestFirst) toSeq = last.seq - 1;
    else afterSeq = last.seq;
  }
}
