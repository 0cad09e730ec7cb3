import { batched } from "../../support/batches.js";
import { narrowingFilters } from "../ask-index.js";
import type { LoggedEvent } from "../events.js";
import { isDue, type SessionHeader } from "../header.js";
import { fromKey, toKey } from "../keys.js";
import { LocalStore, type Tables } from "../local-store.js";
import type { OutlineQuery } from "../outline.js";
import {
  labelsOf,
  StoreDamagedError,
  UnavailableError,
  type CommandRecord,
  type Commit,
  type EventRange,
  type RootQuery,
  type SessionRef,
  type TreeRecord,
} from "../store.js";
import { Copies } from "./copies.js";
import { Eraser } from "./eraser.js";
import { IN_RANGE, POSITION, range, removeSessions } from "./event-ids.js";
import { addEvents, eventsOf, readEvents, type Entry } from "./event-rows.js";
import { openStoreFile, type StoreFile } from "./file.js";
import { amongRarest, matchingAny } from "./filters.js";
import { SqliteAsks } from "./sqlite-asks.js";
import { SqliteFiles } from "./sqlite-files.js";
import { SqliteListings } from "./sqlite-listings.js";
import { SqliteQueue } from "./sqlite-queue.js";
import { Statements } from "./statements.js";

/**
 * Keeps sessions in one file, which one process at a time can open.
 *
 * @example
 * const store = await SqliteStore.open(".tantra-acp/sessions.db");
 */
export class SqliteStore extends LocalStore {
  override readonly syncs: boolean = true;

  static async open(path: string): Promise<SqliteStore> {
    return new SqliteStore(new SqliteTables(await openStoreFile(path)));
  }
}

class SqliteTables implements Tables {
  readonly files: SqliteFiles;
  readonly listings: SqliteListings;
  readonly asks: SqliteAsks;
  readonly queue: SqliteQueue;
  readonly #file: StoreFile;
  readonly #sql: Statements;
  readonly #eraser: Eraser;
  readonly #copies: Copies;
  readonly #addTogether = batched((commits: Commit[]) =>
    this.#sql.transaction(() => commits.forEach((commit) => this.#add(commit))),
  );

  constructor(file: StoreFile) {
    this.#file = file;
    this.#sql = new Statements(file.database);
    this.#eraser = new Eraser(this.#sql);
    this.#copies = new Copies(this.#sql, this.#eraser);
    this.files = new SqliteFiles(this.#sql, this.#eraser);
    this.listings = new SqliteListings(this.#sql);
    this.asks = new SqliteAsks(this.#sql);
    this.queue = new SqliteQueue(this.#sql, this.#eraser);
  }

  tree(rootId: string): TreeRecord | undefined {
    return this.#sql.one("SELECT record FROM trees WHERE root_id = ?", toKey(rootId));
  }

  header(sessionId: string): SessionHeader | undefined {
    return this.#sql.one("SELECT header FROM sessions WHERE id = ?", toKey(sessionId));
  }

  headers(rootId: string, afterRevision: number): SessionHeader[] {
    return this.#sql.all(
      "SELECT header AS item FROM sessions WHERE root_id = ? AND revision > ? ORDER BY position",
      toKey(rootId),
      afterRevision,
    );
  }

  events(sessionId: string, ...wanted: EventRange): LoggedEvent[] {
    return readEvents(this.#sql, sessionId, ...wanted);
  }

  outline(sessionId: string, query: OutlineQuery): LoggedEvent[] {
    const { afterSeq, toSeq, limit, maxBytes = Number.MAX_SAFE_INTEGER, topics } = query;
    const key = toKey(sessionId);
    const order = `ORDER BY id ${query.newestFirst ? "DESC" : ""}`;
    const source = topics
      ? "outline_by_topic WHERE topic IN (SELECT value FROM json_each(?))"
      : "outline WHERE topic IS NOT NULL";
    const ids = `SELECT id FROM events INDEXED BY ${source} AND ${IN_RANGE}
      ${query.withoutFollowUps ? "AND NOT follow_up" : ""} ${order} LIMIT ?`;
    const sized = `SELECT id, octet_length(entry) AS size FROM events WHERE id IN (${ids})`;
    const summed = `SELECT id, size, sum(size) OVER (${order}) AS bytes FROM (${sized})`;
    const entries = this.#sql.all<Entry>(
      `SELECT entry AS item FROM events
       WHERE id IN (SELECT id FROM (${summed}) WHERE bytes <= ? OR bytes = size)`,
      ...(topics ? [JSON.stringify(topics.map(toKey))] : []),
      ...range(key, afterSeq, toSeq),
      limit,
      maxBytes,
    );
    entries.sort(([a], [b]) => (query.newestFirst ? b - a : a - b));
    return eventsOf(sessionId, entries);
  }

  command(rootId: string, commandId: string): CommandRecord | undefined {
    const fingerprint = this.#sql.one<string>(
      "SELECT json_quote(fingerprint) FROM commands WHERE root_id = ? AND command_id = ?",
      toKey(rootId),
      toKey(commandId),
    );
    return fingerprint === undefined ? undefined : { commandId, fingerprint: fromKey(fingerprint) };
  }

  roots({ agent, metadata, filters = [{}], beforeId, limit }: RootQuery): SessionHeader[] {
    const narrowing = [filters, [metadata ?? {}]].filter((it) => narrowingFilters({ filters: it }));
    const wanted = [...narrowing.slice(0, 1).map(amongRarest), ...narrowing.map(matchingAny)];
    return this.#sql.all(
      `SELECT header AS item FROM sessions
       WHERE id = root_id AND agent = coalesce(?, agent)
         ${wanted.map(([condition]) => `AND ${condition}`).join(" ")}
         ${beforeId === undefined ? "" : `AND position < ${POSITION}`}
       ORDER BY position DESC LIMIT ?`,
      agent === undefined ? null : toKey(agent),
      ...wanted.map(([, value]) => value),
      ...(beforeId === undefined ? [] : [toKey(beforeId)]),
      limit,
    );
  }

  busySessions(): SessionRef[] {
    return this.#sql
      .all<[string, string]>("SELECT json_array(root_id, id) AS item FROM sessions WHERE busy = 1")
      .map(([root, session]) => ({ rootId: fromKey(root), sessionId: fromKey(session) }));
  }

  write(commit: Commit): Promise<void> | void {
    const { tree, copies = [] } = commit;
    const rootKey = toKey(tree.rootId);
    if (!tree.deleted) {
      const add = (): void => this.#add(commit);
      return copies.length > 0
        ? this.#copies.commit(rootKey, copies, add)
        : this.#sql.transaction(add);
    }
    const remove = (removeContent: () => void): void =>
      this.#eraser.deleting(() => {
        this.#writeTree(rootKey, commit);
        this.listings.remove(rootKey);
        this.asks.remove(rootKey);
        removeContent();
      });
    try {
      remove(() => this.#empty(rootKey));
    } catch (error) {
      if (!(error instanceof StoreDamagedError)) throw error;
      remove(() => this.#abandon(rootKey));
    }
  }

  writeShared(commit: Commit): Promise<void> {
    return this.#addTogether(commit).catch((error: unknown) => {
      if (error instanceof UnavailableError) throw error;
      // One damaged session fails the whole transaction, and must then fail alone.
      return this.write(commit);
    });
  }

  #writeTree(rootKey: string, { tree, reports = [] }: Commit): void {
    this.#sql.run("INSERT OR REPLACE INTO trees VALUES (?, ?)", rootKey, JSON.stringify(tree));
    this.queue.add(reports);
  }

  #add(commit: Commit): void {
    const { tree, headers, commands } = commit;
    const rootKey = toKey(tree.rootId);
    this.#writeTree(rootKey, commit);
    for (const header of headers) {
      this.#sql.run(
        `INSERT INTO sessions (id, root_id, agent, labels, revision, busy, header)
         VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET agent = excluded.agent, labels = excluded.labels,
           revision = excluded.revision, busy = excluded.busy, header = excluded.header`,
        toKey(header.id),
        rootKey,
        toKey(header.agent),
        JSON.stringify(labelsOf(header.metadata)),
        header.revision,
        Number(isDue(header)),
        JSON.stringify(header),
      );
    }
    addEvents(this.#sql, commit);
    for (const { commandId, fingerprint } of commands) {
      const sql = "INSERT OR REPLACE INTO commands VALUES (?, ?, ?)";
      this.#sql.run(sql, rootKey, toKey(commandId), toKey(fingerprint));
    }
    this.files.hold(commit.files ?? []);
    if (commit.listing) this.listings.write(rootKey, commit.listing);
    this.asks.write(rootKey, commit);
  }

  #empty(rootKey: string): void {
    this.files.release(rootKey);
    removeSessions(this.#sql, rootKey);
    this.#sql.run("DELETE FROM commands WHERE root_id = ?", rootKey);
  }

  /**
   * Deletes a tree whose events are on a damaged page, and so cannot be removed. Blank rows keep
   * its positions taken, or a new session would inherit those events.
   */
  #abandon(rootKey: string): void {
    this.files.release(rootKey);
    this.#sql.run(
      `UPDATE sessions SET id = 'damaged ' || position, root_id = '', labels = '[]', busy = 0,
         header = '{}' WHERE root_id = ?`,
      rootKey,
    );
    this.#sql.run("DELETE FROM commands WHERE root_id = ?", rootKey);
  }

  close(): void {
    this.#eraser.stop();
    this.#file.close();
  }
}
