import type { LoggedEvent } from "../../journal/events.js";
import { matches, outlineKeyOf, type OutlineQuery } from "../../journal/outline.js";
import type { Store } from "../../journal/store.js";
import { PAGE_SIZE } from "./draft.js";

export type ReadOutline = (query: OutlineQuery) => Promise<LoggedEvent[]>;

/** One page of an outline. A store that keeps none is scanned, and gives its chunks too. */
export async function readOutline(
  store: Store,
  sessionId: string,
  query: OutlineQuery,
): Promise<LoggedEvent[]> {
  if (store.readOutline) return store.readOutline(sessionId, query);
  const { limit, newestFirst } = query;
  const found: LoggedEvent[] = [];
  for (let { afterSeq, toSeq } = query; afterSeq < toSeq && found.length < limit;) {
    const count = Math.min(PAGE_SIZE, toSeq - afterSeq);
    const page = await store.readEvents(sessionId, newestFirst ? toSeq - count : afterSeq, count);
    if (page.length === 0) break;
    if (newestFirst) toSeq -= count;
    else afterSeq += count;
    const wanted = page.filter(({ event }) => matches(outlineKeyOf(event), query));
    found.push(...(newestFirst ? wanted.toReversed() : wanted));
  }
  return found.slice(0, limit);
}

/** All that a query matches, read `limit` events at a time. */
export async function* pagedOutline(
  read: ReadOutline,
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
