import { parsePartialJson, type StepResult, type TextStreamPart, type ToolSet } from "ai";
import { inexactNumberIn, keepNumbers } from "#protocol";
import { storableResult, type CallRecord, type Turn } from "../../runtime/index.js";
import { messageOf } from "../../support/logger.js";
import { deferred, unlessAborted, type Deferred } from "../../support/timing.js";
import { madeFile } from "./files.js";
import type { Run } from "./options.js";
import type { StepRecord } from "./step-record.js";
import { reportTokens, type CallMemo } from "./stored.js";
import { rawInputOf } from "./tools.js";

type StreamPart<Type = string> = Extract<TextStreamPart<ToolSet>, { type: Type }>;

/** Each revision repeats the whole input, so one is stored only when the input has grown by this much. */
const INPUT_GROWTH = 1.25;

const NUMBER_REFUSED =
  "This call was not run: its input has a number with more digits than can be kept. Write that number as a string.";
const LOST_NUMBER = "(a number with too many digits)";

interface StreamedCall {
  name: string;
  memo: CallMemo;
  json: string;
  shownLength: number;
}

/** Writes one step's stream to the turn, as the page shows it. */
export class StreamWriter {
  readonly #run: Run;
  readonly #turn: Turn;
  readonly #record: StepRecord;
  readonly #calls = new Map<string, StreamedCall>();
  /** Also those of earlier steps, whose results a provider can send late. */
  readonly #open: Set<string>;
  /** The provider's own calls that a user has just approved. */
  readonly #approved: CallRecord[];
  /** A provider reports such a call again when it has run it, under a new id. */
  readonly #firstIds = new Map<string, string>();
  /** By call id. The SDK can start a tool before its call has been read from the stream. */
  readonly #written = new Map<string, Deferred<void>>();
  /** By id, the texts that are the provider's own summary of the chat, and no part of its answer. */
  readonly #summaries = new Map<string, string>();

  constructor(run: Run, record: StepRecord, openCalls: CallRecord[]) {
    this.#run = run;
    this.#turn = run.turn;
    this.#record = record;
    this.#open = new Set(openCalls.map(({ callId }) => callId));
    this.#approved = openCalls.filter(({ approval }) => approval?.response?.allow);
  }

  /** Resolves once the journal has a call, and the answer that it is in. */
  async whenStored(callId: string): Promise<void> {
    await unlessAborted(this.#writing(callId).promise, this.#turn.signal);
    // Calls that start together share one draft.
    const others = [...this.#written.values()].map(({ promise }) => promise);
    await unlessAborted(Promise.all(others), this.#turn.signal);
    await this.#record.storeDraft();
  }

  async write(part: StreamPart): Promise<void> {
    const turn = this.#turn;
    this.#record.note(part);
    switch (part.type) {
      case "text-start":
      case "text-delta":
      case "text-end":
        return this.#text(part);
      case "reasoning-delta":
        return turn.emit({ type: "reasoning_delta", text: part.text });
      case "source": {
        const url = part.sourceType === "url" ? part.url : (part.filename ?? part.id);
        return turn.emit({ type: "text_delta", text: "", sources: [{ url, title: part.title }] });
      }
      case "file": {
        const content = await turn.saveFile(madeFile(part.file.uint8Array, part.file.mediaType));
        return turn.emit({ type: "content_added", content });
      }

      case "tool-input-start":
        await this.#request(part.id, part);
        return;
      case "tool-input-delta":
        return this.#streamInput(part);
      case "tool-call":
        await this.#call(part);
        return this.#writing(part.toolCallId).resolve();
      case "tool-approval-request":
        // Version 7 also reports the approvals that the app's own rules decided.
        if ("isAutomatic" in part && part.isAutomatic) return;
        return this.#leave(part.toolCall.toolCallId, "approve");
      case "tool-output-denied":
        return this.#end(part.toolCallId, "denied", "denied by the application");
      case "tool-result":
        if (part.preliminary || this.#record.ran(part.toolCallId)) return;
        return this.#end(part.toolCallId, "succeeded", storableResult(part.output));
      case "tool-error": {
        if (this.#record.ran(part.toolCallId)) return;
        const { error, providerExecuted } = part;
        const text = providerExecuted ? messageOf(error) : turn.describeError(error);
        return this.#end(part.toolCallId, "failed", text);
      }

      case "finish-step": {
        const { finishReason, rawFinishReason } = part;
        if (finishReason === "error" || (finishReason === "other" && rawFinishReason === undefined))
          throw new Error("The model's stream ended before its answer did");
        return;
      }
      case "error":
        throw part.error;
      case "abort":
        throw new Error(`The request was aborted: ${part.reason}`);
      default:
    }
  }

  async finish({ usage }: StepResult<ToolSet>): Promise<void> {
    const { options, contextWindow: size } = this.#run;
    for (const [callId, { name, memo }] of this.#calls) {
      // A tool with no `execute` is the browser's, as it is in `useChat`.
      const tool = options.tools?.[name];
      if (tool && !tool.execute && !memo.providerExecuted) await this.#leave(callId, "client");
    }
    await this.#turn.emit({ type: "sample_completed" });
    await reportTokens(this.#turn, usage);
    const used = usage.totalTokens;
    if (used) await this.#turn.emit({ type: "usage_reported", used, size });
  }

  async #text(part: StreamPart<`text-${"start" | "delta" | "end"}`>): Promise<void> {
    const summary = this.#summaries.get(part.id);
    if (part.type === "text-start") {
      if (part.providerMetadata?.anthropic?.type === "compaction") this.#summaries.set(part.id, "");
    } else if (part.type === "text-end") {
      if (summary !== undefined) await this.#turn.emit({ type: "compaction_applied", summary });
    } else if (summary === undefined) {
      await this.#turn.emit({ type: "text_delta", text: part.text });
    } else {
      this.#summaries.set(part.id, summary + part.text);
    }
  }

  async #request(
    callId: string,
    { toolName: name, title, providerExecuted }: StreamPart<"tool-input-start" | "tool-call">,
    args?: unknown,
  ): Promise<StreamedCall> {
    const memo = { providerExecuted };
    const call = { name, memo, json: "", shownLength: 0 };
    this.#calls.set(callId, call);
    this.#open.add(callId);
    const requested = { callId, name, title, args, memo, unannounced: providerExecuted };
    await this.#turn.emit({ type: "tool_call_requested", ...requested });
    return call;
  }

  async #streamInput({ id: callId, delta }: StreamPart<"tool-input-delta">): Promise<void> {
    const call = this.#calls.get(callId);
    if (!call) return;
    call.json += delta;
    if (call.json.length < call.shownLength * INPUT_GROWTH) return;
    call.shownLength = call.json.length;
    const args = await withExactNumbers(call.json);
    if (args !== undefined) await this.#turn.emit({ type: "tool_call_revised", callId, args });
  }

  async #call(part: StreamPart<"tool-call">): Promise<void> {
    const { toolCallId: callId, providerExecuted } = part;
    const isSame = ({ name, input }: CallRecord): boolean =>
      name === part.toolName && JSON.stringify(input) === JSON.stringify(part.input);
    const first = providerExecuted ? this.#approved.findIndex(isSame) : -1;
    if (first >= 0)
      return void this.#firstIds.set(callId, this.#approved.splice(first, 1)[0]!.callId);

    const streamed = this.#calls.get(callId);
    const raw = storableResult(rawInputOf(part.input));
    const json = streamed && inexactNumberIn(streamed.json) ? streamed.json : undefined;
    const isInexact = json !== undefined || hasRounded(raw);
    const args = isInexact ? await withExactNumbers(json ?? JSON.stringify(raw)) : raw;
    if (streamed) await this.#turn.emit({ type: "tool_call_revised", callId, args });
    else await this.#request(callId, part, args);

    if (isInexact && !providerExecuted) {
      this.#record.correct(callId, args);
      await this.#end(callId, "failed", NUMBER_REFUSED);
    } else if (part.invalid) {
      await this.#end(callId, "failed", messageOf(part.error));
    } else if (providerExecuted && !part.dynamic) {
      // A dynamic one, such as a tool of a hosted MCP server, may yet ask for an approval.
      await this.#turn.emit({ type: "tool_call_started", callId });
    }
  }

  /** Stores what is left to do for a call, which this run or a later one then does. */
  async #leave(callId: string, next: CallMemo["next"]): Promise<void> {
    const call = this.#calls.get(callId);
    if (!call || call.memo.next || !this.#open.has(callId)) return;
    call.memo.next = next;
    const unannounced = call.memo.providerExecuted ? false : undefined;
    await this.#turn.emit({ type: "tool_call_revised", callId, memo: call.memo, unannounced });
  }

  async #end(
    id: string,
    outcome: "succeeded" | "failed" | "denied",
    result: unknown,
  ): Promise<void> {
    const callId = this.#firstIds.get(id) ?? id;
    if (this.#open.delete(callId))
      await this.#turn.emit({ type: "tool_call_completed", callId, outcome, result });
  }

  #writing(callId: string): Deferred<void> {
    const writing = this.#written.get(callId) ?? deferred();
    this.#written.set(callId, writing);
    return writing;
  }
}

/** Some providers parse an input before we see its text, so a long integer may be rounded already. */
function mayBeRounded(value: unknown): boolean {
  const isLarge = typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return isLarge && /\d{15}|Infinity/.test(String(value));
}

function hasRounded(input: unknown): boolean {
  if (typeof input !== "object" || input === null) return mayBeRounded(input);
  return Object.values(input).some(hasRounded);
}

/** Parses an input, or as much as has come of it, so that it shows no number as another. */
async function withExactNumbers(json: string): Promise<unknown> {
  const { value } = await parsePartialJson(keepNumbers(json));
  if (!hasRounded(value)) return value;
  return JSON.parse(
    JSON.stringify(value, (_key, each) => (mayBeRounded(each) ? LOST_NUMBER : each)),
  );
}
