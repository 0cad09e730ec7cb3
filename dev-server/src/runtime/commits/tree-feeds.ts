import type { LoggedEvent } from "../../journal/events.js";
import {
  UnavailableError,
  type Store,
  type StreamedChange,
  type TreeChange,
  type TreeRecord,
} from "../../journal/store.js";
import type { Logger } from "../../support/logger.js";
import { retryDelay, sleep } from "../../support/timing.js";

export interface TreeListener {
  /** Changes can be merged, never skipped. They are shared between listeners: do not modify them. */
  onChange(change: TreeChange): void;
  /**
   * After an `UnavailableError` changes resume by themselves. Any other error ends the watch,
   * and so does whatever `onChange` throws.
   */
  onError(error: unknown): void;
}

interface Feed {
  listeners: Set<TreeListener>;
  revision: number;
  tree?: TreeRecord;
  reading: boolean;
  stale: boolean;
}

/** Reads each watched tree once per change, however many listen to it. */
export class TreeFeeds {
  /** Hears of each new state of every watched tree. */
  onTree: ((tree: TreeRecord) => void) | undefined;
  readonly #store: Store;
  readonly #logger: Logger;
  readonly #feeds = new Map<string, Feed>();
  /** The events of the change that listeners are being told of, if it came with them. */
  #atHand: LoggedEvent[] = [];

  constructor(store: Store, logger: Logger) {
    this.#store = store;
    this.#logger = logger;
  }

  watch(rootId: string, listener: TreeListener): () => void {
    let feed = this.#feeds.get(rootId);
    if (!feed) {
      feed = { listeners: new Set(), revision: 0, reading: false, stale: false };
      this.#feeds.set(rootId, feed);
      this.refresh(rootId);
    }
    feed.listeners.add(listener);
    return () => this.#remove(rootId, feed, listener);
  }

  /** The watched trees, as last read. */
  trees(): TreeRecord[] {
    return [...this.#feeds.values()].flatMap(({ tree }) => (tree && !tree.deleted ? tree : []));
  }

  /** Reads a tree's news, unless all of that is `streamed`. */
  refresh(rootId: string, streamed?: StreamedChange): void {
    const feed = this.#feeds.get(rootId);
    if (!feed) return;
    if (!feed.reading && streamed?.tree.revision === feed.revision + 1) {
      this.#atHand = streamed.events;
      this.#deliver(rootId, feed, streamed);
      this.#atHand = [];
    } else {
      feed.stale = true;
      if (!feed.reading) void this.#read(rootId, feed);
    }
  }

  /** Saves a read for a listener that keeps up, and so asks for the very events that it is told of. */
  eventsAtHand(sessionId: string, afterSeq: number, limit: number): LoggedEvent[] | undefined {
    const [first] = this.#atHand;
    const starts = first?.sessionId === sessionId && first.seq === afterSeq + 1;
    return starts && this.#atHand.length === limit ? this.#atHand : undefined;
  }

  /** Catches up with commits whose hints were lost, and ends the feeds of trees that went back. */
  async sweep(): Promise<void> {
    if (this.#feeds.size === 0) return;
    const seen = [...this.#feeds].map(([rootId, feed]) => [rootId, feed, feed.revision] as const);
    const stored = await this.#store.revisions([...this.#feeds.keys()]);
    for (const [rootId, feed, seenRevision] of seen) {
      const revision = stored.get(rootId) ?? 0;
      if (revision > feed.revision) this.refresh(rootId);
      if (revision >= seenRevision) continue;
      const lost = new Error(`Session ${rootId} has lost commits; was a backup restored?`);
      this.#report(rootId, feed, lost);
    }
  }

  reportToAll(error: unknown): void {
    for (const [rootId, feed] of this.#feeds) this.#report(rootId, feed, error);
  }

  async #read(rootId: string, feed: Feed): Promise<void> {
    feed.reading = true;
    let failures = 0;
    while (feed.stale && this.#feeds.get(rootId) === feed) {
      feed.stale = false;
      try {
        const change = await this.#store.readTree(rootId, feed.revision);
        failures = 0;
        if (change && change.tree.revision > feed.revision) this.#deliver(rootId, feed, change);
      } catch (error) {
        this.#report(rootId, feed, error);
        feed.stale = true;
        if (error instanceof UnavailableError) await sleep(retryDelay(failures++));
      }
    }
    feed.reading = false;
  }

  /** A listener that throws fails alone. */
  #deliver(rootId: string, feed: Feed, change: TreeChange): void {
    feed.revision = change.tree.revision;
    feed.tree = change.tree;
    this.onTree?.(change.tree);
    for (const listener of feed.listeners) {
      try {
        listener.onChange(change);
      } catch (error) {
        this.#logger.error(`A listener to ${rootId} failed:`, error);
        this.#remove(rootId, feed, listener);
        this.#tell(listener, error);
      }
    }
  }

  #remove(rootId: string, { listeners }: Feed, listener: TreeListener): void {
    if (listeners.delete(listener) && listeners.size === 0) this.#feeds.delete(rootId);
  }

  #tell(listener: TreeListener, error: unknown): void {
    try {
      listener.onError(error);
    } catch (failure) {
      this.#logger.error("A listener's onError failed:", failure);
    }
  }

  #report(rootId: string, feed: Feed, error: unknown): void {
    const listeners = [...feed.listeners];
    if (!(error instanceof UnavailableError) && listeners.length > 0) {
      feed.listeners.clear();
      this.#feeds.delete(rootId);
    }
    for (const listener of listeners) this.#tell(listener, error);
  }
}
