import type { SessionHeader } from "../header.js";
import { fromKey, toKey } from "../keys.js";
import { firstListing, type Listing, type ListingQuery, type ListingStore } from "../listings.js";
import type { Commit } from "../store.js";
import { STATEMENT_TIMEOUT_MS, type Query } from "./database.js";
import { matchingAny } from "./reads.js";

const ROOTS_AT_A_TIME = 1000;

interface StoredListing {
  active_at: string;
  position: string;
  header: string;
  record: string;
}

export class PostgresListings implements ListingStore {
  readonly #query: Query;

  constructor(query: Query) {
    this.#query = query;
  }

  async query(query: ListingQuery): Promise<Listing[]> {
    const { agent, searchKey, status, rootIds, before, limit } = query;
    const values = [
      agent && toKey(agent),
      searchKey || null,
      status,
      rootIds?.map(toKey),
      before?.activeAt,
      before?.position,
      limit,
    ];
    const rows = await this.#query<StoredListing>({
      text: `SELECT active_at, listings.position, header, record FROM tantra_acp.listings
             JOIN tantra_acp.sessions ON sessions.id = listings.root_id
             JOIN tantra_acp.trees ON trees.root_id = listings.root_id
             WHERE is_root AND ($1::text IS NULL OR agent = $1)
               AND ${matchingAny(query, values)}
               AND ($2::text IS NULL OR strpos(search_key, $2) > 0)
               AND ($3::text IS NULL OR status = $3)
               AND ($4::text[] IS NULL OR listings.root_id = ANY($4))
               AND ($5::text IS NULL OR (active_at, listings.position) < ($5, $6::bigint))
             ORDER BY active_at DESC, listings.position DESC LIMIT $7`,
      values,
    });
    return rows.map((row) => ({
      root: JSON.parse(row.header),
      activity: JSON.parse(row.record).activity,
      activeAt: row.active_at,
      position: Number(row.position),
    }));
  }

  /** A row is stamped a little before its commit makes it visible, so the windows overlap. */
  async changedSince(token: string | undefined): Promise<{ rootIds: string[]; token: string }> {
    const [{ now, changed }] = (await this.#query<{ now: string; changed: string[] }>({
      text: `SELECT now()::text, ARRAY(SELECT root_id FROM tantra_acp.listings
               WHERE changed_at > coalesce($1::timestamptz, now()) - $2 * interval '1 millisecond'
             ) AS changed`,
      values: [token, STATEMENT_TIMEOUT_MS],
    })) as [{ now: string; changed: string[] }];
    return { rootIds: changed.map(fromKey), token: now };
  }
}

/** A deleted root keeps a blank row, by which other workers notice if they miss the hint. */
export async function commitListing(query: Query, { tree, listing }: Commit): Promise<void> {
  const change = tree.deleted ? { status: "idle", activeAt: "", searchKey: "" } : listing;
  if (!change) return;
  await query({
    name: "listing",
    text: `INSERT INTO tantra_acp.listings AS old (root_id, status, active_at, search_key)
           VALUES ($1, $2, coalesce($3, ''), coalesce($4, '')) ON CONFLICT (root_id) DO UPDATE
           SET status = $2, active_at = coalesce($3, old.active_at),
             search_key = coalesce($4, old.search_key), changed_at = clock_timestamp()`,
    values: [toKey(tree.rootId), change.status, change.activeAt, change.searchKey],
  });
}

/** Lists the roots that were stored in format 1. */
export async function addEarlierRoots(query: Query): Promise<void> {
  for (let after = "0"; ;) {
    const rows = await query<Pick<StoredListing, "position" | "header">>({
      text: `SELECT position, header FROM tantra_acp.sessions WHERE is_root AND position > $1
             ORDER BY position LIMIT ${ROOTS_AT_A_TIME}`,
      values: [after],
    });
    if (rows.length === 0) return;
    after = rows.at(-1)!.position;
    const roots = rows.map(({ header }): SessionHeader => JSON.parse(header));
    const listings = roots.map(firstListing);
    await query({
      text: `INSERT INTO tantra_acp.listings (root_id, status, active_at, search_key, changed_at)
             SELECT *, '-infinity' FROM unnest($1::text[], $2::text[], $3::text[], $4::text[])`,
      values: [
        roots.map(({ id }) => toKey(id)),
        listings.map(({ status }) => status),
        listings.map(({ activeAt }) => activeAt),
        listings.map(({ searchKey }) => searchKey),
      ],
    });
  }
}
