import { z } from "zod";
import { MAX_LIST_ROWS, searchKey, type ListPage, type ListRow } from "#protocol";
import type { Listing, ListingQuery } from "../../runtime/index.js";
import { isUnread, NO_ACTIVITY, type Runtime } from "../../runtime/index.js";
import { nextTask } from "../../support/timing.js";
import { orderOf, placeAt, readerOf, rowOf } from "../list/rows.js";
import { Params, parse } from "../params.js";
import type { Method } from "./method.js";

const DEFAULT_ROWS = 50;
const MAX_QUERY_CHARACTERS = 1000;
/** Headers are read this many at a time, since each can be large. */
const ROWS_PER_READ = 50;
const PAGE_CHARACTERS = 1024 * 1024;

const WatchParams = Params.list.pick({ _meta: true, cursor: true }).extend({
  query: z.string().max(MAX_QUERY_CHARACTERS).optional(),
  status: z.enum(["idle", "running", "requires_action"]).optional(),
  unread: z.boolean().optional(),
  sessionIds: z.array(z.string()).max(MAX_LIST_ROWS).optional(),
  limit: z.int().min(1).max(MAX_LIST_ROWS).default(DEFAULT_ROWS),
});

const MarkParams = Params.session.extend({ revision: z.int().nonnegative() });

/** A page counts only the rows that its user gets, or its cursor would tell of a hidden session. */
export const watchList: Method = async ({ peer, list }, params): Promise<ListPage> => {
  const { query = "", status, unread, _meta: meta, ...page } = parse(WatchParams, params);
  const { sessionIds, cursor, limit } = page;
  const { runtime, options } = peer.host;
  const filters = await peer.filters(meta);
  const filter = { agent: options.agent, filters, searchKey: searchKey(query), status };
  const before = cursor == null ? undefined : placeAt(cursor);
  const reader = readerOf(peer.auth);
  let nextCursor: string | undefined;

  const sessions = await list.page(filters, meta, () =>
    peer.listPage(async () => {
      const rows: ListRow[] = [];
      let characters = 0;
      // One more than is needed tells whether there is a next page.
      const asked = { ...filter, rootIds: sessionIds, before, limit: ROWS_PER_READ + 1 };
      for await (const listing of listingsOf(runtime, asked)) {
        if (unread && !isUnread(listing.activity ?? NO_ACTIVITY, reader)) continue;
        const row = await rowOf(peer, listing, filters, meta);
        if (!row || row.status !== (status ?? row.status)) continue;
        if (rows.length === limit || characters > PAGE_CHARACTERS) return rows;
        rows.push(row);
        characters += row.cwd.length + (row.title?.length ?? 0);
        nextCursor = orderOf(listing);
      }
      nextCursor = undefined;
      return rows;
    }),
  );
  return { sessions, nextCursor };
};

/** All that match, read `limit` at a time. */
async function* listingsOf(runtime: Runtime, query: ListingQuery): AsyncGenerator<Listing> {
  for (let { before } = query; ;) {
    const found = await runtime.listings({ ...query, before });
    yield* found;
    before = found[query.limit - 1];
    if (!before) return;
    // A local store answers at once, so without this pause no socket would be served.
    await nextTask();
  }
}

export const markRead: Method = async ({ peer, exchange }, params) => {
  const { sessionId, revision, _meta: meta } = parse(MarkParams, params);
  await peer.authorize("resume", sessionId, meta);
  exchange.commit();
  await peer.host.runtime.markRead(sessionId, readerOf(peer.auth), revision);
  return {};
};
