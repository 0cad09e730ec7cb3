import type { AgentSubscriber, Interrupt } from "@ag-ui/client";
import { inexactNumberIn, keepNumbers } from "#protocol";
import {
  storableResult,
  type AgentOutput,
  type CallRecord,
  type Turn,
} from "../../runtime/index.js";
import { runsInClient, type AgUiOptions } from "./options.js";
import { STATE_PART, type MessageIds } from "./thread.js";

export type RunEnding =
  | { type: "finished"; interrupts: Interrupt[] }
  | { type: "cancelled" }
  | { type: "failed"; message: string };

/** Writes one run's events to the turn. */
export class RunWriter {
  /** Unset if the stream broke off. */
  ending: RunEnding | undefined;
  readonly #turn: Turn;
  readonly #options: AgUiOptions;
  /** This turn's calls, each with its ids for as long as it is open. */
  readonly #calls = new Map<string, MessageIds | "ended">();
  /** The text of each call's arguments, while it streams. */
  readonly #arguments = new Map<string, string>();
  readonly #abort: AbortController;
  #spoke = false;

  constructor(
    turn: Turn,
    options: AgUiOptions,
    earlierCalls: CallRecord[],
    abort: AbortController,
  ) {
    this.#abort = abort;
    this.#turn = turn;
    this.#options = options;
    for (const { callId, outcome, memo } of earlierCalls)
      this.#calls.set(callId, outcome ? "ended" : (memo ?? {}));
  }

  /** The client waits for each of these, so a slow store holds the events back. */
  readonly subscriber: AgentSubscriber = {
    onTextMessageContentEvent: ({ event: { delta, messageId } }) =>
      this.#emit({ type: "text_delta", text: delta, memo: { messageId } }),
    onTextMessageStartEvent: () => this.#endMessage(),
    onReasoningMessageContentEvent: ({ event }) =>
      this.#emit({ type: "reasoning_delta", text: event.delta }),

    onToolCallStartEvent: ({
      event: { toolCallId: callId, toolCallName: name, parentMessageId },
    }) => {
      // Some endpoints announce a call again when its interrupt has been answered.
      if (this.#calls.has(callId)) return undefined;
      const memo = { messageId: parentMessageId };
      this.#calls.set(callId, memo);
      const unannounced = !runsInClient(name, this.#options);
      return this.#emit({ type: "tool_call_requested", callId, name, memo, unannounced });
    },
    onToolCallArgsEvent: ({ event: { toolCallId: callId, delta } }) =>
      void this.#arguments.set(callId, (this.#arguments.get(callId) ?? "") + delta),
    onToolCallEndEvent: ({ event, toolCallArgs }) => this.#setInput(event.toolCallId, toolCallArgs),
    onToolCallResultEvent: ({ event: { toolCallId: callId, messageId: resultId, content } }) => {
      const ids = this.#calls.get(callId) ?? "ended";
      if (ids === "ended") return undefined;
      this.#calls.set(callId, "ended");
      const memo = { ...ids, resultId };
      return this.#emit({
        type: "tool_call_completed",
        callId,
        outcome: "succeeded",
        result: storableResult(content),
        memo,
      });
    },

    onStateChanged: ({ state }) =>
      this.#emit({ type: "part_updated", name: STATE_PART, id: STATE_PART, data: state }),
    onRunFinishedEvent: async ({ event: { outcome } }) => {
      const interrupts = outcome?.type === "interrupt" ? outcome.interrupts : [];
      for (const [callId, ids] of interrupts.length > 0 ? this.#calls : []) {
        // The endpoint runs nothing while it waits, so a restart need not give these up.
        if (ids !== "ended")
          await this.#emit({ type: "tool_call_revised", callId, unannounced: false });
      }
      this.ending = outcome?.type === "cancelled" ? outcome : { type: "finished", interrupts };
    },
    onRunErrorEvent: ({ event: { message } }) => void (this.ending = { type: "failed", message }),
  };

  /** A number that parsing would round is shown as a string, and goes back as it came. */
  async #setInput(callId: string, parsed: unknown): Promise<void> {
    const [ids, json = ""] = [this.#calls.get(callId), this.#arguments.get(callId)];
    this.#arguments.delete(callId);
    if (ids === "ended") return;
    // The client gives no arguments for text that is not JSON.
    if (!inexactNumberIn(json) || Object.keys(Object(parsed)).length === 0)
      return this.#emit({ type: "tool_call_revised", callId, args: parsed });
    const memo = { ...ids, exactArguments: json };
    this.#calls.set(callId, memo);
    const args: unknown = JSON.parse(keepNumbers(json));
    return this.#emit({ type: "tool_call_revised", callId, args, memo });
  }

  /** Reasoning and the text that follows it are one reply, and two texts are two. */
  async #endMessage(): Promise<void> {
    if (this.#spoke) await this.#emit({ type: "sample_completed" });
  }

  async #emit(output: AgentOutput): Promise<void> {
    if (output.type !== "part_updated") this.#spoke = output.type === "text_delta";
    try {
      await this.#turn.emit(output);
    } catch (error) {
      // The client would only print what a subscriber throws, and go on.
      this.#abort.abort(error);
    }
  }
}
