import type { CallRef } from "../../journal/events.js";
import { isOpenCall, type SessionHeader } from "../../journal/header.js";
import { callTopic } from "../../journal/outline.js";
import { messageOf } from "../../support/logger.js";
import type { ChildTask } from "../agent.js";
import { clientCallIn } from "../commands/client-calls.js";
import { FamilyCallError } from "../errors.js";
import { answerIn, childCallIn } from "../family/child-calls.js";
import { spawn } from "../family/family.js";
import { clip, MAX_ERROR_CHARACTERS, storable, storableResult } from "../limits.js";
import { endingOf, type CallEnding } from "../messages.js";
import { REFUSALS } from "./open-work.js";
import type { TurnParts } from "./turn-parts.js";

const TAB_GONE = "the page that ran the tool went away before it reported a result";

/** Runs a turn's tool calls, here, in the browser or in a child, each at most once. */
export class TurnCalls {
  readonly #parts: TurnParts;
  readonly #graceMs: number;
  readonly #maxDepth: number;

  constructor(parts: TurnParts, graceMs: number, maxDepth: number) {
    this.#parts = parts;
    this.#graceMs = graceMs;
    this.#maxDepth = maxDepth;
  }

  async run(callId: string, effect: () => unknown): Promise<CallEnding> {
    const { samples, signal, emit, reportToolError } = this.#parts;
    const call = samples.call(callId);
    const state = samples.open.stateOf(call);
    if (state === "closed") return this.#storedEnding(call);
    if (state === "started") throw new TypeError(`Tool call ${callId} is already running`);
    if (samples.open.refusalOf(call)) return this.#endAsRefused(call);
    const ref = { callId, author: samples.open.stampsOf(call).author };
    await emit({ type: "tool_call_started", ...ref });
    signal.throwIfAborted();
    let returned: unknown;
    try {
      returned = await effect();
    } catch (error) {
      signal.throwIfAborted();
      const result = reportToolError(error, callId);
      const message = clip(messageOf(error), MAX_ERROR_CHARACTERS);
      const thrown = message === result ? undefined : message;
      await emit({ type: "tool_call_completed", ...ref, outcome: "failed", result, thrown });
      return { outcome: "failed", result: message };
    }
    const result = storableResult(returned);
    await emit({ type: "tool_call_completed", ...ref, outcome: "succeeded", result });
    return { outcome: "succeeded", result };
  }

  async runInClient(callId: string): Promise<CallEnding> {
    const { samples, signal, recorder, waits, started } = this.#parts;
    signal.throwIfAborted();
    const call = samples.call(callId);
    if (samples.open.stateOf(call) === "closed") return this.#storedEnding(call);
    if (samples.open.refusalOf(call)) return this.#endAsRefused(call);
    const stamps = samples.open.stampsOf(call);
    let session = await recorder.commit(async (draft, header) => {
      const offerable = header.turn?.id === started.id && isOpenCall(header, call);
      if (offerable && !clientCallIn(header, call))
        draft.append(header, { type: "tool_call_revised", ...call, ...stamps, client: true });
      return header;
    });
    waits.observe(session);
    while (clientCallIn(session, call)) session = await this.#nextReport(session, call);
    signal.throwIfAborted();
    return this.#storedEnding(call);
  }

  async runInChild(callId: string, task: ChildTask): Promise<CallEnding> {
    const { samples, signal, recorder, waits, readChild } = this.#parts;
    signal.throwIfAborted();
    const call = samples.call(callId);
    if (samples.open.stateOf(call) === "closed") return this.#storedEnding(call);
    if (samples.open.refusalOf(call)) return this.#endAsRefused(call);
    const session = await this.#startChild(call, task);
    waits.observe(session);
    const childId = childCallIn(session, call)?.childId;
    if (childId !== undefined) {
      await waits.until((header) => childCallIn(header, call)?.ended === true);
      const ending = await answerIn(readChild(childId));
      await recorder.commit(async (draft, header) => {
        if (!childCallIn(header, call)) return;
        const stamps = samples.open.stampsOf(call);
        draft.append(header, { type: "tool_call_completed", ...call, ...stamps, ...ending });
      });
    } else if (isOpenCall(session, call)) {
      // The turn is cancelled, and waits only for its signal to say so.
      await waits.until(() => false);
    }
    signal.throwIfAborted();
    return this.#storedEnding(call);
  }

  /** The child and the call's start share a commit, so that no later run starts a second child. */
  #startChild(forCall: CallRef, { agent, input, name }: ChildTask): Promise<SessionHeader> {
    const { samples, recorder, started } = this.#parts;
    if ([agent, input, name ?? ""].some((text) => typeof text !== "string"))
      throw new TypeError("A child's agent, input and name must be strings");
    const request = {
      ...storable({ agent, input, name }, "A child's task"),
      declared: Object.keys(started.agent.subagents ?? {}),
      maxDepth: this.#maxDepth,
      visibleTo: started.input.visibleTo,
      forCall,
    };
    const ref = { ...forCall, ...samples.open.stampsOf(forCall) };
    const { call, events } = samples.openCall();
    void recorder.write(events);
    return recorder.commit(async (draft, caller) => {
      const isLive = caller.turn?.id === started.id && !caller.turn.cancelled;
      if (!isLive || !isOpenCall(caller, forCall) || childCallIn(caller, forCall)) return caller;
      try {
        const user = started.input.submittedBy;
        await spawn({ ...call, draft, caller, turnId: started.id, user }, request);
        draft.append(caller, { type: "tool_call_started", ...ref });
      } catch (error) {
        if (!(error instanceof FamilyCallError)) throw error;
        const refused = { outcome: "failed", result: error.message } as const;
        draft.append(caller, { type: "tool_call_completed", ...ref, ...refused });
      }
      return caller;
    });
  }

  /** For an agent that asks for approval, and then runs the call whatever the answer was. */
  async #endAsRefused(call: CallRef): Promise<CallEnding> {
    const { samples, emit } = this.#parts;
    const outcome = samples.open.refusalOf(call)!;
    const ending = { outcome, result: REFUSALS[outcome] };
    const { author } = samples.open.stampsOf(call);
    await emit({ type: "tool_call_completed", callId: call.callId, author, ...ending });
    return ending;
  }

  /** Waits for a tab to start, renew or finish the call, and gives up on one that has gone quiet. */
  async #nextReport(session: SessionHeader, call: CallRef): Promise<SessionHeader> {
    const { waits, recorder, samples, signal } = this.#parts;
    const renewals = clientCallIn(session, call)?.run?.renewals;
    const heard = (header: SessionHeader): boolean => {
      const now = clientCallIn(header, call);
      return !now || now.run?.renewals !== renewals;
    };
    if (renewals === undefined) return waits.until(heard);

    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), this.#graceMs);
    try {
      return await waits.until(heard, deadline.signal);
    } catch {
      signal.throwIfAborted();
      const unknown = { outcome: "unknown", result: TAB_GONE } as const;
      const stamps = samples.open.stampsOf(call);
      return await recorder.commit(async (draft, header) => {
        if (!heard(header))
          draft.append(header, { type: "tool_call_completed", ...call, ...stamps, ...unknown });
        return header;
      });
    } finally {
      clearTimeout(timer);
    }
  }

  async #storedEnding(call: CallRef): Promise<CallEnding> {
    const { read, samples, recorder } = this.#parts;
    await recorder.commit(async () => {});
    let ending: CallEnding | undefined;
    for await (const { event } of read(callTopic(call))) {
      if (event.type !== "tool_call_completed") continue;
      samples.open.note(event);
      ending = endingOf(event);
    }
    if (!ending) throw new Error(`Tool call ${call.callId} ended without an outcome`);
    return ending;
  }
}
