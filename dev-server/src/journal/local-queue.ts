import type { EventQueue, QueuedEvent } from "./event-queue.js";

/** How a store within one process keeps the events that wait. */
export interface QueueTable {
  rootIds(afterRootId: string, limit: number): string[];
  oldest(rootId: string): QueuedEvent | undefined;
  list(afterId: string, limit: number): QueuedEvent[];
  replace(events: QueuedEvent[]): void;
  remove(event: QueuedEvent): void;
  removeBefore(at: string): void;
}

/** Who has taken an event needs no storage in one process, as who is alive needs none. */
export class LocalQueue implements EventQueue {
  readonly #table: QueueTable;
  readonly #living: ReadonlySet<string>;
  /** By tree, the worker that has taken its oldest event. */
  readonly #takers = new Map<string, string>();

  constructor(table: QueueTable, living: ReadonlySet<string>) {
    this.#table = table;
    this.#living = living;
  }

  async waitingTrees(afterRootId: string, limit: number): Promise<string[]> {
    return this.#table.rootIds(afterRootId, limit);
  }

  async take(rootId: string, workerId: string): Promise<QueuedEvent | undefined> {
    const taker = this.#takers.get(rootId) ?? workerId;
    if (taker !== workerId && this.#living.has(taker)) return undefined;
    const event = this.#table.oldest(rootId);
    if (event) this.#takers.set(rootId, workerId);
    return event;
  }

  async list(afterId: string, limit: number): Promise<QueuedEvent[]> {
    return this.#table.list(afterId, limit);
  }

  async replace(events: QueuedEvent[]): Promise<void> {
    this.#table.replace(events);
  }

  async remove(event: QueuedEvent): Promise<void> {
    this.#table.remove(event);
    this.#takers.delete(event.rootId);
  }

  async removeBefore(at: string): Promise<void> {
    this.#table.removeBefore(at);
  }
}

export class MemoryQueue implements QueueTable {
  /** By tree and then by id, oldest first, as JSON. */
  readonly #trees = new Map<string, Map<string, string>>();

  add(events: QueuedEvent[]): void {
    for (const event of events) {
      const waiting = this.#trees.get(event.rootId) ?? new Map<string, string>();
      this.#trees.set(event.rootId, waiting.set(event.id, JSON.stringify(event)));
    }
  }

  rootIds(afterRootId: string, limit: number): string[] {
    const later = [...this.#trees.keys()].filter((rootId) => rootId > afterRootId);
    return later.toSorted().slice(0, limit);
  }

  oldest(rootId: string): QueuedEvent | undefined {
    const [json] = this.#trees.get(rootId)?.values() ?? [];
    return json && JSON.parse(json);
  }

  list(afterId: string, limit: number): QueuedEvent[] {
    return [...this.#trees.values()]
      .flatMap((waiting) => [...waiting].filter(([id]) => id > afterId))
      .toSorted(([a], [b]) => (a < b ? -1 : 1))
      .slice(0, limit)
      .map(([, json]) => JSON.parse(json));
  }

  replace(events: QueuedEvent[]): void {
    this.add(events.filter(({ rootId, id }) => this.#trees.get(rootId)?.has(id)));
  }

  remove({ rootId, id }: QueuedEvent): void {
    const waiting = this.#trees.get(rootId);
    if (waiting?.delete(id) && waiting.size === 0) this.#trees.delete(rootId);
  }

  removeBefore(at: string): void {
    for (const rootId of this.#trees.keys())
      for (let event; (event = this.oldest(rootId)) && event.at < at;) this.remove(event);
  }
}
