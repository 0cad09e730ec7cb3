import type { AskResponse, EventOf } from "../journal/events.js";
import type { SessionHeader } from "../journal/header.js";
import { deferred, unlessAborted, type Deferred } from "../support/timing.js";
import type { Recorder } from "./recorder.js";
import { heard } from "./responses.js";

interface Waiter {
  askId: string;
  seq: number;
  settled: Deferred<void>;
}

/** The asks that one turn waits on. Answers reach it through the journal, from any worker. */
export class TurnAsks {
  readonly #recorder: Recorder;
  readonly #turnId: string;
  readonly #turnSignal: AbortSignal;
  readonly #waiters = new Set<Waiter>();
  #latest: SessionHeader | undefined;

  constructor(recorder: Recorder, turnId: string, turnSignal: AbortSignal) {
    this.#recorder = recorder;
    this.#turnId = turnId;
    this.#turnSignal = turnSignal;
  }

  async ask(raised: EventOf<"ask_raised">, signal?: AbortSignal): Promise<AskResponse> {
    const { askId } = raised;
    const seq = await this.#recorder.commit(async (draft, session) => {
      const open = session.turn?.id === this.#turnId && !session.turn.cancelled;
      // A turn that is over raises nothing, and waits only for its signal to say so.
      return open ? draft.append(session, raised) : Infinity;
    });
    const waiter = { askId, seq, settled: deferred() };
    this.#waiters.add(waiter);
    if (this.#latest) this.observe(this.#latest);
    try {
      const settled = unlessAborted(waiter.settled.promise, this.#turnSignal);
      await (signal ? unlessAborted(settled, signal) : settled);
    } catch (error) {
      // The end of a turn withdraws its asks by itself.
      if (!this.#turnSignal.aborted) await this.#withdraw(askId);
      throw error;
    } finally {
      this.#waiters.delete(waiter);
    }
    const response = await this.#readAnswer(waiter);
    this.#turnSignal.throwIfAborted();
    if (!response) throw new Error(`Ask ${askId} ended without an answer`);
    return heard(response);
  }

  observe(session: SessionHeader): void {
    this.#latest = session;
    for (const { askId, seq, settled } of this.#waiters) {
      if (session.lastSeq > seq && !isPending(session, askId)) settled.resolve();
    }
  }

  #readAnswer({ askId, seq }: Waiter): Promise<AskResponse | undefined> {
    return this.#recorder.commit(async (draft, session) => {
      for await (const { event } of draft.events(session.id, seq)) {
        if (event.type === "ask_answered" && event.askId === askId) return event.response;
      }
      return undefined;
    });
  }

  #withdraw(askId: string): Promise<void> {
    return this.#recorder.commit(async (draft, session) => {
      if (!isPending(session, askId)) return;
      const othersPending = session.pendingAsks.length > 1;
      draft.append(session, { type: "ask_withdrawn", askId, othersPending });
    });
  }
}

function isPending(session: SessionHeader, askId: string): boolean {
  return session.pendingAsks.some((ask) => ask.askId === askId);
}
