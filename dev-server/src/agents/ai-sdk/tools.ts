import { asSchema, jsonSchema, type ModelMessage, type Tool, type ToolSet } from "ai";
import type { CallRecord, Turn } from "../../runtime/index.js";
import { messageOf } from "../../support/logger.js";
import { deferred, unlessAborted, type Deferred } from "../../support/timing.js";
import { approveCall } from "../shared/calls.js";
import { memoOf } from "./history.js";
import type { AiSdkOptions, AiSdkSettings } from "./options.js";

type Execute = NonNullable<Tool["execute"]>;
type ExecuteOptions = Parameters<Execute>[1];

/** An app's tools as one turn runs them: through the journal, so that none runs twice. */
export class TurnTools {
  /** The same tools, for `streamText`. */
  readonly wrapped: ToolSet;
  readonly #turn: Turn;
  readonly #options: AiSdkOptions;
  /** By call id. The SDK can start a tool before its call has been read from the stream. */
  readonly #announced = new Map<string, Deferred<void>>();
  readonly #rawInputs = new WeakMap<object, unknown>();

  constructor(turn: Turn, options: AiSdkOptions) {
    this.#turn = turn;
    this.#options = options;
    const pairs = Object.entries(options.tools ?? {}).map(([name, tool]) => [
      name,
      this.#wrap(tool),
    ]);
    this.wrapped = Object.fromEntries(pairs);
  }

  /** A tool with no `execute` is the browser's, as it is in `useChat`. */
  runsInClient(name: string): boolean {
    const tool = this.wrapped[name];
    return tool !== undefined && !tool.execute;
  }

  /** An input as the model wrote it. Stored after a schema's transforms, it would get them twice. */
  rawInput(parsed: unknown): unknown {
    return this.#rawInputs.get(Object(parsed)) ?? parsed;
  }

  /** Lets the SDK run a call, now that the journal has it. */
  announce(callId: string): void {
    this.#announcement(callId).resolve();
  }

  /** Ends a call that the model's answer, or a restart, left open. */
  async settle(call: CallRecord, messages: ModelMessage[], settings: AiSdkSettings): Promise<void> {
    const turn = this.#turn;
    const { callId, name } = call;
    const { next } = memoOf(call);
    const tool = this.#options.tools?.[name];
    // Nothing says that it needed no approval, so it is left to the model to call again.
    if (!next || !tool)
      return turn.emit({ type: "tool_call_completed", callId, outcome: "cancelled" });

    let { input } = call;
    if (next === "approve") {
      const { editable = true } = settings;
      const verdict = await approveCall(turn, call, {
        editable: typeof editable === "function" ? editable(name) : editable,
      });
      if (!verdict.allow) return;
      input = verdict.input ?? input;
    }
    const parsed = await turn.keepInMemory(parse(tool, input));
    if (!parsed.success) {
      const result = `The input is not valid: ${messageOf(parsed.error)}`;
      return turn.emit({ type: "tool_call_completed", callId, outcome: "failed", result });
    }
    const options = {
      toolCallId: callId,
      messages,
      abortSignal: turn.signal,
      ...this.#contextOf(name),
    };
    if (tool.execute) await turn.runTool(callId, () => this.#execute(tool, parsed.value, options));
    else await turn.runInClient(callId);
  }

  #wrap(tool: Tool): Tool {
    const inputSchema = jsonSchema(() => asSchema(tool.inputSchema).jsonSchema, {
      validate: async (raw) => {
        const parsed = await parse(tool, raw);
        if (parsed.success) this.#rawInputs.set(Object(parsed.value), raw);
        return parsed;
      },
    });
    const execute: Execute = (input, options) => this.#runForSdk(tool, input, options);
    return { ...tool, inputSchema, execute: tool.execute && execute } as Tool;
  }

  async #runForSdk(tool: Tool, input: unknown, options: ExecuteOptions): Promise<unknown> {
    const { toolCallId } = options;
    await unlessAborted(this.#announcement(toolCallId).promise, this.#turn.signal);
    this.#announced.delete(toolCallId);
    const { outcome, result } = await this.#turn.runTool(toolCallId, () =>
      this.#execute(tool, input, options),
    );
    if (outcome !== "succeeded") throw new Error(String(result));
    return result;
  }

  /** A tool that yields shows each value as its result so far, and the last is final. */
  async #execute(tool: Tool, input: unknown, options: ExecuteOptions): Promise<unknown> {
    const output = await tool.execute?.(input, options);
    if (!(Symbol.asyncIterator in Object(output))) return output;
    let result: unknown;
    for await (result of output)
      await this.#turn.emit({ type: "tool_call_revised", callId: options.toolCallId, result });
    return result;
  }

  /** Version 6 gives every tool one context, and version 7 gives each its own. */
  #contextOf(name: string): object {
    const options: { experimental_context?: unknown; toolsContext?: Record<string, unknown> } =
      this.#options;
    return {
      experimental_context: options.experimental_context,
      context: options.toolsContext?.[name],
    };
  }

  #announcement(callId: string): Deferred<void> {
    const announcement = this.#announced.get(callId) ?? deferred();
    this.#announced.set(callId, announcement);
    return announcement;
  }
}

async function parse(
  { inputSchema }: Tool,
  input: unknown,
): Promise<{ success: true; value: unknown } | { success: false; error: Error }> {
  return (await asSchema(inputSchema).validate?.(input)) ?? { success: true, value: input };
}
