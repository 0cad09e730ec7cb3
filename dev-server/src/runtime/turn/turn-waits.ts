import type { SessionHeader } from "../../journal/header.js";
import { deferred, nextTask, unlessAborted } from "../../support/timing.js";

/** Running a turn again costs a read for each of its waits, and answers to so many come in a row. */
const MANY_WAITS = 10;
const LINGER_MS = 30_000;

/** Something that a turn waits to see in its session's header. */
export type Condition = (session: SessionHeader) => boolean;

interface Wait {
  condition: Condition;
  /** Only a change in the store can end this wait, so the turn need not stay in memory for it. */
  restartable: boolean;
  resolve(session: SessionHeader): void;
  reject(reason: unknown): void;
}

/**
 * Tracks a turn's work and its waits. Answers arrive as changes to the session's header, from any
 * worker. `onIdle` is called when the turn does nothing but wait for those.
 */
export class TurnWaits {
  readonly #signal: AbortSignal;
  readonly #wasWoken: boolean;
  readonly #onIdle: (awaited: Condition[]) => void;
  readonly #waits = new Set<Wait>();
  #latest: SessionHeader | undefined;
  #tasks = 0;
  #changes = 0;
  #staysInMemory = false;
  #lingering: ReturnType<typeof setTimeout> | undefined;

  /** A turn that `wasWoken` by an answer, and has many waits left, lingers for the next one. */
  constructor(signal: AbortSignal, wasWoken: boolean, onIdle: (awaited: Condition[]) => void) {
    this.#signal = signal;
    this.#wasWoken = wasWoken;
    this.#onIdle = onIdle;
    // One listener for all the waits, because Node warns of a leak at the eleventh.
    signal.addEventListener("abort", () => {
      clearTimeout(this.#lingering);
      for (const wait of this.#waits) wait.reject(signal.reason);
    });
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
    this.#signal.throwIfAborted();
    const { promise: met, resolve, reject } = deferred<SessionHeader>();
    const wait = { condition, resolve, reject, restartable: !signal };
    if (this.#latest && condition(this.#latest)) resolve(this.#latest);
    else this.#waits.add(wait);
    void this.#checkIdle();
    return (signal ? unlessAborted(met, signal) : met).finally(() => this.#waits.delete(wait));
  }

  /** From now on the turn is never reported as idle. */
  stayInMemory(): void {
    this.#staysInMemory = true;
  }

  get #idle(): boolean {
    if (this.#staysInMemory) return false;
    if (this.#waits.size === 0 || this.#waits.size !== this.#tasks) return false;
    return [...this.#waits].every(({ restartable }) => restartable);
  }

  /** Looks again one task later, because an agent seems idle for a moment between two of its calls. */
  async #checkIdle(): Promise<void> {
    const change = ++this.#changes;
    clearTimeout(this.#lingering);
    if (!this.#idle || this.#signal.aborted) return;
    if (this.#wasWoken && this.#waits.size > MANY_WAITS)
      await new Promise((resolve) => (this.#lingering = setTimeout(resolve, LINGER_MS)));
    else await nextTask();
    if (change === this.#changes && this.#idle && !this.#signal.aborted)
      this.#onIdle([...this.#waits].map(({ condition }) => condition));
  }
}
