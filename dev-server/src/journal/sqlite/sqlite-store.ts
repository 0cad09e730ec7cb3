import type { Statement } from "libsql";
import type { LoggedEvent } from "../events.js";
import type { SessionHeader } from "../header.js";
import { fromKey, toKey } from "../keys.js";
import { LocalStore, type Tables } from "../local-store.js";
import {
  labelsOf,
  type CommandRecord,
  type Commit,
  type RootQuery,
  type SessionRef,
  type TreeRecord,
} from "../store.js";
import { openStoreFile, type StoreFile } from "./file.js";

/**
 * Keeps sessions in one file, which one process at a time can open.
 *
 * @example
 * const store = await SqliteStore.open(".tantra-acp/sessions.db");
 */
export class SqliteStore extends LocalStore {
  static async open(path: string): Promise<SqliteStore> {
    return new SqliteStore(new SqliteTables(await openStoreFile(path)));
  }
}

const POSITION = "(SELECT position FROM sessions WHERE id = ?)";

type Parameter = string | number | null;

class SqliteTables implements Tables {
  readonly #file: StoreFile;
  readonly #statements = new Map<string, Statement>();

  constructor(file: StoreFile) {
    this.#file = file;
  }

  tree(rootId: string): TreeRecord | undefined {
    return this.#one("SELECT record FROM trees WHERE root_id = ?", toKey(rootId));
  }

  header(sessionId: string): SessionHeader | undefined {
    return this.#one("SELECT header FROM sessions WHERE id = ?", toKey(sessionId));
  }

  headers(rootId: string, afterRevision: number): SessionHeader[] {
    return this.#all(
      "SELECT header AS item FROM sessions WHERE root_id = ? AND revision > ? ORDER BY position",
      toKey(rootId),
      afterRevision,
    );
  }

  events(sessionId: string, afterSeq: number, limit: number): LoggedEvent[] {
    const rows = this.#all<[number, number, LoggedEvent["event"]]>(
      `SELECT '[' || seq || ',' || version || ',' || event || ']' AS item FROM events
       WHERE session = ${POSITION} AND seq > ? ORDER BY seq LIMIT ?`,
      toKey(sessionId),
      afterSeq,
      limit,
    );
    return rows.map(([seq, version, event]) => ({ sessionId, seq, version, event }));
  }

  command(rootId: string, commandId: string): CommandRecord | undefined {
    const fingerprint = this.#one<string>(
      "SELECT json_quote(fingerprint) FROM commands WHERE root_id = ? AND command_id = ?",
      toKey(rootId),
      toKey(commandId),
    );
    return fingerprint === undefined ? undefined : { commandId, fingerprint: fromKey(fingerprint) };
  }

  roots({ agent, metadata, beforeId, limit }: RootQuery): SessionHeader[] {
    return this.#all(
      `SELECT header AS item FROM sessions
       WHERE id = root_id AND agent = coalesce(?, agent)
         AND NOT EXISTS (SELECT value FROM json_each(?) EXCEPT SELECT value FROM json_each(labels))
         ${beforeId === undefined ? "" : `AND position < ${POSITION}`}
       ORDER BY position DESC LIMIT ?`,
      agent === undefined ? null : toKey(agent),
      JSON.stringify(labelsOf(metadata)),
      ...(beforeId === undefined ? [] : [toKey(beforeId)]),
      limit,
    );
  }

  busySessions(): SessionRef[] {
    return this.#all<[string, string]>(
      "SELECT json_array(root_id, id) AS item FROM sessions WHERE busy = 1",
    ).map(([root, session]) => ({ rootId: fromKey(root), sessionId: fromKey(session) }));
  }

  write(commit: Commit): void {
    const { database } = this.#file;
    const { tree } = commit;
    const rootKey = toKey(tree.rootId);
    database.exec("BEGIN");
    try {
      this.#run("INSERT OR REPLACE INTO trees VALUES (?, ?)", rootKey, JSON.stringify(tree));
      if (tree.deleted) this.#empty(rootKey);
      else this.#add(rootKey, commit);
      database.exec("COMMIT");
    } catch (error) {
      if (database.inTransaction) database.exec("ROLLBACK");
      throw error;
    }
  }

  #add(rootKey: string, { headers, events, commands }: Commit): void {
    for (const header of headers) {
      this.#run(
        `INSERT INTO sessions (id, root_id, agent, labels, revision, busy, header)
         VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET labels = excluded.labels,
           revision = excluded.revision, busy = excluded.busy, header = excluded.header`,
        toKey(header.id),
        rootKey,
        toKey(header.agent),
        JSON.stringify(labelsOf(header.metadata)),
        header.revision,
        Number(header.status !== "idle"),
        JSON.stringify(header),
      );
    }
    for (const { sessionId, seq, version, event } of events) {
      const sql = `INSERT INTO events VALUES (${POSITION}, ?, ?, ?)`;
      this.#run(sql, toKey(sessionId), seq, version, JSON.stringify(event));
    }
    for (const { commandId, fingerprint } of commands) {
      const sql = "INSERT OR REPLACE INTO commands VALUES (?, ?, ?)";
      this.#run(sql, rootKey, toKey(commandId), toKey(fingerprint));
    }
  }

  #empty(rootKey: string): void {
    const sessions = "SELECT position FROM sessions WHERE root_id = ?";
    this.#run(`DELETE FROM events WHERE session IN (${sessions})`, rootKey);
    this.#run("DELETE FROM sessions WHERE root_id = ?", rootKey);
    this.#run("DELETE FROM commands WHERE root_id = ?", rootKey);
  }

  close(): void {
    this.#file.close();
  }

  #prepared(sql: string): Statement {
    let statement = this.#statements.get(sql);
    if (!statement) this.#statements.set(sql, (statement = this.#file.database.prepare(sql)));
    return statement;
  }

  #run(sql: string, ...parameters: Parameter[]): void {
    this.#prepared(sql).run(parameters);
  }

  /** The JSON value that a query selects, if it finds a row. */
  #one<T>(sql: string, ...parameters: Parameter[]): T | undefined {
    const row = this.#prepared(sql).raw().get(parameters) as [string | null] | undefined;
    return row?.[0] ? JSON.parse(row[0]) : undefined;
  }

  /** The JSON values that a query selects as `item`, fetched as one: each row from libsql is costly. */
  #all<T>(sql: string, ...parameters: Parameter[]): T[] {
    return this.#one(`SELECT '[' || group_concat(item) || ']' FROM (${sql})`, ...parameters) ?? [];
  }
}
