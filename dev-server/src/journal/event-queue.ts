/** An event for an app's `onEvent`. A store reads no other field of it. */
export interface QueuedEvent {
  id: string;
  type: string;
  rootId: string;
  /** In ISO 8601, as `toISOString` writes it. */
  at: string;
}

/**
 * The events that wait for `onEvent`. A store adds each commit's `reports`, and keeps them when
 * their tree is deleted.
 */
export interface EventQueue {
  /** The trees that have an event, in the order of their ids. */
  waitingTrees(afterRootId: string, limit: number): Promise<string[]>;
  /** A tree's oldest event, unless another living worker has taken it. It stays until it is removed. */
  take(rootId: string, workerId: string): Promise<QueuedEvent | undefined>;
  /** The events of all trees, in the order of their ids. */
  list(afterId: string, limit: number): Promise<QueuedEvent[]>;
  /** Overwrites those that still wait. Each keeps its place. */
  replace(events: QueuedEvent[]): Promise<void>;
  remove(event: QueuedEvent): Promise<void>;
  removeBefore(at: string): Promise<void>;
}
