import type { Database, Statement } from "libsql";

export type Parameter = string | number | Uint8Array | null;

/** Runs SQL on one database, and prepares each statement only once. */
export class Statements {
  readonly #database: Database;
  readonly #prepared = new Map<string, Statement>();

  constructor(database: Database) {
    this.#database = database;
  }

  /** Returns how many rows it changed. */
  run(sql: string, ...parameters: Parameter[]): number {
    return this.#statement(sql).run(parameters).changes;
  }

  /** The first column of the first row that a query selects. */
  value(sql: string, ...parameters: Parameter[]): unknown {
    return (this.#statement(sql).raw().get(parameters) as unknown[] | undefined)?.[0];
  }

  /** The JSON value that a query selects, if it finds a row. */
  one<T>(sql: string, ...parameters: Parameter[]): T | undefined {
    const json = this.value(sql, ...parameters) as string | null | undefined;
    return json ? JSON.parse(json) : undefined;
  }

  /** The JSON values that a query selects as `item`, fetched as one: each row from libsql is costly. */
  all<T>(sql: string, ...parameters: Parameter[]): T[] {
    return this.one(`SELECT '[' || group_concat(item) || ']' FROM (${sql})`, ...parameters) ?? [];
  }

  transaction(work: () => void): void {
    this.#database.exec("BEGIN");
    try {
      work();
      this.#database.exec("COMMIT");
    } catch (error) {
      if (this.#database.inTransaction) this.#database.exec("ROLLBACK");
      throw error;
    }
  }

  #statement(sql: string): Statement {
    // libsql would go on running a closed database's statements.
    if (!this.#database.open) throw new Error("The store is closed");
    let statement = this.#prepared.get(sql);
    if (!statement) this.#prepared.set(sql, (statement = this.#database.prepare(sql)));
    return statement;
  }
}
