import { parsePartialJson, type FinishReason, type TextStreamPart, type ToolSet } from "ai";
import type { Turn } from "../../runtime/index.js";
import { messageOf } from "../../support/logger.js";
import type { CallMemo } from "./options.js";
import type { TurnTools } from "./tools.js";

type Part<Type = string> = Extract<TextStreamPart<ToolSet>, { type: Type }>;

/** Each revision repeats the whole input, so one is stored only when the input has grown by this much. */
const INPUT_GROWTH = 1.25;

interface StreamedCall {
  name: string;
  memo: CallMemo;
  json: string;
  shownLength: number;
  /** Its input is whole and valid, and nothing has ended it. */
  waiting: boolean;
}

/** Writes the stream of one `streamText` call to the turn. */
export class StreamWriter {
  finishReason: FinishReason | undefined;
  readonly #turn: Turn;
  readonly #tools: TurnTools;
  readonly #contextWindow: number;
  // Both are of the current step, because a model may use an id again in the next.
  readonly #calls = new Map<string, StreamedCall>();
  readonly #reasoning = new Map<string, NonNullable<CallMemo["reasoning"]>[number]>();

  constructor(turn: Turn, tools: TurnTools, contextWindow: number) {
    this.#turn = turn;
    this.#tools = tools;
    this.#contextWindow = contextWindow;
  }

  async write(part: Part): Promise<void> {
    const turn = this.#turn;
    switch (part.type) {
      case "text-delta":
        return turn.emit({ type: "text_delta", text: part.text });
      case "reasoning-start":
      case "reasoning-delta":
      case "reasoning-end":
        return this.#reason(part);
      case "source": {
        const url = part.sourceType === "url" ? part.url : (part.filename ?? part.id);
        return turn.emit({ type: "text_delta", text: "", sources: [{ url, title: part.title }] });
      }
      case "file": {
        const { mediaType: mimeType, uint8Array: data } = part.file;
        const name = mimeType.replace("/", ".");
        const content = await turn.saveFile({ name, mimeType, data });
        return turn.emit({ type: "content_added", content });
      }

      case "tool-input-start":
        await this.#request(part.id, part);
        return;
      case "tool-input-delta":
        return this.#streamInput(part);
      case "tool-call":
        return this.#call(part);
      case "tool-approval-request": {
        // Version 7 also reports the approvals that the app's own rules decided.
        if ("isAutomatic" in part && part.isAutomatic) return;
        const { toolCallId, providerExecuted } = part.toolCall;
        return providerExecuted ? undefined : this.#leave(toolCallId, "approve");
      }
      case "tool-output-denied":
        return this.#end(part.toolCallId, "refused", "denied by the application");
      case "tool-result":
        if (part.preliminary || !part.providerExecuted) return;
        return this.#end(part.toolCallId, "served", part.output);
      case "tool-error":
        if (!part.providerExecuted) return;
        return this.#end(part.toolCallId, "failed", messageOf(part.error));

      case "finish-step":
        return this.#finishStep(part);
      case "error":
        throw part.error;
      case "abort":
        throw new Error(`The request was aborted: ${part.reason}`);
      default:
    }
  }

  async #reason(part: Part<`reasoning-${"start" | "delta" | "end"}`>): Promise<void> {
    const kept = this.#reasoning.get(part.id) ?? { text: "" };
    this.#reasoning.set(part.id, kept);
    kept.providerOptions = part.providerMetadata ?? kept.providerOptions;
    if (part.type !== "reasoning-delta") return;
    kept.text += part.text;
    await this.#turn.emit({ type: "reasoning_delta", text: part.text });
  }

  async #request(
    callId: string,
    { toolName: name, title, providerExecuted }: Part<"tool-input-start" | "tool-call">,
    args?: unknown,
  ): Promise<StreamedCall> {
    const memo = { providerExecuted };
    const call = { name, memo, json: "", shownLength: 0, waiting: false };
    this.#calls.set(callId, call);
    const requested = { callId, name, title, args, memo, unannounced: providerExecuted };
    await this.#turn.emit({ type: "tool_call_requested", ...requested });
    return call;
  }

  async #streamInput({ id: callId, delta }: Part<"tool-input-delta">): Promise<void> {
    const call = this.#calls.get(callId);
    if (!call) return;
    call.json += delta;
    if (call.json.length < call.shownLength * INPUT_GROWTH) return;
    call.shownLength = call.json.length;
    const { value: args } = await parsePartialJson(call.json);
    if (args !== undefined) await this.#turn.emit({ type: "tool_call_revised", callId, args });
  }

  async #call(part: Part<"tool-call">): Promise<void> {
    const { toolCallId: callId, providerExecuted } = part;
    const args = this.#tools.rawInput(part.input);
    const call = this.#calls.get(callId) ?? (await this.#request(callId, part, args));
    call.memo.providerOptions = part.providerMetadata;
    if (!providerExecuted && this.#reasoning.size > 0) {
      call.memo.reasoning = [...this.#reasoning.values()];
      this.#reasoning.clear();
    }
    await this.#turn.emit({ type: "tool_call_revised", callId, args, memo: call.memo });
    if (part.invalid) return this.#end(callId, "failed", messageOf(part.error));
    if (providerExecuted) return this.#turn.emit({ type: "tool_call_started", callId });
    call.waiting = true;
    this.#tools.announce(callId);
  }

  /** Stores what is left to do for a call, which this run or a later one then does. */
  async #leave(callId: string, next: CallMemo["next"]): Promise<void> {
    const call = this.#calls.get(callId);
    if (!call?.waiting || call.memo.next) return;
    call.memo.next = next;
    await this.#turn.emit({ type: "tool_call_revised", callId, memo: call.memo });
  }

  async #end(
    callId: string,
    outcome: "served" | "failed" | "refused",
    result: unknown,
  ): Promise<void> {
    const call = this.#calls.get(callId);
    if (call) call.waiting = false;
    await this.#turn.emit({ type: "tool_call_completed", callId, outcome, result });
  }

  async #finishStep({ finishReason, rawFinishReason, usage }: Part<"finish-step">): Promise<void> {
    if (finishReason === "error" || (finishReason === "other" && rawFinishReason === undefined))
      throw new Error("The model's stream ended before its answer did");
    this.finishReason = finishReason;
    for (const [callId, { name }] of this.#calls)
      if (this.#tools.runsInClient(name)) await this.#leave(callId, "client");
    this.#calls.clear();
    this.#reasoning.clear();
    await this.#turn.emit({ type: "sample_completed" });
    const used = usage.totalTokens;
    if (used) await this.#turn.emit({ type: "usage_reported", used, size: this.#contextWindow });
  }
}
