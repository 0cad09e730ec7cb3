import type { StepResult, TextStreamPart, ToolResultPart, ToolSet } from "ai";
import { clip, storableResult, type Turn } from "../../runtime/index.js";
import { filesOf, storeFiles } from "./files.js";
import type { OutputForModel } from "./step-messages.js";
import { store, type Part, type ProviderOptions, type ToolPart } from "./stored.js";

const MAX_ERROR_CHARACTERS = 16_000;

interface Growing {
  type: "text" | "reasoning";
  text: string;
  providerOptions?: ProviderOptions;
}

/**
 * Stores one step for later requests. The SDK gives a step's messages only after its tools, and a
 * Stop or a crash can come before that, so a draft of the answer is stored before they run.
 */
export class StepRecord {
  readonly #turn: Turn;
  readonly #draft: Part[] = [];
  readonly #growing = new Map<string, Growing>();
  /** By call id, for the calls whose input was parsed as another. */
  readonly #inputs = new Map<string, unknown>();
  readonly #storedResults = new Set<string>();
  readonly #ran = new Set<string>();
  #storedAnswer = "";
  #storing = Promise.resolve();

  constructor(turn: Turn) {
    this.#turn = turn;
  }

  /** Adds a part of the stream to the draft. */
  note(part: TextStreamPart<ToolSet>): void {
    const providerOptions = "providerMetadata" in part ? part.providerMetadata : undefined;
    const [kind, phase] = part.type.split("-");
    if ((kind === "text" || kind === "reasoning") && "id" in part) {
      const key = `${kind} ${part.id}`;
      const growing = (phase !== "start" && this.#growing.get(key)) || this.#begin(key, kind);
      if ("text" in part) growing.text += part.text;
      growing.providerOptions = providerOptions ?? growing.providerOptions;
    } else if ("file" in part) {
      const { base64: data, mediaType } = part.file;
      this.#draft.push({ type: part.type, data, mediaType, providerOptions });
    } else if ("kind" in part) {
      // Version 7's `custom` part.
      const { type, kind: name } = part as { type: string; kind: unknown };
      this.#draft.push({ type, kind: name, providerOptions } as unknown as Part);
    } else if (part.type === "tool-call") {
      const { type, toolCallId, toolName, providerExecuted } = part;
      const input = part.invalid && typeof part.input !== "object" ? {} : part.input;
      this.#draft.push({ type, toolCallId, toolName, input, providerExecuted, providerOptions });
    } else if (part.type === "tool-approval-request") {
      const { type, approvalId, toolCall } = part;
      this.#draft.push({ type, approvalId, toolCallId: toolCall.toolCallId });
    } else if (
      (part.type === "tool-result" || part.type === "tool-error") &&
      part.providerExecuted
    ) {
      if (part.type === "tool-result" && part.preliminary) return;
      const { toolCallId, toolName } = part;
      const value = part.type === "tool-error" ? part.error : part.output;
      const succeeded = typeof value === "string" ? "text" : "json";
      const output = { type: part.type === "tool-error" ? "error-json" : succeeded, value };
      const result = { toolCallId, toolName, output: output as OutputForModel, providerOptions };
      this.#draft.push({ type: "tool-result", ...result });
    }
  }

  /** Has later requests carry `input` for a call, and the call's own result. */
  correct(callId: string, input: unknown): void {
    this.#inputs.set(callId, input);
    this.#storedResults.add(callId);
  }

  /** `turn.runTool` ends this call. */
  running(callId: string): void {
    this.#ran.add(callId);
  }

  ran(callId: string): boolean {
    return this.#ran.has(callId);
  }

  storeDraft(): Promise<void> {
    return this.#storeAnswer(this.#draft.filter((part) => part.type !== "text" || part.text));
  }

  async storeOutput(toolCallId: string, toolName: string, output: OutputForModel): Promise<void> {
    this.#storedResults.add(toolCallId);
    await this.#storeResult({ type: "tool-result", toolCallId, toolName, output });
  }

  /** Stores the results that the SDK worded itself: errors, and what the app's rules decided. */
  async storeResults({ response }: StepResult<ToolSet>): Promise<void> {
    const parts = response.messages.flatMap(({ role, content }) =>
      role === "tool" ? content : [],
    );
    for (const part of parts) {
      if (part.type === "tool-approval-response") {
        if (part.providerExecuted) await this.#storeResult(part);
      } else if (!this.#storedResults.has(part.toolCallId)) {
        const { output } = part;
        if (output.type === "execution-denied") await this.#storeResult(part);
        if (output.type !== "error-text") continue;
        const value = clip(output.value, MAX_ERROR_CHARACTERS);
        await this.#storeResult({ ...part, output: { ...output, value } });
      }
    }
  }

  async finish(step: StepResult<ToolSet>): Promise<void> {
    const answer = step.response.messages.find(({ role }) => role === "assistant");
    await this.#storeAnswer((answer?.content ?? []) as Part[]);
    await this.storeResults(step);
    const { finishReason, rawFinishReason, usage, providerMetadata, model } = step;
    const finish = { finishReason, rawFinishReason, usage, providerMetadata, model };
    await store(this.#turn, { type: "finish", finish });
  }

  #begin(key: string, type: Growing["type"]): Growing {
    const growing = { type, text: "" };
    this.#growing.set(key, growing);
    this.#draft.push(growing);
    return growing;
  }

  /** Approvals of the app's own tools are the journal's business, and no provider is sent them. */
  #storeAnswer(all: Part[]): Promise<void> {
    const isProviders = (callId: string): boolean =>
      all.some(
        (part) => part.type === "tool-call" && part.toolCallId === callId && part.providerExecuted,
      );
    const parts = all.flatMap((part): Part | [] => {
      if (part.type === "tool-approval-request") return isProviders(part.toolCallId) ? part : [];
      if (part.type !== "tool-call") return { ...part };
      return { ...part, input: storableResult(this.#inputs.get(part.toolCallId) ?? part.input) };
    });
    this.#storing = this.#storing.then(async () => {
      const content = await storeFiles(this.#turn, parts);
      const json = JSON.stringify(content);
      if (json === this.#storedAnswer) return;
      this.#storedAnswer = json;
      await store(this.#turn, { type: "answer", content }, filesOf(content));
    });
    return this.#storing;
  }

  async #storeResult(given: ToolPart): Promise<void> {
    const [linked] = await storeFiles(this.#turn, [given]);
    const kept = storableResult(linked);
    // What cannot be stored has become a note that says so.
    const note = { ...given, output: { type: "text", value: kept } } as ToolResultPart;
    const part = typeof kept === "string" ? note : (kept as ToolPart);
    await store(this.#turn, { type: "result", part }, filesOf([part]));
  }
}
