import { UnavailableError, type Store } from "../../journal/store.js";
import type { Logger } from "../../support/logger.js";
import { nextTask, settlesWithin, unlessAborted } from "../../support/timing.js";
import type { EventHandler, RuntimeEvent } from "./types.js";

const HANDLER_DEADLINE_MS = 30_000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5 * 60_000;
const TREES_PER_READ = 500;
/** A backlog is taken up a tree at a time. The next one waits this long for a slow handler. */
const BACKLOG_PACE_MS = 50;
/** A Runtime with no handler drops events this old when it starts: their app has stopped listening. */
const UNHEARD_DAYS = 30;

/** A tree whose events this worker is handing over, or waits to try again. It holds no event. */
interface Round {
  /** An event may have been stored since the queue was last looked at. */
  woken: boolean;
  failures: number;
  done?: Promise<void>;
  retry?: ReturnType<typeof setTimeout>;
}

/**
 * Hands the store's waiting events to `onEvent`: one at a time for each tree, and the trees side
 * by side. An event leaves the store only once it has been heard.
 */
export class EventDelivery {
  readonly #store: Store;
  readonly #handler: EventHandler;
  readonly #logger: Logger;
  readonly #workerId: () => string;
  readonly #rounds = new Map<string, Round>();
  readonly #calls = new Set<AbortController>();
  #sweeping: Promise<void> | undefined;
  #stopped = false;

  constructor(store: Store, handler: EventHandler, logger: Logger, workerId: () => string) {
    if (typeof handler !== "function") throw new TypeError("onEvent must be a function");
    this.#store = store;
    this.#handler = handler;
    this.#logger = logger;
    this.#workerId = workerId;
  }

  /** Resolves when the tree has no event left for this worker, or one has failed. It never rejects. */
  async wake(rootId: string): Promise<void> {
    if (this.#stopped) return;
    const round = this.#rounds.get(rootId) ?? { woken: true, failures: 0 };
    this.#rounds.set(rootId, round);
    round.woken = true;
    return (round.done ??= this.#work(rootId, round));
  }

  /** Finds what a restart, a dead worker or a lost hint has left waiting. */
  sweep(): void {
    this.#sweeping ??= this.#wakeAll()
      .catch((error: unknown) => this.#report("Waiting events could not be read:", error))
      .finally(() => (this.#sweeping = undefined));
  }

  /** Resolves once the handlers that run have returned, so that the next process repeats none. */
  async drain(): Promise<void> {
    for (const { done } of this.#rounds.values()) await done;
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    for (const { retry } of this.#rounds.values()) clearTimeout(retry);
    for (const call of this.#calls) call.abort(new Error("The Runtime is closing"));
    await Promise.all([this.drain(), this.#sweeping]);
  }

  async #wakeAll(): Promise<void> {
    for (let after: string | undefined = ""; after !== undefined && !this.#stopped;) {
      const rootIds: string[] = await this.#store.events.waitingTrees(after, TREES_PER_READ);
      for (const rootId of rootIds) {
        if (!this.#rounds.has(rootId)) await settlesWithin(this.wake(rootId), BACKLOG_PACE_MS);
      }
      after = rootIds[TREES_PER_READ - 1];
    }
  }

  async #work(rootId: string, round: Round): Promise<void> {
    const { events } = this.#store;
    try {
      while (round.woken) {
        // A local store answers at once, so without this pause no socket would be served.
        await nextTask();
        if (this.#stopped) return;
        round.woken = false;
        const event = await events.take(rootId, this.#workerId());
        if (!event || this.#stopped) continue;
        const { id, type, at } = event;
        await this.#call(event as RuntimeEvent);
        await events.remove({ id, type, at, rootId });
        round.failures = 0;
        round.woken = true;
      }
      this.#rounds.delete(rootId);
    } catch (error) {
      this.#retryLater(rootId, round, error);
    }
  }

  async #call(event: RuntimeEvent): Promise<void> {
    const call = new AbortController();
    const { signal } = call;
    const late = (): void => call.abort(new Error(`It took over ${HANDLER_DEADLINE_MS / 1000} s`));
    const deadline = setTimeout(late, HANDLER_DEADLINE_MS);
    this.#calls.add(call);
    try {
      await unlessAborted(Promise.resolve(this.#handler(event, { signal })), signal);
    } finally {
      clearTimeout(deadline);
      this.#calls.delete(call);
    }
  }

  #retryLater(rootId: string, round: Round, error: unknown): void {
    if (this.#stopped) return;
    this.#report(`onEvent has not heard an event of ${rootId}, and will get it again:`, error);
    const longest = error instanceof UnavailableError ? 1000 : LONGEST_RETRY_MS;
    const retry = (): void => {
      round.done = undefined;
      void this.wake(rootId);
    };
    round.retry = setTimeout(retry, Math.min(longest, FIRST_RETRY_MS * 2 ** round.failures++));
    round.retry.unref?.();
  }

  /** The supervisor reports an outage. */
  #report(what: string, error: unknown): void {
    if (!this.#stopped && !(error instanceof UnavailableError)) this.#logger.error(what, error);
  }
}

export function dropUnheardEvents(store: Store, now: Date): Promise<void> {
  const limit = new Date(now.getTime() - UNHEARD_DAYS * 24 * 60 * 60 * 1000);
  return store.events.removeBefore(limit.toISOString());
}
