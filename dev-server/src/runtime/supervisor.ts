import { UnavailableError } from "../journal/store.js";
import type { Agents } from "./agents.js";
import { LeaseLostError, RuntimeClosedError } from "./errors.js";
import { Executor } from "./executor.js";
import type { TurnHost } from "./running-turn.js";
import type { Worker } from "./worker.js";

/** A lease survives one missed renewal, and the lateness of the next. */
const SWEEPS_PER_LEASE = 3;

/**
 * Keeps a Runtime alive in its store and sees that no work is left lying. Hints make that quick;
 * the sweep makes it certain, after a crash, a lost hint or the death of another worker.
 */
export class Supervisor {
  readonly #host: TurnHost;
  readonly #agents: Agents;
  readonly #leaseMs: number;
  #executor: Executor;
  #unwatch: (() => void) | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #sweeping: Promise<void> | undefined;
  #stopped = false;

  constructor(host: TurnHost, agents: Agents, leaseMs: number) {
    this.#host = host;
    this.#agents = agents;
    this.#leaseMs = leaseMs;
    this.#executor = new Executor(host, agents);
  }

  get worker(): Worker {
    return this.#executor.worker;
  }

  async start(): Promise<void> {
    const { journal, feeds } = this.#host;
    await journal.store.enlist(this.worker.id, this.#leaseMs);
    this.#unwatch = journal.store.watch(({ rootId, queued }) => {
      feeds.refresh(rootId);
      for (const sessionId of queued) this.#executor.wake({ rootId, sessionId });
    });
    await (this.#sweeping = this.#sweep());
  }

  async stop(): Promise<void> {
    const { journal, feeds, logger } = this.#host;
    this.#stopped = true;
    clearTimeout(this.#timer);
    await this.#sweeping;
    await this.#executor.stop();
    this.#unwatch?.();
    feeds.reportToAll(new RuntimeClosedError());
    await journal.store.retire(this.worker.id).catch((error: unknown) => {
      logger.warn("This worker could not sign off; its lease will expire instead:", error);
    });
  }

  async #sweep(): Promise<void> {
    const { journal, feeds, logger } = this.#host;
    try {
      if (!(await journal.store.renew(this.worker.id, this.#leaseMs))) await this.#startOver();
      await feeds.sweep();
      for (const due of await journal.store.dueSessions(this.worker.id)) this.#executor.wake(due);
    } catch (error) {
      if (error instanceof UnavailableError) feeds.reportToAll(error);
      logger.warn("The store cannot be swept:", error);
    }
    if (this.#stopped) return;
    this.#timer = setTimeout(() => {
      this.#sweeping = this.#sweep();
    }, this.#leaseMs / SWEEPS_PER_LEASE);
    // Housekeeping alone should not keep a Node process alive. A browser's timer has no such method.
    this.#timer.unref?.();
  }

  /** The store took this worker for dead, so its turns and its writers are no longer its own. */
  async #startOver(): Promise<void> {
    const { journal, feeds, logger } = this.#host;
    logger.warn("This worker's lease expired; it carries on as a new one.");
    await this.#executor.stop();
    feeds.reportToAll(new LeaseLostError());
    const executor = new Executor(this.#host, this.#agents);
    await journal.store.enlist(executor.worker.id, this.#leaseMs);
    this.#executor = executor;
  }
}
