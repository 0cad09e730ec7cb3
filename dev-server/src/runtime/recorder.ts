import type { JournalEvent } from "../journal/events.js";
import type { SessionHeader } from "../journal/header.js";
import type { SessionRef } from "../journal/store.js";
import { nextTask } from "../support/timing.js";
import { PAGE_SIZE, type Draft } from "./draft.js";
import type { Worker } from "./worker.js";

const READY = Promise.resolve();

interface TurnRef extends SessionRef {
  turnId: string;
}

/** Writes one turn's events in order. What arrives in one task, or during a commit, shares a commit. */
export class Recorder {
  readonly #worker: Worker;
  readonly #turn: TurnRef;
  readonly #onFailure: (error: unknown) => void;
  #buffer: JournalEvent[] = [];
  #draining = false;
  #nextDrain: Promise<unknown> = READY;
  #failure: { error: unknown } | undefined;

  constructor(worker: Worker, turn: TurnRef, onFailure: (error: unknown) => void) {
    this.#worker = worker;
    this.#turn = turn;
    this.#onFailure = onFailure;
  }

  /** Resolves at once, unless a full page is waiting for the store. Never rejects. */
  write(events: JournalEvent[]): Promise<void> {
    if (this.#failure) return READY;
    this.#buffer.push(...events);
    if (!this.#draining) void this.#drain();
    return this.#buffer.length < PAGE_SIZE ? READY : this.#room();
  }

  /** Runs `work` in one commit with what is buffered. If that fails, nothing more is written. */
  async commit<T>(work: (draft: Draft, session: SessionHeader) => Promise<T>): Promise<T> {
    const result = await this.#commit(work);
    // A local store never waits, so an agent that polls in a loop would let nothing else run.
    await nextTask();
    return result;
  }

  async #commit<T>(work: (draft: Draft, session: SessionHeader) => Promise<T>): Promise<T> {
    const events = this.#buffer;
    this.#buffer = [];
    try {
      return await this.#worker.commit(this.#turn.rootId, async (draft) => {
        if (this.#failure) throw this.#failure.error;
        const session = await draft.session(this.#turn.sessionId);
        // What raced the commit that ended the turn is already in its final text.
        const open = session.turn?.id === this.#turn.turnId;
        for (const event of events) if (open || event.late) draft.append(session, event);
        return work(draft, session);
      });
    } catch (error) {
      if (!this.#failure) {
        this.#failure = { error };
        this.#onFailure(error);
      }
      throw error;
    }
  }

  async #drain(): Promise<void> {
    this.#draining = true;
    while (this.#buffer.length > 0 && !this.#failure) {
      // The rest of a burst joins its first event, and an agent that never waits starves no socket.
      await (this.#nextDrain = nextTask());
      if (this.#buffer.length > 0)
        await (this.#nextDrain = this.#commit(async () => {}).catch(() => {}));
    }
    this.#draining = false;
  }

  async #room(): Promise<void> {
    while (this.#draining && this.#buffer.length >= PAGE_SIZE) await this.#nextDrain;
  }
}
