import type { Database, Statement } from "libsql";
import { messageOf } from "../../support/logger.js";
import { StoreDamagedError, UnavailableError } from "../store.js";

export type Parameter = string | number | Uint8Array | null;

/** Runs SQL on one database, and prepares each statement only once. It throws what a `Store` may. */
export class Statements {
  readonly #database: Database;
  readonly #prepared = new Map<string, Statement>();

  constructor(database: Database) {
    this.#database = database;
  }

  /** Returns how many rows it changed. */
  run(sql: string, ...parameters: Parameter[]): number {
    return this.#using(sql, (statement) => statement.run(parameters).changes);
  }

  /** The first column of the first row that a query selects. */
  value(sql: string, ...parameters: Parameter[]): unknown {
    return this.#using(sql, (statement) => (statement.raw().get(parameters) as unknown[])?.[0]);
  }

  /** The JSON value that a query selects, if it finds a row. */
  one<T>(sql: string, ...parameters: Parameter[]): T | undefined {
    const json = this.value(sql, ...parameters) as string | null | undefined;
    try {
      return json ? JSON.parse(json) : undefined;
    } catch (error) {
      throw storeErrorOf(error);
    }
  }

  /** The JSON values that a query selects as `item`, fetched as one: each row from libsql is costly. */
  all<T>(sql: string, ...parameters: Parameter[]): T[] {
    return this.one(`SELECT '[' || group_concat(item) || ']' FROM (${sql})`, ...parameters) ?? [];
  }

  transaction(work: () => void): void {
    this.#requireOpen();
    this.#database.exec("BEGIN");
    try {
      work();
      this.#database.exec("COMMIT");
    } catch (error) {
      if (this.#database.inTransaction) this.#database.exec("ROLLBACK");
      throw storeErrorOf(error);
    }
  }

  /** libsql would go on running a closed database's statements. */
  #requireOpen(): void {
    if (!this.#database.open) throw new Error("The store is closed");
  }

  #using<T>(sql: string, run: (statement: Statement) => T): T {
    this.#requireOpen();
    try {
      let statement = this.#prepared.get(sql);
      if (!statement) this.#prepared.set(sql, (statement = this.#database.prepare(sql)));
      return run(statement);
    } catch (error) {
      // libsql does not reset a statement that has failed, so it would fail for every session.
      this.#prepared.delete(sql);
      throw storeErrorOf(error);
    }
  }
}

/** A full disk, a quota, a failing mount or a lack of memory: each can pass without our doing. */
const TRANSIENT = /^SQLITE_(FULL|IOERR|NOMEM|CANTOPEN|READONLY(?!_DBMOVED))/;
const DAMAGED = /^SQLITE_(CORRUPT|NOTADB)/;

/** An error of SQLite's, or from parsing what it returned, as the `Store` interface has it. */
export function storeErrorOf(cause: unknown): unknown {
  const { code = "" } = Object(cause) as { code?: string };
  const detail = `${messageOf(cause)} (${code})`;
  if (TRANSIENT.test(code))
    return new UnavailableError(`SQLite cannot use its file; is the disk full? ${detail}`);
  if (DAMAGED.test(code)) return new StoreDamagedError(`The SQLite file is damaged: ${detail}`);
  // The parser's own message would quote the session's text.
  if (cause instanceof SyntaxError)
    return new StoreDamagedError("The SQLite file is damaged: a record cannot be read");
  return cause;
}
