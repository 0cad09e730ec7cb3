import type { SessionHeader } from "../../journal/header.js";
import { deferred, nextTask, unlessAborted } from "../../support/timing.js";

/** Something that a turn waits to see in its session's header. */
export type Condition = (session: SessionHeader) => boolean;

interface Wait {
  condition: Condition;
  /** Nothing in memory can end it, so the turn could as well be run again when it is over. */
  restartable: boolean;
  resolve(session: SessionHeader): void;
}

/**
 * What one turn is doing and what it waits for. Answers reach it through its header, from any
 * worker. When all that it does is wait for them, it says so.
 */
export class TurnWaits {
  readonly #signal: AbortSignal;
  readonly #onIdle: (awaited: Condition[]) => void;
  readonly #waits = new Set<Wait>();
  #latest: SessionHeader | undefined;
  #tasks = 0;
  #changes = 0;

  constructor(signal: AbortSignal, onIdle: (awaited: Condition[]) => void) {
    this.#signal = signal;
    this.#onIdle = onIdle;
  }

  observe(session: SessionHeader): void {
    if (session.revision < (this.#latest?.revision ?? 0)) return;
    this.#latest = session;
    for (const wait of this.#waits) {
      if (wait.condition(session) && this.#waits.delete(wait)) wait.resolve(session);
    }
  }

  /** Counts `task` as something that the turn is doing, except while it is in `until`. */
  async track<T>(task: PromiseLike<T>): Promise<T> {
    this.#tasks++;
    try {
      return await task;
    } finally {
      this.#tasks--;
      void this.#checkIdle();
    }
  }

  /** Resolves with the first header that meets `condition`. Rejects when the turn or `signal` aborts. */
  async until(condition: Condition, signal?: AbortSignal): Promise<SessionHeader> {
    const { promise, resolve } = deferred<SessionHeader>();
    const wait = { condition, resolve, restartable: !signal };
    this.#waits.add(wait);
    if (this.#latest) this.observe(this.#latest);
    void this.#checkIdle();
    const met = unlessAborted(promise, this.#signal);
    return (signal ? unlessAborted(met, signal) : met).finally(() => this.#waits.delete(wait));
  }

  get #idle(): boolean {
    if (this.#waits.size === 0 || this.#waits.size !== this.#tasks) return false;
    return [...this.#waits].every(({ restartable }) => restartable);
  }

  /** An agent goes from one call to its next within a task, and is not idle between them. */
  async #checkIdle(): Promise<void> {
    const change = ++this.#changes;
    if (!this.#idle) return;
    await nextTask();
    if (change === this.#changes && this.#idle && !this.#signal.aborted)
      this.#onIdle([...this.#waits].map(({ condition }) => condition));
  }
}
