import type { Account } from "../support/budget.js";
import { nextTask } from "../support/timing.js";

const MAX_RUNNING = 64;
/** A local store never waits, so a run of requests would otherwise keep all other clients out. */
const STARTS_PER_TASK = 16;
/** A client that is behind is served this many more requests, so that its Stop gets through. */
const MAX_UNREAD_REPLIES = 4;

/**
 * Starts one connection's requests in the order that they came in, a few at a time. However many
 * a client sends at once, they take bounded memory, and other connections get their turn.
 */
export class RequestSlots {
  readonly #waiting = new Set<() => void>();
  #running = 0;
  #startsSinceYield = 0;
  #yielding = false;
  #unreadReplies = 0;

  constructor(readonly account: Account) {}

  /** Counts a reply as unread until the client has `caughtUp`. */
  async countUnread(caughtUp: Promise<void>): Promise<void> {
    this.#unreadReplies++;
    await caughtUp;
    this.#unreadReplies--;
    this.#startWaiting();
  }

  /** `task` starts synchronously if there is room, and holds its slot until it settles. */
  run<T>(task: () => Promise<T>): Promise<T> {
    return new Promise((resolve) => {
      this.#waiting.add(() => resolve(task().finally(() => this.#release())));
      this.#startWaiting();
    });
  }

  #release(): void {
    this.#running--;
    this.account.add(-1);
    if (this.#running === 0 && this.#waiting.size === 0) this.#startsSinceYield = 0;
    this.#startWaiting();
  }

  #startWaiting(): void {
    for (const start of this.#waiting) {
      if (this.#yielding || this.#running === MAX_RUNNING) return;
      if (this.#unreadReplies >= MAX_UNREAD_REPLIES) return;
      if (this.#startsSinceYield === STARTS_PER_TASK) return void this.#yield();
      // An account without room has requests running, and the end of one starts this loop again.
      if (!this.account.fits(1)) return;
      this.account.add(1);
      this.#waiting.delete(start);
      this.#running++;
      this.#startsSinceYield++;
      start();
    }
  }

  async #yield(): Promise<void> {
    this.#yielding = true;
    await nextTask();
    this.#yielding = false;
    this.#startsSinceYield = 0;
    this.#startWaiting();
  }
}
