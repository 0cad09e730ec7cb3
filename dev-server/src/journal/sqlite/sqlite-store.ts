import type { Statement } from "libsql";
import type { LoggedEvent } from "../events.js";
import type { SessionHeader } from "../header.js";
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
    return this.#one("SELECT record FROM trees WHERE root_id = ?", rootId);
  }

  header(sessionId: string): SessionHeader | undefined {
    return this.#one("SELECT header FROM sessions WHERE id = ?", sessionId);
  }

  headers(rootId: string, afterRevision: number): SessionHeader[] {
    return this.#all(
      "SELECT header AS item FROM sessions WHERE root_id = ? AND revision > ? ORDER BY position",
      rootId,
      afterRevision,
    );
  }

  events(sessionId: string, afterSeq: number, limit: number): LoggedEvent[] {
    const rows = this.#all<[number, number, LoggedEvent["event"]]>(
      `SELECT '[' || seq || ',' || version || ',' || event || ']' AS item FROM events
       WHERE session = ${POSITION} AND seq > ? ORDER BY seq LIMIT ?`,
      sessionId,
      afterSeq,
      limit,
    );
    return rows.map(([seq, version, event]) => ({ sessionId, seq, version, event }));
  }

  command(rootId: string, commandId: string): CommandRecord | undefined {
    return this.#one(
      `SELECT json_object('commandId', command_id, 'fingerprint', fingerprint) FROM commands
       WHERE root_id = ? AND command_id = ?`,
      rootId,
      commandId,
    );
  }

  roots({ agent, metadata, beforeId, limit }: RootQuery): SessionHeader[] {
    return this.#all(
      `SELECT header AS item FROM sessions
       WHERE id = root_id AND agent = coalesce(?, agent)
         AND NOT EXISTS (SELECT value FROM json_each(?) EXCEPT SELECT value FROM json_each(labels))
         ${beforeId === undefined ? "" : `AND position < ${POSITION}`}
       ORDER BY position DESC LIMIT ?`,
      agent === undefined ? null : JSON.stringify(agent),
      JSON.stringify(labelsOf(metadata)),
      ...(beforeId === undefined ? [] : [beforeId]),
      limit,
    );
  }

  busySessions(): SessionRef[] {
    return this.#all(
      "SELECT json_object('rootId', root_id, 'sessionId', id) AS item FROM sessions WHERE busy = 1",
    );
  }

  write(commit: Commit): void {
    const { database } = this.#file;
    const { tree } = commit;
    database.exec("BEGIN");
    try {
      this.#run("INSERT OR REPLACE INTO trees VALUES (?, ?)", tree.rootId, JSON.stringify(tree));
      if (tree.deleted) this.#empty(tree.rootId);
      else this.#add(commit);
      database.exec("COMMIT");
    } catch (error) {
      if (database.inTransaction) database.exec("ROLLBACK");
      throw error;
    }
  }

  #add({ tree: { rootId }, headers, events, commands }: Commit): void {
    for (const header of headers) {
      this.#run(
        `INSERT INTO sessions (id, root_id, agent, labels, revision, busy, header)
         VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET labels = excluded.labels,
           revision = excluded.revision, busy = excluded.busy, header = excluded.header`,
        header.id,
        rootId,
        JSON.stringify(header.agent),
        JSON.stringify(labelsOf(header.metadata)),
        header.revision,
        Number(header.status !== "idle"),
        JSON.stringify(header),
      );
    }
    for (const { sessionId, seq, version, event } of events) {
      const sql = `INSERT INTO events VALUES (${POSITION}, ?, ?, ?)`;
      this.#run(sql, sessionId, seq, version, JSON.stringify(event));
    }
    for (const { commandId, fingerprint } of commands) {
      this.#run("INSERT OR REPLACE INTO commands VALUES (?, ?, ?)", rootId, commandId, fingerprint);
    }
  }

  #empty(rootId: string): void {
    const sessions = "SELECT position FROM sessions WHERE root_id = ?";
    this.#run(`DELETE FROM events WHERE session IN (${sessions})`, rootId);
    this.#run("DELETE FROM sessions WHERE root_id = ?", rootId);
    this.#run("DELETE FROM commands WHERE root_id = ?", rootId);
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
