import type { AskRequest, AskResponse, CallRef, EventOf, Stamps } from "../../journal/events.js";
import { stampsOf } from "../../journal/events.js";
import type { SessionHeader } from "../../journal/header.js";
import { identityOf } from "../../journal/upgrade.js";
import { deriveId, fingerprint } from "../../support/ids.js";
import type { AskOptions } from "../agent.js";
import { AskShape, requireShape } from "./shapes.js";
import { AskBudget, storable } from "../limits.js";
import type { Allowances } from "../allowances.js";
import { appendAnswer } from "../commands/answers.js";
import type { Deadlines } from "../workers/deadlines.js";
import { heard } from "../commands/responses.js";
import { holdsUpSteer, steeredAway } from "./steering.js";
import type { TurnParts } from "./turn-parts.js";

/** An agent that asks until it gets a yes, and never takes the prompt, must come to rest. */
const MAX_STEERED_AWAY = 100;

/** A longer wait is a mistake, such as a point in time given for a duration. */
const MAX_EXPIRY_MS = 10 * 365 * 24 * 60 * 60 * 1000;
/** An allowance keeps its tool's name in a header. */
const MAX_REMEMBERED_NAME = 256;
const TOOL_CHANGED = "The tool has changed since this was approved.";

interface AskHost {
  allowances: Allowances;
  deadlines: Deadlines;
}

interface StoredAsk {
  askId: string;
  raised: boolean;
  withdrawn?: boolean;
  reading?: string;
  /** It takes the place of an approval that was given for another reading. */
  again?: boolean;
  answer?: { seq: number; response: AskResponse };
}

/** The asks of one turn. A durable turn that is run again finds those that it raised before. */
export class TurnAsks {
  readonly #parts: TurnParts;
  readonly #stamps: Stamps;
  readonly #host: AskHost;
  /** How often this run has asked each question. */
  readonly #counts = new Map<string, number>();
  readonly #pending = new AskBudget();
  /** The asks that were pending when this run began, and that it has yet to look for. */
  readonly #leftPending: Set<string>;
  #steeredAway = 0;

  constructor(parts: TurnParts, stamps: Stamps, host: AskHost) {
    this.#host = host;
    this.#parts = parts;
    this.#stamps = stamps;
    this.#leftPending = new Set(parts.started.session.pendingAsks.map(({ askId }) => askId));
  }

  async ask(given: AskRequest, options: AskOptions = {}): Promise<AskResponse> {
    this.#parts.signal.throwIfAborted();
    options.signal?.throwIfAborted();
    requireShape(AskShape, given, "An ask");
    const { expiresInMs: ms = 0 } = options;
    if (typeof ms !== "number" || !(ms >= 0 && ms <= MAX_EXPIRY_MS))
      throw new TypeError(`expiresInMs must be a number from 0 to ten years, not ${String(ms)}`);
    const request = storable(given, "An ask");
    return this.#pending.during(request, () => this.#ask(request, options));
  }

  async #ask(request: AskRequest, options: AskOptions): Promise<AskResponse> {
    const { callId, signal, key, inOrder, reading } = options;
    const { samples, started, newId, signal: turnSignal } = this.#parts;
    const call = callId === undefined ? undefined : samples.call(callId);
    const isNamed = key !== undefined || inOrder || (call && request.kind === "approval");
    const name = started.durable && isNamed ? (key ?? this.#keyOf(request, call)) : undefined;
    const find = (): Promise<StoredAsk> =>
      name === undefined ? this.#findUnheard(request, call) : this.#find(name, reading);

    for (;;) {
      // With nothing to look up, the ask is stored before whatever the agent does next.
      const found = started.durable ? await find() : { askId: newId(), raised: false };
      const { askId } = found;
      if (!found.raised) await this.#raise(this.#eventFor(found, request, call, options), options);
      try {
        await this.#parts.waits.until((session) => !isPending(session, askId), signal);
      } catch (error) {
        // The end of a turn withdraws its asks by itself.
        if (!turnSignal.aborted) await this.#withdraw(askId);
        throw error;
      }
      const stored = await this.#stored(askId);
      const { answer } = stored;
      samples.open.settleAsk(askId, answer?.response);
      if (answer && started.durable && !isNamed) await this.#markHeard(answer.seq);
      turnSignal.throwIfAborted();
      if (!answer) throw new Error(`Ask ${askId} ended without an answer`);
      const { response } = answer;
      if (response.kind === "approval" && response.remember)
        await this.#host.allowances.announce(started.session.rootId);
      // It was raised before a deploy, and has been allowed while this run waited for it.
      if (name === undefined || !isOutdated(stored, reading)) return heard(response);
    }
  }

  #eventFor(
    { askId, again }: StoredAsk,
    asked: AskRequest,
    call: CallRef | undefined,
    { author, reading }: AskOptions,
  ): EventOf<"ask_raised"> {
    const { samples, started } = this.#parts;
    const stamps = { ...stampsOf({ author }), ...this.#stamps };
    const event = { type: "ask_raised", askId, request: asked, call, ...stamps } as const;
    if (asked.kind !== "approval") return event;
    const { remember, ...request } = asked;
    if (again) request.title = `${TOOL_CHANGED} ${request.title}`;
    const tool = call && samples.open.nameOf(call);
    const allowsOnce =
      !request.options?.length || request.options.some(({ kind }) => kind === "allow_once");
    // An "Always allow" may have been given for the tool as it was, so it cannot answer a second asking.
    if (!remember || again || !tool || tool.length > MAX_REMEMBERED_NAME || !allowsOnce)
      return { ...event, request, reading };
    const agent = [started.session.agent, author].filter(Boolean).join("/");
    const covers = { tool, agent, user: started.input.submittedBy };
    return { ...event, request: { ...request, remember }, reading, covers };
  }

  /** An ask about a call is known by that call, so that a deploy may reword it. */
  #keyOf(request: AskRequest, call: CallRef | undefined): string {
    const question = fingerprint(call ? [call, identityOf(request).kind] : identityOf(request));
    const count = (this.#counts.get(question) ?? 0) + 1;
    this.#counts.set(question, count);
    return `${question} ${count}`;
  }

  /**
   * The ask that a key stands for. One that was withdrawn, or allowed for another reading, is asked
   * anew under another id. From then on only the new one counts, also if the deploy is rolled back.
   */
  async #find(key: string, reading?: string): Promise<StoredAsk> {
    const { session, id } = this.#parts.started;
    const read = async (attempt: number): Promise<StoredAsk> => {
      const askId = deriveId(session.id, "ask", id, attempt, JSON.stringify(key));
      return this.#leftPending.delete(askId) ? { askId, raised: true } : this.#stored(askId);
    };
    for (let attempt = 1, again = false; ; attempt++) {
      const stored = await read(attempt);
      if (stored.withdrawn) continue;
      const wasAskedAgain = stored.answer !== undefined && (await read(attempt + 1)).raised;
      if (!wasAskedAgain && !isOutdated(stored, reading)) return { ...stored, again };
      again = true;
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

  async #raise(raised: EventOf<"ask_raised">, options: AskOptions): Promise<void> {
    const { expiresInMs, unsteerable } = options;
    const { recorder, samples, waits, started } = this.#parts;
    samples.open.note(raised);
    // `policy` is shown the call as it is stored.
    if (raised.covers) await recorder.commit(async () => {});
    // In the same commit as its ask, so that no dialog and no inbox ever shows it.
    const remembered =
      raised.covers && (await this.#host.allowances.responseTo(started.session, raised));
    let expiresAt: string | undefined;
    const session = await recorder.commit(async (draft, header) => {
      if (header.turn?.id !== started.id || header.turn.cancelled) return undefined;
      if (isPending(header, raised.askId)) return header;
      // Until the agent has heard a steering prompt, it gets no yes, not even an earlier one.
      const steered =
        !unsteerable &&
        (await holdsUpSteer(draft, header)) &&
        ++this.#steeredAway <= MAX_STEERED_AWAY;
      const response = steered ? steeredAway(raised.request) : remembered;
      if (expiresInMs !== undefined && !response)
        expiresAt = new Date(Date.parse(draft.now) + expiresInMs).toISOString();
      const seq = draft.append(header, { ...raised, expiresAt });
      const submittedBy = steered ? undefined : raised.covers?.user;
      if (response)
        appendAnswer(draft, { session: header, raised, seq }, { response, submittedBy });
      return header;
    });
    if (expiresAt) this.#host.deadlines.expect(expiresAt);
    // A turn that is over raises nothing, and waits only for its signal to say so.
    if (session) waits.observe(session);
    else await waits.until(() => false);
  }

  async #stored(askId: string): Promise<StoredAsk> {
    const stored: StoredAsk = { askId, raised: false };
    for await (const { seq, event } of this.#parts.read(`ask ${askId}`)) {
      if (event.type === "ask_answered")
        return { ...stored, answer: { seq, response: event.response } };
      if (event.type !== "ask_raised") stored.withdrawn = true;
      else Object.assign(stored, { raised: true, reading: event.reading });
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

/** Each ask that waits looks at each new header. A header's list only grows, or is replaced. */
const pendingIds = new WeakMap<SessionHeader["pendingAsks"], Set<string>>();

function isPending({ pendingAsks }: SessionHeader, askId: string): boolean {
  if (pendingIds.get(pendingAsks)?.size !== pendingAsks.length)
    pendingIds.set(pendingAsks, new Set(pendingAsks.map((ask) => ask.askId)));
  return pendingIds.get(pendingAsks)!.has(askId);
}

/** Whether a yes was given for a tool that read its input otherwise. */
function isOutdated({ answer, reading: then }: StoredAsk, now: string | undefined): boolean {
  const allowed = answer?.response.kind === "approval" && answer.response.allow;
  return allowed && then !== now;
}
