import { earlierAsks, narrowingFilters, touchesAsks } from "../ask-index.js";
import type { AskIndex, AskIndexQuery, IndexedAsk } from "../ask-index.js";
import type { SessionHeader } from "../header.js";
import { toKey } from "../keys.js";
import { labelsOf, type Commit } from "../store.js";
import type { Parameter, Statements } from "./statements.js";

/** A header can have 1 Mi characters. */
const HEADERS_AT_A_TIME = 100;

/** The roots that have all the labels of one of the filters, which are given as arrays in an array. */
const MATCHING_ROOTS = `
  SELECT root_id FROM json_each(?) AS wanted CROSS JOIN json_each(wanted.value) AS pair
    CROSS JOIN asking_roots ON label = pair.value
  GROUP BY wanted.key, root_id HAVING count(*) = json_array_length(wanted.value)`;

/** `asking_roots` has the labels of only the roots with an ask, so other sessions cost a query nothing. */
export class SqliteAsks implements AskIndex {
  readonly #sql: Statements;

  constructor(sql: Statements) {
    this.#sql = sql;
  }

  async query(query: AskIndexQuery): Promise<IndexedAsk[]> {
    const { agent, rootId, askId, expiredBy, after, limit } = query;
    const filters = narrowingFilters(query);
    const conditions = ["TRUE"];
    const values: Parameter[] = [];
    const where = (condition: string, ...parameters: Parameter[]): void => {
      conditions.push(condition);
      values.push(...parameters);
    };
    if (agent !== undefined)
      where("(SELECT agent FROM sessions WHERE id = asks.root_id) = ?", toKey(agent));
    if (filters) where(`root_id IN (${MATCHING_ROOTS})`, JSON.stringify(filters.map(labelsOf)));
    if (rootId !== undefined) where("root_id = ?", toKey(rootId));
    if (askId !== undefined) where("ask_id = ?", toKey(askId));
    if (expiredBy !== undefined) where("expires_at <= ?", expiredBy);
    if (after) {
      const place = [after.raisedAt, toKey(after.sessionId), after.seq];
      where("(raised_at, session_id, seq) > (?, ?, ?)", ...place);
    }
    // To save a sort, SQLite would walk all the asks by their age, when few of them are due.
    const source = expiredBy === undefined ? "asks" : "asks INDEXED BY expiring_asks";
    return this.#sql.all(
      `SELECT record AS item FROM ${source} WHERE ${conditions.join(" AND ")}
       ORDER BY raised_at, session_id, seq LIMIT ?`,
      ...values,
      limit,
    );
  }

  /** Comes after the commit's headers. */
  write(rootKey: string, commit: Commit): void {
    if (!touchesAsks(commit)) return;
    const { raised = [], endedIds = [] } = commit.asks ?? {};
    for (const askId of endedIds) this.#sql.run("DELETE FROM asks WHERE ask_id = ?", toKey(askId));
    for (const ask of raised) this.#add(ask);
    this.#relabel(rootKey);
  }

  remove(rootKey: string): void {
    this.#sql.run("DELETE FROM asks WHERE root_id = ?", rootKey);
    this.#sql.run("DELETE FROM asking_roots WHERE root_id = ?", rootKey);
  }

  /** Indexes the asks that were stored before format 3. */
  addEarlierAsks(): void {
    for (let after = 0; ;) {
      const sessions = this.#sql.all<[number, SessionHeader]>(
        `SELECT printf('[%d,%s]', position, header) AS item FROM sessions
         WHERE position > ? AND instr(header, '"pendingAsks":[{') AND json_valid(header)
         ORDER BY position LIMIT ${HEADERS_AT_A_TIME}`,
        after,
      );
      if (sessions.length === 0) return;
      for (const [position, header] of sessions) {
        for (const ask of earlierAsks(header)) this.#add(ask);
        this.#relabel(toKey(header.rootId));
        after = position;
      }
    }
  }

  #add(ask: IndexedAsk): void {
    this.#sql.run(
      "INSERT OR REPLACE INTO asks VALUES (?, ?, ?, ?, ?, ?, ?)",
      toKey(ask.askId),
      toKey(ask.rootId),
      toKey(ask.sessionId),
      ask.seq,
      ask.raisedAt,
      ask.expiresAt ?? null,
      JSON.stringify(ask),
    );
  }

  #relabel(rootKey: string): void {
    this.#sql.run("DELETE FROM asking_roots WHERE root_id = ?", rootKey);
    this.#sql.run(
      `INSERT INTO asking_roots SELECT value, sessions.id FROM sessions, json_each(labels)
       WHERE sessions.id = ? AND EXISTS (SELECT 1 FROM asks WHERE root_id = sessions.id)`,
      rootKey,
    );
  }
}
