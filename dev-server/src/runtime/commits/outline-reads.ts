import type { LoggedEvent } from "../../journal/events.js";
import type { OutlineQuery } from "../../journal/outline.js";

export type ReadOutline = (query: OutlineQuery) => Promise<LoggedEvent[]>;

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
