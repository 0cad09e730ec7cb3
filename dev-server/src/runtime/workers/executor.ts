import type { TurnEnding } from "../../journal/events.js";
import type { SessionRef } from "../../journal/store.js";
import { nextTask } from "../../support/timing.js";
import type { Agents } from "../agents.js";
import { LeaseLostError, SessionNotFoundError } from "../errors.js";
import { startNextTurn } from "./next-turn.js";
import { RunningTurn, SHUT_DOWN, type TurnHost } from "../turn/running-turn.js";
import { Worker } from "./worker.js";

interface Actor {
  rootId: string;
  /** An input may have arrived since the queue was last looked at. */
  woken: boolean;
  turn?: RunningTurn;
  done?: Promise<void>;
}

/** Runs the queues that one worker is responsible for: one turn at a time in each session. */
export class Executor {
  readonly worker: Worker;
  readonly #host: TurnHost;
  readonly #agents: Agents;
  readonly #actors = new Map<string, Actor>();
  #draining = false;

  constructor(host: TurnHost, agents: Agents) {
    this.worker = new Worker(host.journal);
    this.#host = host;
    this.#agents = agents;
  }

  get stopped(): boolean {
    return this.worker.stopped;
  }

  /** Runs what is due in a session. It does nothing if the queue is empty, or another worker has the lease. */
  wake(session: SessionRef): void {
    if (this.stopped) return;
    if (this.#draining) return void this.#handOver(session.rootId);
    const actor = this.#actors.get(session.sessionId) ?? { rootId: session.rootId, woken: true };
    this.#actors.set(session.sessionId, actor);
    actor.woken = true;
    actor.done ??= this.#work(session, actor);
  }

  /** Starts no more turns, and resolves once the running ones have finished their tools and stopped. */
  async drain(): Promise<void> {
    this.#draining = true;
    const drained = [...this.#actors.values()].map(async ({ rootId, turn, done }) => {
      turn?.drain();
      await done;
      await this.#handOver(rootId);
    });
    await Promise.all(drained);
  }

  /** Interrupts the running turns. Durable ones and queued inputs stay, for the next worker. */
  async stop(ending: TurnEnding = SHUT_DOWN): Promise<void> {
    this.worker.stop();
    const actors = [...this.#actors.values()];
    for (const { turn } of actors) turn?.cutOff(ending);
    for (const { done } of actors) await done;
  }

  get #startsTurns(): boolean {
    return !this.stopped && !this.#draining;
  }

  /** Gives up the lease of a tree that runs nothing here, so that it need not wait for other trees' tools. */
  async #handOver(rootId: string): Promise<void> {
    if (this.stopped || [...this.#actors.values()].some((actor) => actor.rootId === rootId)) return;
    await this.#host.journal
      .commit(rootId, async (draft) => {
        if (draft.tree.lease?.workerId === this.worker.id) draft.updateTree({ lease: null });
      })
      // The lease ends with this worker in any case.
      .catch(() => {});
  }

  async #work({ rootId, sessionId }: SessionRef, actor: Actor): Promise<void> {
    try {
      while (actor.woken && this.#startsTurns) {
        actor.woken = false;
        const started = await this.worker.commit(rootId, async (draft) =>
          this.#startsTurns ? startNextTurn(draft, sessionId, this.#agents) : undefined,
        );
        if (!started) continue;
        // Agents that keep answering each other must not starve the sockets.
        if (started.input.origin !== "user") await nextTask();
        this.#agents.engage(started.agent, started.session);
        actor.turn = new RunningTurn(this.#host, this.worker, started);
        if (this.stopped) actor.turn.cutOff(SHUT_DOWN);
        else if (this.#draining) actor.turn.drain();
        await actor.turn.run();
        actor.woken = true;
      }
    } catch (error) {
      const expected = error instanceof LeaseLostError || error instanceof SessionNotFoundError;
      if (!expected) this.#host.logger.error(`Session ${sessionId} cannot run for now:`, error);
    } finally {
      this.#actors.delete(sessionId);
    }
  }
}
