import type { EventQueue, QueuedEvent } from "../event-queue.js";
import { fromKey, toKey } from "../keys.js";
import type { Commit } from "../store.js";
import type { Query } from "./database.js";

/** No worker but $1 has taken the row, or that worker has been found dead. */
const IS_FREE = "worker_id <> ALL(ARRAY(SELECT id FROM tantra_acp.workers WHERE id <> $1))";

export class PostgresQueue implements EventQueue {
  readonly #query: Query;

  constructor(query: Query) {
    this.#query = query;
  }

  async waitingTrees(afterRootId: string, limit: number): Promise<string[]> {
    const rows = await this.#query<{ root_id: string }>({
      text: `SELECT DISTINCT root_id FROM tantra_acp.waiting_events WHERE root_id > $1
             ORDER BY root_id LIMIT $2`,
      values: [toKey(afterRootId), limit],
    });
    return rows.map((row) => fromKey(row.root_id));
  }

  async take(rootId: string, workerId: string): Promise<QueuedEvent | undefined> {
    const [row] = await this.#query<{ record: string }>({
      text: `UPDATE tantra_acp.waiting_events SET worker_id = $1
             WHERE root_id = $2 AND ${IS_FREE}
               AND position = (SELECT min(position) FROM tantra_acp.waiting_events WHERE root_id = $2)
             RETURNING record`,
      values: [toKey(workerId), toKey(rootId)],
    });
    return row && JSON.parse(row.record);
  }

  async list(afterId: string, limit: number): Promise<QueuedEvent[]> {
    const rows = await this.#query<{ record: string }>({
      text: "SELECT record FROM tantra_acp.waiting_events WHERE id > $1 ORDER BY id LIMIT $2",
      values: [afterId, limit],
    });
    return rows.map(({ record }) => JSON.parse(record));
  }

  async replace(events: QueuedEvent[]): Promise<void> {
    await this.#query({
      text: `UPDATE tantra_acp.waiting_events AS waiting SET record = given.record
             FROM unnest($1::text[], $2::text[]) AS given (id, record) WHERE waiting.id = given.id`,
      values: [events.map(({ id }) => id), events.map((event) => JSON.stringify(event))],
    });
  }

  async remove({ id }: QueuedEvent): Promise<void> {
    await this.#query({
      text: "DELETE FROM tantra_acp.waiting_events WHERE id = $1",
      values: [id],
    });
  }

  async removeBefore(at: string): Promise<void> {
    await this.#query({
      text: "DELETE FROM tantra_acp.waiting_events WHERE at < $1",
      values: [at],
    });
  }
}

/** The tree is locked, so its positions are in the order of its commits. */
export async function commitReports(query: Query, { tree, reports = [] }: Commit): Promise<void> {
  if (reports.length === 0) return;
  await query({
    text: `INSERT INTO tantra_acp.waiting_events (root_id, id, at, record)
           SELECT $1, id, at, record FROM unnest($2::text[], $3::text[], $4::text[])
             WITH ORDINALITY AS given (id, at, record, place) ORDER BY place`,
    values: [
      toKey(tree.rootId),
      reports.map(({ id }) => id),
      reports.map(({ at }) => at),
      reports.map((event) => JSON.stringify(event)),
    ],
  });
}
