import { narrowingFilters } from "../ask-index.js";
import type { SessionHeader } from "../header.js";
import { toKey } from "../keys.js";
import { firstListing } from "../listings.js";
import type { Listing, ListingChange, ListingQuery, ListingStore } from "../listings.js";
import type { TreeRecord } from "../store.js";
import { matchingAny } from "./filters.js";
import type { Parameter, Statements } from "./statements.js";

const ROOTS_AT_A_TIME = 256;

type Found = [activeAt: string, position: number, root: SessionHeader, tree: TreeRecord];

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
    // The query names only the conditions that apply, so that SQLite picks the index that fits.
    const where = (condition: string, ...parameters: Parameter[]): void => {
      conditions.push(condition);
      values.push(...parameters);
    };
    if (agent !== undefined) where("agent = ?", toKey(agent));
    if (filters) where(...matchingAny(filters));
    if (searchKey) where("instr(search_key, ?) > 0", searchKey);
    if (status) where("status = ?", status);
    if (before) where("(active_at, listings.position) < (?, ?)", before.activeAt, before.position);
    if (rootIds) {
      const named = "SELECT position FROM sessions WHERE id IN (SELECT value FROM json_each(?))";
      where(`listings.position IN (${named})`, JSON.stringify(rootIds.map(toKey)));
    }
    const found = this.#sql.all<Found>(
      `SELECT printf('[%s,%d,%s,%s]', json_quote(active_at), position, header, record) AS item
       FROM listings CROSS JOIN sessions USING (position) CROSS JOIN trees USING (root_id)
       WHERE ${conditions.join(" AND ")} ORDER BY active_at DESC, listings.position DESC LIMIT ?`,
      ...values,
      limit,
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
