import type { IndexedAsk } from "../../journal/ask-index.js";
import { UnavailableError } from "../../journal/store.js";
import type { Logger } from "../../support/logger.js";
import { expire } from "../commands/answers.js";
import { PAGE_SIZE } from "../commits/draft.js";
import type { Journal } from "../commits/journal.js";
import { unlessGone } from "../errors.js";

/**
 * Ends the asks whose deadline has passed. The deadlines are in the store's index, and any worker
 * may act on any of them. A worker keeps one timer, for the first that comes before its next sweep.
 */
export class Deadlines {
  readonly #journal: Journal;
  readonly #logger: Logger;
  readonly #horizonMs: number;
  #next: { at: string; timer: ReturnType<typeof setTimeout> } | undefined;
  #running: Promise<void> = Promise.resolve();
  #queued: Promise<void> | undefined;
  #stopped = false;

  constructor(journal: Journal, logger: Logger, horizonMs: number) {
    this.#journal = journal;
    this.#logger = logger;
    this.#horizonMs = horizonMs;
  }

  /** Sees that a deadline which is too near for the next sweep is kept on time. */
  expect(at: string): void {
    const ms = Date.parse(at) - this.#journal.now().getTime();
    if (this.#stopped || ms > this.#horizonMs || (this.#next && this.#next.at <= at)) return;
    clearTimeout(this.#next?.timer);
    const timer = setTimeout(
      () => {
        this.#next = undefined;
        void this.sweep();
      },
      Math.max(0, ms),
    );
    timer.unref?.();
    this.#next = { at, timer };
  }

  /** Resolves once those that are due now have ended. It never rejects: the next sweep tries again. */
  sweep(): Promise<void> {
    this.#queued ??= this.#running.then(() => {
      this.#queued = undefined;
      return this.#endDue().catch((error: unknown) => this.#report(error));
    });
    return (this.#running = this.#queued);
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#next?.timer);
  }

  async #endDue(): Promise<void> {
    const { store, now } = this.#journal;
    const expiredBy = new Date(now().getTime() + this.#horizonMs).toISOString();
    for (let after: IndexedAsk | undefined; !this.#stopped;) {
      const page = await store.asks.query({ expiredBy, after, limit: PAGE_SIZE });
      for (const ask of page) {
        if (this.#stopped) return;
        if (ask.expiresAt! <= now().toISOString()) await this.#end(ask);
        else this.expect(ask.expiresAt!);
      }
      after = page[PAGE_SIZE - 1];
      if (!after) return;
    }
  }

  /** A damaged session must not keep the others waiting. */
  async #end({ rootId, sessionId, askId }: IndexedAsk): Promise<void> {
    try {
      await unlessGone(this.#journal.commit(rootId, (draft) => expire(draft, sessionId, askId)));
    } catch (error) {
      if (error instanceof UnavailableError) throw error;
      this.#report(error);
    }
  }

  /** The supervisor's own sweep reports an outage. */
  #report(error: unknown): void {
    if (this.#stopped || error instanceof UnavailableError) return;
    this.#logger.warn("An ask could not be ended at its deadline:", error);
  }
}
