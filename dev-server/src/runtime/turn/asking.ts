import type { AskRequest, AskResponse, CallRef, EventOf, Stamps } from "../../journal/events.js";
import { stampsOf } from "../../journal/events.js";
import type { SessionHeader } from "../../journal/header.js";
import { identityOf } from "../../journal/upgrade.js";
import { deriveId, fingerprint } from "../../support/ids.js";
import type { AskOptions } from "../agent.js";
import { AskShape, requireShape } from "./shapes.js";
import { PendingAsks, storable } from "../limits.js";
import { heard } from "../commands/responses.js";
import type { TurnParts } from "./turn-parts.js";

interface StoredAsk {
  askId: string;
  raised: boolean;
  withdrawn: boolean;
  answer?: { seq: number; response: AskResponse };
}

/** The asks of one turn. A durable turn that is run again finds those that it raised before. */
export class TurnAsks {
  readonly #parts: TurnParts;
  readonly #stamps: Stamps;
  /** How often this run has asked each question. */
  readonly #counts = new Map<string, number>();
  readonly #pending = new PendingAsks();

  constructor(parts: TurnParts, stamps: Stamps) {
    this.#parts = parts;
    this.#stamps = stamps;
  }

  async ask(given: AskRequest, options: AskOptions = {}): Promise<AskResponse> {
    this.#parts.signal.throwIfAborted();
    options.signal?.throwIfAborted();
    requireShape(AskShape, given, "An ask");
    const request = storable(given, "An ask");
    return this.#pending.during(request, () => this.#ask(request, options));
  }

  async #ask(request: AskRequest, options: AskOptions): Promise<AskResponse> {
    const { callId, author, signal, key, inOrder } = options;
    const { samples, started, newId, signal: turnSignal } = this.#parts;
    const call = callId === undefined ? undefined : samples.call(callId);
    const asked = { request, call, ...stampsOf({ author }), ...this.#stamps };
    const isNamed = key !== undefined || inOrder || (call && request.kind === "approval");
    const { askId, raised } = !started.durable
      ? { askId: newId(), raised: false }
      : await (isNamed
          ? this.#find(key ?? this.#keyOf(request, call))
          : this.#findUnheard(request, call));

    if (!raised) await this.#raise({ type: "ask_raised", askId, ...asked });
    try {
      await this.#parts.waits.until((session) => !isPending(session, askId), signal);
    } catch (error) {
      // The end of a turn withdraws its asks by itself.
      if (!turnSignal.aborted) await this.#withdraw(askId);
      throw error;
    }
    const { answer } = await this.#stored(askId);
    samples.open.settleAsk(askId, answer?.response);
    if (answer && started.durable && !isNamed) await this.#markHeard(answer.seq);
    turnSignal.throwIfAborted();
    if (!answer) throw new Error(`Ask ${askId} ended without an answer`);
    const { response } = answer;
    return heard(response);
  }

  /** An ask about a call is known by that call, so that a deploy may reword it. */
  #keyOf(request: AskRequest, call: CallRef | undefined): string {
    const question = fingerprint(call ? [call, identityOf(request).kind] : identityOf(request));
    const count = (this.#counts.get(question) ?? 0) + 1;
    this.#counts.set(question, count);
    return `${question} ${count}`;
  }

  /** The ask that a key stands for. One that was withdrawn is asked anew, under another id. */
  async #find(key: string): Promise<StoredAsk> {
    const { session, id } = this.#parts.started;
    for (let attempt = 1; ; attempt++) {
      const askId = deriveId(session.id, "ask", id, attempt, JSON.stringify(key));
      const stored = await this.#stored(askId);
      if (!stored.withdrawn) return stored;
    }
  }

  /** Passes over the times that an earlier run put this question and got its answer. */
  async #findUnheard(request: AskRequest, call: CallRef | undefined): Promise<StoredAsk> {
    const heardSeq = this.#parts.started.session.turn?.durable?.heardSeq ?? 0;
    for (;;) {
      const stored = await this.#find(this.#keyOf(request, call));
      if (!stored.answer || stored.answer.seq > heardSeq) return stored;
    }
  }

  async #markHeard(seq: number): Promise<void> {
    const { recorder, waits, started } = this.#parts;
    // The answer now lives only in the agent's memory, so suspending the turn would lose it.
    waits.stayInMemory();
    await recorder.commit(async (draft, session) => {
      const durable = session.turn?.id === started.id && session.turn.durable;
      if (!durable) return;
      durable.heardSeq = Math.max(durable.heardSeq ?? 0, seq);
      draft.update(session, {});
    });
  }

  async #raise(raised: EventOf<"ask_raised">): Promise<void> {
    const { recorder, samples, waits, started } = this.#parts;
    samples.open.note(raised);
    const session = await recorder.commit(async (draft, header) => {
      const open = header.turn?.id === started.id && !header.turn.cancelled;
      if (open && !isPending(header, raised.askId)) draft.append(header, raised);
      return open ? header : undefined;
    });
    // A turn that is over raises nothing, and waits only for its signal to say so.
    if (session) waits.observe(session);
    else await waits.until(() => false);
  }

  async #stored(askId: string): Promise<StoredAsk> {
    const stored = { askId, raised: false, withdrawn: false };
    for await (const { seq, event } of this.#parts.read(`ask ${askId}`)) {
      if (event.type === "ask_answered")
        return { ...stored, answer: { seq, response: event.response } };
      stored[event.type === "ask_raised" ? "raised" : "withdrawn"] = true;
    }
    return stored;
  }

  #withdraw(askId: string): Promise<void> {
    this.#parts.samples.open.settleAsk(askId);
    return this.#parts.recorder.commit(async (draft, session) => {
      if (!isPending(session, askId)) return;
      const othersPending = session.pendingAsks.length > 1;
      draft.append(session, { type: "ask_withdrawn", askId, othersPending });
    });
  }
}

function isPending(session: SessionHeader, askId: string): boolean {
  return session.pendingAsks.some((ask) => ask.askId === askId);
}
