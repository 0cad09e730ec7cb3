import type { QueuedEvent } from "../event-queue.js";
import { fromKey, toKey } from "../keys.js";
import type { QueueTable } from "../local-queue.js";
import type { Eraser } from "./eraser.js";
import type { Statements } from "./statements.js";

export class SqliteQueue implements QueueTable {
  readonly #sql: Statements;
  readonly #eraser: Eraser;

  constructor(sql: Statements, eraser: Eraser) {
    this.#sql = sql;
    this.#eraser = eraser;
  }

  /** Within a commit's transaction. */
  add(events: QueuedEvent[]): void {
    for (const event of events) {
      const insert = "INSERT INTO waiting_events (id, root_id, at, record) VALUES (?, ?, ?, ?)";
      this.#sql.run(insert, event.id, toKey(event.rootId), event.at, JSON.stringify(event));
    }
  }

  rootIds(afterRootId: string, limit: number): string[] {
    const select = `SELECT json_quote(root_id) AS item FROM waiting_events WHERE root_id > ?
      GROUP BY root_id ORDER BY root_id LIMIT ?`;
    return this.#sql.all<string>(select, toKey(afterRootId), limit).map(fromKey);
  }

  oldest(rootId: string): QueuedEvent | undefined {
    const select = "SELECT record FROM waiting_events WHERE root_id = ? ORDER BY position LIMIT 1";
    return this.#sql.one(select, toKey(rootId));
  }

  list(afterId: string, limit: number): QueuedEvent[] {
    const select = "SELECT record AS item FROM waiting_events WHERE id > ? ORDER BY id LIMIT ?";
    return this.#sql.all(select, afterId, limit);
  }

  replace(events: QueuedEvent[]): void {
    const update = "UPDATE waiting_events SET record = ? WHERE id = ?";
    this.#eraser.deleting(() => {
      for (const event of events) this.#sql.run(update, JSON.stringify(event), event.id);
    });
  }

  remove({ id, type }: QueuedEvent): void {
    this.#eraser.deleting(() => {
      this.#sql.run("DELETE FROM waiting_events WHERE id = ?", id);
      // The tree's earlier events may have outlasted the pass that followed its deletion.
      return type === "session_deleted";
    });
  }

  removeBefore(at: string): void {
    this.#eraser.deleting(() => this.#sql.run("DELETE FROM waiting_events WHERE at < ?", at) > 0);
  }
}
