import { z } from "zod";
import { MAX_LIST_ROWS, searchKey, type ListPage, type ListRow } from "#protocol";
import { isUnread, NO_ACTIVITY } from "../../runtime/index.js";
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

/** A page can be short, or empty, and still have a next: `policy` and `view` thin it out. */
export const watchList: Method = async ({ peer, list }, params): Promise<ListPage> => {
  const { query = "", status, unread, _meta: meta, ...page } = parse(WatchParams, params);
  const { sessionIds, cursor, limit } = page;
  const { runtime, options } = peer.host;
  const filters = await peer.filters(meta);
  const filter = { agent: options.agent, filters, searchKey: searchKey(query), status };
  const reader = readerOf(peer.auth);
  let nextCursor = cursor ?? undefined;

  const sessions = await list.page(filters, meta, () =>
    peer.listPage(async () => {
      const rows: ListRow[] = [];
      let characters = 0;
      for (let left = limit; left > 0; left -= ROWS_PER_READ) {
        const count = Math.min(left, ROWS_PER_READ);
        const before = nextCursor === undefined ? undefined : placeAt(nextCursor);
        // One more than is needed tells whether there is a next page.
        const found = await runtime.listings({
          ...filter,
          rootIds: sessionIds,
          before,
          limit: count + 1,
        });
        for (const [index, listing] of found.slice(0, count).entries()) {
          const isWanted = !unread || isUnread(listing.activity ?? NO_ACTIVITY, reader);
          const row = isWanted ? await rowOf(peer, listing, filters, meta) : undefined;
          if (row && row.status === (status ?? row.status)) rows.push(row);
          nextCursor = index + 1 < found.length ? orderOf(listing) : undefined;
          characters += (row?.cwd.length ?? 0) + (row?.title?.length ?? 0);
          if (characters > PAGE_CHARACTERS) return rows;
        }
        if (found.length === 0) nextCursor = undefined;
        if (nextCursor === undefined) break;
      }
      return rows;
    }),
  );
  return { sessions, nextCursor };
};

export const markRead: Method = async ({ peer, exchange }, params) => {
  const { sessionId, revision, _meta: meta } = parse(MarkParams, params);
  await peer.authorize("resume", sessionId, meta);
  exchange.commit();
  await peer.host.runtime.markRead(sessionId, readerOf(peer.auth), revision);
  return {};
};
