import type pg from "pg";
import { StoreDamagedError, UnavailableError } from "../store.js";

export type Driver = typeof pg;

/** Runs a parameterised statement, or a script of several, and gives the rows of the last. */
export type Query = <Result>(statement: string | Statement) => Promise<Result[]>;

export interface Statement {
  text: string;
  values?: unknown[];
  /** Has each connection plan it only once. */
  name?: string;
  /** In ms, as the driver spells it. */
  query_timeout?: number;
}

const CONNECT_TIMEOUT_MS = 10_000;
/** A connection that the network has swallowed would otherwise be waited on for minutes. */
export const STATEMENT_TIMEOUT_MS = 30_000;

/**
 * The SQLSTATEs that say nothing about the statement: a lost connection (08), a conflict (40),
 * exhausted resources (53), a shutdown or timeout (57, 25P03, 55P03), an I/O error (58),
 * and a primary that has become a standby (25006).
 */
const TRANSIENT = /^(08|40|53|57|58|25P03|55P03|25006)/;
/** Corrupt data, or a corrupt index. */
const DAMAGED = /^XX00[12]/;

export async function loadDriver(): Promise<Driver> {
  try {
    return (await import("pg")).default;
  } catch (cause) {
    throw new Error("A PostgreSQL store needs the pg package: run `npm install pg`", { cause });
  }
}

export function connectionOptions(url: string): pg.ClientConfig {
  return {
    connectionString: url,
    fallback_application_name: "tantra-acp",
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    query_timeout: STATEMENT_TIMEOUT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  };
}

/**
 * A pool of connections. No error of the driver's leaves it, not even as a `cause`:
 * some of them hold the connection, and with it the password.
 */
export class Database {
  readonly #driver: Driver;
  readonly #pool: pg.Pool;

  constructor(driver: Driver, url: string, connections: number) {
    this.#driver = driver;
    this.#pool = new driver.Pool({ ...connectionOptions(url), max: connections, min: 1 });
    // Unheard, these events would end the process. The next statement reports the failure.
    this.#pool.on("error", () => {});
    this.#pool.on("connect", (client) => client.on("error", () => {}));
  }

  query<Result>(statement: string | Statement): Promise<Result[]> {
    return this.session((query) => query<Result>(statement));
  }

  /** Lends one connection. If a statement fails it is closed, which rolls back what is open. */
  async session<T>(work: (query: Query) => Promise<T>): Promise<T> {
    const client = await this.#connect();
    let broken = false;
    const query: Query = async <Result>(statement: string | Statement) => {
      const config = typeof statement === "string" ? { text: statement } : statement;
      try {
        const results = await client.query(config);
        return [results].flat().at(-1)?.rows as Result[];
      } catch (error) {
        broken = true;
        throw this.#translate(error);
      }
    };
    try {
      return await work(query);
    } finally {
      client.release(broken);
    }
  }

  /** `work` begins the transaction, so that it can do more in the same round trip. */
  transaction(work: (query: Query) => Promise<"COMMIT" | "ROLLBACK">): Promise<void> {
    return this.session(async (query) => {
      const verdict = await work(query).catch(async (error: unknown) => {
        // After an outage the connection is about to be closed, and may never answer.
        await query({ text: "ROLLBACK", query_timeout: 1000 }).catch(() => {});
        throw error;
      });
      await query(verdict);
    });
  }

  literal(text: string): string {
    return this.#driver.Client.prototype.escapeLiteral(text);
  }

  async close(): Promise<void> {
    if (!this.#pool.ending) await this.#pool.end();
  }

  async #connect(): Promise<pg.PoolClient> {
    if (this.#pool.ending) throw new Error("The store is closed");
    try {
      return await this.#pool.connect();
    } catch (error) {
      throw unavailable(error);
    }
  }

  #translate(error: unknown): Error {
    if (!(error instanceof this.#driver.DatabaseError) || TRANSIENT.test(error.code ?? ""))
      return unavailable(error);
    const message = `PostgreSQL refused: ${error.message} (${error.code})`;
    return DAMAGED.test(error.code ?? "") ? new StoreDamagedError(message) : new Error(message);
  }
}

function unavailable(error: unknown): UnavailableError {
  // A host with several addresses fails with a code and no message.
  const { message, code } = error as NodeJS.ErrnoException;
  return new UnavailableError(`PostgreSQL is unavailable: ${message || code}`);
}
