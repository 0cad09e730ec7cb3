import { fromKey, toKey } from "../keys.js";
import type { SessionRef } from "../store.js";
import { Database, loadDriver, type Query, type Statement } from "./database.js";

const EXPIRY = "now() + $2 * interval '1 millisecond'";

/** The lease that is assumed until a worker enlists. */
const DEFAULT_LEASE_MS = 15_000;

/**
 * Who is alive, by PostgreSQL's clock. A worker is called dead only once the deletion of its row
 * has been committed. A renewal that races that either locks the row first, and is then seen,
 * or finds no row: nobody ever sees a dead worker alive again.
 */
export class Workers {
  readonly #database: Database;
  #leaseMs = DEFAULT_LEASE_MS;

  /** `database` needs connections of its own: a renewal must never queue behind commits. */
  constructor(database: Database) {
    this.#database = database;
  }

  get leaseMs(): number {
    return this.#leaseMs;
  }

  /** Gives up on a silent connection while there is still time to renew on another. */
  readonly query: Query = (statement) =>
    this.#database.query({
      ...(typeof statement === "string" ? { text: statement } : statement),
      query_timeout: Math.max(2000, this.#leaseMs / 3),
    });

  async enlist(workerId: string, ttlMs: number): Promise<void> {
    this.#leaseMs = ttlMs;
    await this.query({
      text: `INSERT INTO tantra_acp.workers VALUES ($1, ${EXPIRY}) ON CONFLICT DO NOTHING`,
      values: [toKey(workerId), ttlMs],
    });
  }

  async renew(workerId: string, ttlMs: number): Promise<boolean> {
    const renewed = await this.query({
      text: `UPDATE tantra_acp.workers SET expires_at = ${EXPIRY}
             WHERE id = $1 AND expires_at > now() RETURNING id`,
      values: [toKey(workerId), ttlMs],
    });
    if (renewed.length === 0) await this.retire(workerId);
    return renewed.length > 0;
  }

  async retire(workerId: string): Promise<void> {
    await this.query(aboutWorker("DELETE FROM tantra_acp.workers WHERE id = $1", workerId));
  }

  async isAlive(workerId: string): Promise<boolean> {
    await this.query(
      aboutWorker("DELETE FROM tantra_acp.workers WHERE id = $1 AND expires_at <= now()", workerId),
    );
    const rows = await this.query(
      aboutWorker("SELECT FROM tantra_acp.workers WHERE id = $1", workerId),
    );
    return rows.length > 0;
  }

  /** Also deletes the rows of workers whose lease has run out. */
  async dueSessions(workerId: string): Promise<SessionRef[]> {
    await this.query(
      `DELETE FROM tantra_acp.workers WHERE id IN
         (SELECT id FROM tantra_acp.workers WHERE expires_at <= now() FOR UPDATE SKIP LOCKED)`,
    );
    const rows = await this.query<{ root_id: string; id: string }>(
      aboutWorker(
        `SELECT root_id, id FROM tantra_acp.sessions JOIN tantra_acp.trees USING (root_id)
         WHERE busy AND NOT EXISTS
           (SELECT FROM tantra_acp.workers WHERE workers.id = worker_id AND workers.id <> $1)
         ORDER BY position`,
        workerId,
      ),
    );
    return rows.map((row) => ({ rootId: fromKey(row.root_id), sessionId: fromKey(row.id) }));
  }
}

/** Whether a Runtime is using the store at `url`. */
export async function hasLivingWorkers(url: string): Promise<boolean> {
  const database = new Database(await loadDriver(), url, 1);
  const living = await database
    .query("SELECT FROM tantra_acp.workers WHERE expires_at > now()")
    .finally(() => database.close());
  return living.length > 0;
}

function aboutWorker(text: string, workerId: string): Statement {
  return { text, values: [toKey(workerId)] };
}
