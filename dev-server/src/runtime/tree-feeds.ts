import { UnavailableError, type Store, type TreeChange } from "../journal/store.js";
import { retryDelay, sleep } from "../support/timing.js";

export interface TreeListener {
  /** Changes can be merged, never skipped. They are shared between listeners: do not modify them. */
  onChange(change: TreeChange): void;
  /** After an `UnavailableError` changes resume by themselves. Any other error is the last word. */
  onError(error: unknown): void;
}

interface Feed {
  listeners: Set<TreeListener>;
  revision: number;
  reading: boolean;
  stale: boolean;
}

/** Reads each watched tree once per change, however many listen to it. */
export class TreeFeeds {
  readonly #store: Store;
  readonly #feeds = new Map<string, Feed>();

  constructor(store: Store) {
    this.#store = store;
  }

  watch(rootId: string, listener: TreeListener): () => void {
    let feed = this.#feeds.get(rootId);
    if (!feed) {
      feed = { listeners: new Set(), revision: 0, reading: false, stale: false };
      this.#feeds.set(rootId, feed);
      this.refresh(rootId);
    }
    const { listeners } = feed;
    listeners.add(listener);
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#feeds.delete(rootId);
    };
  }

  refresh(rootId: string): void {
    const feed = this.#feeds.get(rootId);
    if (!feed) return;
    feed.stale = true;
    if (!feed.reading) void this.#read(rootId, feed);
  }

  /** Catches up with commits whose hints were lost. */
  async sweep(): Promise<void> {
    if (this.#feeds.size === 0) return;
    for (const [rootId, revision] of await this.#store.revisions([...this.#feeds.keys()])) {
      if (revision > (this.#feeds.get(rootId)?.revision ?? revision)) this.refresh(rootId);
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
        if (!change || change.tree.revision <= feed.revision) continue;
        feed.revision = change.tree.revision;
        for (const listener of feed.listeners) listener.onChange(change);
      } catch (error) {
        this.#report(rootId, feed, error);
        feed.stale = true;
        if (error instanceof UnavailableError) await sleep(retryDelay(failures++));
      }
    }
    feed.reading = false;
  }

  #report(rootId: string, feed: Feed, error: unknown): void {
    const listeners = [...feed.listeners];
    if (!(error instanceof UnavailableError) && listeners.length > 0) {
      feed.listeners.clear();
      this.#feeds.delete(rootId);
    }
    for (const listener of listeners) listener.onError(error);
  }
}
