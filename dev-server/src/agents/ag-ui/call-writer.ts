import { inexactNumberIn, keepNumbers } from "#protocol";
import { storableResult, type CallRecord } from "../../runtime/index.js";
import type { Emit } from "./message-writer.js";
import { runsInClient, type AgUiOptions } from "./options.js";
import { idsOf, noteOf, resultIdOf, type MessageIds } from "./thread.js";

/** Writes a run's tool calls and their results. */
export class CallWriter {
  readonly #emit: Emit;
  readonly #options: AgUiOptions;
  /** This turn's calls, those of its earlier runs too. */
  readonly #calls = new Map<string, { ids: MessageIds; ended: boolean }>();
  /** The text of each new call's arguments, while it streams. */
  readonly #arguments = new Map<string, string>();

  constructor(emit: Emit, options: AgUiOptions, earlier: CallRecord[]) {
    this.#emit = emit;
    this.#options = options;
    for (const call of earlier)
      this.#calls.set(call.callId, { ids: idsOf(call), ended: call.outcome !== undefined });
  }

  /** Whether a call was made in the message with this id. */
  hasParent(messageId: string): boolean {
    return [...this.#calls.values()].some(({ ids }) => ids.messageId === messageId);
  }

  async start(callId: string, name: string, messageId?: string): Promise<void> {
    // Some endpoints announce a call again when its interrupt has been answered.
    if (this.#calls.has(callId)) return;
    const memo = { messageId };
    this.#calls.set(callId, { ids: memo, ended: false });
    this.#arguments.set(callId, "");
    const unannounced = !runsInClient(name, this.#options);
    await this.#emit({ type: "tool_call_requested", callId, name, memo, unannounced });
  }

  addArguments(callId: string, delta: string): void {
    const json = this.#arguments.get(callId);
    if (json !== undefined) this.#arguments.set(callId, json + delta);
  }

  /** A number that parsing would round is shown as a string, and goes back as it came. */
  async endArguments(callId: string): Promise<void> {
    const [call, json] = [this.#calls.get(callId), this.#arguments.get(callId)];
    this.#arguments.delete(callId);
    if (!call || call.ended || json === undefined) return;
    const args = parsed(json);
    if (args !== undefined && inexactNumberIn(json))
      call.ids = { ...call.ids, exactArguments: json };
    await this.#emit({ type: "tool_call_revised", callId, args: args ?? {}, memo: call.ids });
  }

  /** For a call that the endpoint tells of without its events. One that is known stays as it is. */
  async addWhole(callId: string, name: string, json: string, messageId?: string): Promise<void> {
    if (this.#calls.has(callId)) return;
    await this.start(callId, name, messageId);
    this.addArguments(callId, json);
    await this.endArguments(callId);
  }

  async complete(
    callId: string,
    resultId: string,
    content: unknown,
    failed = false,
  ): Promise<void> {
    const call = this.#calls.get(callId);
    if (!call) return;
    if (call.ended) {
      // A denied call has ended here first, under an id that the endpoint does not know.
      const id = resultIdOf(callId, call.ids);
      if (id !== resultId) await this.#emit(noteOf({ type: "renamed", id, to: resultId }));
      return;
    }
    const memo = { ...call.ids, resultId };
    this.#calls.set(callId, { ids: memo, ended: true });
    const outcome = failed ? "failed" : "succeeded";
    const result = storableResult(content);
    await this.#emit({ type: "tool_call_completed", callId, outcome, result, memo });
  }

  /** The endpoint runs nothing while it waits, so a restart need not give up the open calls. */
  async pause(): Promise<void> {
    for (const [callId, { ended }] of this.#calls)
      if (!ended) await this.#emit({ type: "tool_call_revised", callId, unannounced: false });
  }
}

function parsed(json: string): unknown {
  try {
    return JSON.parse(keepNumbers(json));
  } catch {
    return undefined;
  }
}
