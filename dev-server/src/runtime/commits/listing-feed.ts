import type { Listing, ListingStore } from "../../journal/listings.js";
import { UnavailableError } from "../../journal/store.js";
import type { Logger } from "../../support/logger.js";
import { retryDelay, sleep } from "../../support/timing.js";

const ROOTS_PER_READ = 100;

/** A root that has no listing was deleted. It may hear of one state twice, and must not throw. */
export type ListingListener = (rootId: string, listing: Listing | undefined) => void;

/** Reads each changed listing once, however many listen, and none while nobody does. */
export class ListingFeed {
  readonly #store: ListingStore;
  readonly #logger: Logger;
  readonly #listeners = new Set<ListingListener>();
  readonly #stale = new Set<string>();
  #reading = false;
  #token: string | undefined;

  constructor(store: ListingStore, logger: Logger) {
    this.#store = store;
    this.#logger = logger;
  }

  watch(listener: ListingListener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  refresh(rootId: string): void {
    if (this.#listeners.size === 0) return;
    this.#stale.add(rootId);
    if (!this.#reading) void this.#read();
  }

  /** Catches up with commits whose hints were lost. */
  async sweep(): Promise<void> {
    const changed = this.#listeners.size > 0 && (await this.#store.changedSince?.(this.#token));
    this.#token = changed ? changed.token : undefined;
    for (const rootId of changed ? changed.rootIds : []) this.refresh(rootId);
  }

  async #read(): Promise<void> {
    this.#reading = true;
    for (let failures = 0; this.#stale.size > 0 && this.#listeners.size > 0;) {
      const rootIds = [...this.#stale].slice(0, ROOTS_PER_READ);
      for (const rootId of rootIds) this.#stale.delete(rootId);
      try {
        const found = await this.#store.query({ rootIds, limit: rootIds.length });
        failures = 0;
        for (const rootId of rootIds) {
          const listing = found.find(({ root }) => root.id === rootId);
          for (const listener of this.#listeners) listener(rootId, listing);
        }
      } catch (error) {
        if (error instanceof UnavailableError) {
          for (const rootId of rootIds) this.#stale.add(rootId);
          await sleep(retryDelay(failures++));
        } else this.#logger.error("Changes to the session list could not be read:", error);
      }
    }
    this.#reading = false;
  }
}
