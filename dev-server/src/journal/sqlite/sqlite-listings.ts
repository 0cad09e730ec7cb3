import { narrowingFilters } from "../ask-index.js";
import type { SessionHeader } from "../header.js";
import { toKey } from "../keys.js";
import { firstListing } from "../listings.js";
import type { Listing, ListingChange, ListingQuery, ListingStore } from "../listings.js";
import type { TreeRecord } from "../store.js";
import { matchingAny, RAREST_LABELS } from "./filters.js";
import type { Parameter, Statements } from "./statements.js";

const ROOTS_AT_A_TIME = 256;

type Found = [activeAt: string, position: number, root: SessionHeader, tree: TreeRecord];

const pageOfAll = (page: string): string =>
  `SELECT position FROM listings AS walked CROSS JOIN sessions USING (position) WHERE ${page}`;

/** Takes a page for each filter, and merges them, so that the roots of other users cost nothing. */
const pageByLabel = (page: string): string => `SELECT position FROM (
  SELECT DISTINCT found.active_at, found.position FROM (${RAREST_LABELS}) AS rarest
  CROSS JOIN listings AS found ON found.position IN (
    SELECT position FROM root_labels AS walked
    CROSS JOIN listings USING (position) CROSS JOIN sessions USING (position)
    WHERE walked.label = rarest.label AND ${page})
  ORDER BY found.active_at DESC, found.position DESC LIMIT ?)`;

/** A root's row has the position of its session. */
export class SqliteListings implements ListingStore {
  readonly #sql: Statements;

  constructor(sql: Statements) {
    this.#sql = sql;
  }

  async query(query: ListingQuery): Promise<Listing[]> {
    const { agent, searchKey, status, rootIds, before, limit } = query;
    const conditions = ["TRUE"];
    const values: Parameter[] = [];
    const filters = narrowingFilters(query);
    const matching = filters && matchingAny(filters);
    // The query names only the conditions that apply, so that SQLite picks the index that fits.
    const where = (condition: string, ...parameters: Parameter[]): void => {
      conditions.push(condition);
      values.push(...parameters);
    };
    if (agent !== undefined) where("agent = ?", toKey(agent));
    if (matching) where(...matching);
    if (searchKey) where("instr(search_key, ?) > 0", searchKey);
    if (status) where("status = ?", status);
    if (before) where("(walked.active_at, position) < (?, ?)", before.activeAt, before.position);
    if (rootIds) {
      const named = "SELECT position FROM sessions WHERE id IN (SELECT value FROM json_each(?))";
      where(`position IN (${named})`, JSON.stringify(rootIds.map(toKey)));
    }
    const page = `${conditions.join(" AND ")} ORDER BY walked.active_at DESC, position DESC LIMIT ?`;
    const byLabel = matching && !rootIds;
    const found = this.#sql.all<Found>(
      `SELECT printf('[%s,%d,%s,%s]', json_quote(active_at), position, header, record) AS item
       FROM listings CROSS JOIN sessions USING (position) CROSS JOIN trees USING (root_id)
       WHERE position IN (${byLabel ? pageByLabel(page) : pageOfAll(page)})
       ORDER BY active_at DESC, position DESC`,
      ...(byLabel ? [matching[1], ...values, limit, limit] : [...values, limit]),
    );
    return found.map(([activeAt, position, root, { activity }]) => ({
      root,
      activity,
      activeAt,
      position,
    }));
  }

  write(rootKey: string, { status, activeAt, searchKey }: ListingChange): void {
    this.#sql.run(
      `INSERT OR REPLACE INTO listings
       SELECT position, ?, coalesce(?, active_at, ''), coalesce(?, search_key, '')
       FROM sessions LEFT JOIN listings USING (position) WHERE id = ?`,
      status,
      activeAt ?? null,
      searchKey ?? null,
      rootKey,
    );
  }

  remove(rootKey: string): void {
    this.#sql.run(
      "DELETE FROM listings WHERE position = (SELECT position FROM sessions WHERE id = ?)",
      rootKey,
    );
  }

  /** Lists the roots that were stored in format 1. */
  addEarlierRoots(): void {
    for (let after = 0; ;) {
      const roots = this.#sql.all<[number, SessionHeader]>(
        `SELECT printf('[%d,%s]', position, header) AS item FROM sessions
         WHERE id = root_id AND position > ? ORDER BY position LIMIT ${ROOTS_AT_A_TIME}`,
        after,
      );
      if (roots.length === 0) return;
      for (const [position, root] of roots) {
        this.write(toKey(root.id), firstListing(root));
        after = position;
      }
    }
  }
}
