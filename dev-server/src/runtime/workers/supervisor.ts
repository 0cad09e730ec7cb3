import { UnavailableError } from "../../journal/store.js";
import { retryDelay } from "../../support/timing.js";
import type { Agents } from "../agents.js";
import { DeadWriters } from "./dead-writers.js";
import { LeaseLostError, RuntimeClosedError } from "../errors.js";
import { Executor } from "./executor.js";
import type { ListingFeed } from "../commits/listing-feed.js";
import { dropUnheardEvents, type EventDelivery } from "../reports/delivery.js";
import type { TurnHost } from "../turn/running-turn.js";
import type { Worker } from "./worker.js";

/** With three, a lease survives one missed renewal even if the next one is late. */
const SWEEPS_PER_LEASE = 3;

type Timer = ReturnType<typeof setTimeout>;

/**
 * Keeps a Runtime alive in its store and sees that no work is left lying. Hints make that quick;
 * the sweep makes it certain, after a crash, a lost hint or the death of another worker.
 */
export class Supervisor {
  readonly #host: TurnHost;
  readonly #agents: Agents;
  readonly #listings: ListingFeed;
  readonly #leaseMs: number;
  readonly #deadWriters: DeadWriters;
  readonly #events: EventDelivery | undefined;
  #executor: Executor;
  #unwatch: (() => void) | undefined;
  #nextSweep: Timer | undefined;
  #leaseEnd: Timer | undefined;
  #sweeping: Promise<void> | undefined;
  #failures = 0;
  #drained: Promise<void> | undefined;
  #stopped = false;

  constructor(
    host: TurnHost,
    agents: Agents,
    listings: ListingFeed,
    leaseMs: number,
    events: EventDelivery | undefined,
  ) {
    this.#events = events;
    this.#listings = listings;
    this.#host = host;
    this.#agents = agents;
    this.#leaseMs = leaseMs;
    this.#deadWriters = new DeadWriters(host);
    this.#executor = new Executor(host, agents);
  }

  get worker(): Worker {
    return this.#executor.worker;
  }

  async start(): Promise<void> {
    const { journal, feeds } = this.#host;
    await journal.store.enlist(this.worker.id, this.#leaseMs);
    if (!this.#events) await dropUnheardEvents(journal.store, journal.now());
    this.#unwatch = journal.store.watch(({ rootId, queued, listed, reported, streamed }) => {
      feeds.refresh(rootId, streamed);
      if (listed) this.#listings.refresh(rootId);
      if (reported) void this.#events?.wake(rootId);
      for (const sessionId of queued) this.#executor.wake({ rootId, sessionId });
    });
    feeds.onTree = (tree) => void this.#deadWriters.check(tree);
    await (this.#sweeping = this.#sweep());
  }

  /** The sweeps go on meanwhile, so that the lease outlasts the tools. */
  drain(): Promise<void> {
    return (this.#drained ??= this.#executor.drain().then(() => this.#events?.drain()));
  }

  async stop(): Promise<void> {
    const { journal, feeds, logger } = this.#host;
    this.#stopped = true;
    feeds.onTree = undefined;
    this.#host.deadlines.stop();
    clearTimeout(this.#nextSweep);
    await this.#sweeping;
    clearTimeout(this.#leaseEnd);
    await this.#events?.stop();
    await this.#executor.stop();
    this.#unwatch?.();
    feeds.reportToAll(new RuntimeClosedError());
    await journal.store.retire(this.worker.id).catch((error: unknown) => {
      logger.warn("This worker could not sign off; its lease will expire instead:", error);
    });
  }

  async #sweep(): Promise<void> {
    const { journal, feeds, logger } = this.#host;
    let wait = this.#leaseMs / SWEEPS_PER_LEASE;
    try {
      await this.#renew();
      await feeds.sweep();
      for (const due of await journal.store.dueSessions(this.worker.id)) this.#executor.wake(due);
      // Not awaited: it can wait for a tree's lock, and the next renewal must not.
      void this.#deadWriters.sweep(this.worker.id);
      void this.#host.deadlines.sweep();
      this.#events?.sweep();
      void this.#removeExpiredUploads();
      await this.#listings.sweep();
      this.#failures = 0;
    } catch (error) {
      if (error instanceof UnavailableError) {
        feeds.reportToAll(error);
        journal.outages.note(error);
      } else if (this.#failures === 0) logger.warn("The store could not be swept:", error);
      wait = Math.min(wait, retryDelay(this.#failures++));
    }
    if (!this.#stopped)
      this.#nextSweep = inBackground(wait, () => (this.#sweeping = this.#sweep()));
  }

  async #removeExpiredUploads(): Promise<void> {
    await this.#host.files.removeExpired().catch((error: unknown) => {
      // The sweep itself reports an outage.
      if (this.#stopped || error instanceof UnavailableError) return;
      this.#host.logger.warn("Expired uploads could not be removed:", error);
    });
  }

  async #renew(): Promise<void> {
    const { store } = this.#host.journal;
    let askedAt = performance.now();
    const renewed = !this.#executor.stopped && (await store.renew(this.worker.id, this.#leaseMs));
    if (!renewed || this.#executor.stopped) {
      await this.#standDown();
      await store.retire(this.worker.id);
      const successor = new Executor(this.#host, this.#agents);
      askedAt = performance.now();
      await store.enlist(successor.worker.id, this.#leaseMs);
      if (this.#drained) await successor.drain();
      this.#executor = successor;
    }
    if (!store.coordinated) return;
    // Cut off from the store, a worker would never hear that another one has taken over its turns.
    clearTimeout(this.#leaseEnd);
    this.#leaseEnd = inBackground(askedAt + this.#leaseMs - performance.now(), () =>
      this.#standDown(),
    );
  }

  /** The lease is over, so this worker's turns and writers are no longer its own. */
  async #standDown(): Promise<void> {
    if (!this.#executor.stopped) {
      this.#host.logger.warn("This worker's lease expired; it carries on as a new one.");
      this.#host.feeds.reportToAll(new LeaseLostError());
    }
    await this.#executor.stop({ type: "turn_interrupted", reason: "process_stopped" });
  }
}

function inBackground(ms: number, task: () => Promise<void>): Timer {
  const timer = setTimeout(() => void task(), ms);
  // Housekeeping alone should not keep a Node process alive. A browser's timer has no such method.
  timer.unref?.();
  return timer;
}
