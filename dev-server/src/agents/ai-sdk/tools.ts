/** An app's tools as the SDK is given them: run through the journal, so that none runs twice. */
import { asSchema, jsonSchema, type Tool, type ToolSet } from "ai";
import { PublicError, storableResult, type Turn } from "../../runtime/index.js";
import type { History } from "./history.js";
import { callsOf, modelOutputOf, type OutputForModel } from "./step-messages.js";
import type { StepRecord } from "./step-record.js";

type Execute = NonNullable<Tool["execute"]>;
type ExecuteOptions = Parameters<Execute>[1];

/** A symbol, so that it survives a spread by code that wraps a tool. */
const TURN = Symbol("tantra-acp turn");

/**
 * The turn that a tool runs in, from the second argument of its `execute` or `needsApproval`.
 *
 * @example
 * tool({ inputSchema, execute: ({ order }, options) => findOrder(order, turnOf(options).user) });
 */
export function turnOf(options: { toolCallId: string }): Turn {
  const turn: Turn | undefined = Object(options)[TURN];
  if (turn) return turn;
  throw new TypeError("turnOf takes the second argument of a tool that aiSdkAgent runs");
}

function inTurn<Options>(turn: Turn, options: Options): Options {
  return { ...options, [TURN]: turn };
}

const rawInputs = new WeakMap<object, unknown>();

/** An input as the model wrote it. Stored after a schema's transforms, it would get them twice. */
export function rawInputOf(parsed: unknown): unknown {
  return rawInputs.get(Object(parsed)) ?? parsed;
}

export function mapTools(tools: ToolSet, change: (tool: Tool, name: string) => object): ToolSet {
  const pairs = Object.entries(tools).map(([name, tool]) => [name, change(tool, name)]);
  return Object.fromEntries(pairs);
}

/** Version 7's `toolSearch` remembers what it found only within one call of `streamText`. */
export function foundTools(tools: ToolSet = {}, { steps }: History): ToolSet {
  const listed = steps.flatMap(callsOf).flatMap(({ result }) => Object(result).tools ?? []);
  const found = new Set(listed.map((tool) => Object(tool).name));
  return mapTools(tools, (tool, name) =>
    found.has(name) && "deferLoading" in tool ? { ...tool, deferLoading: false } : tool,
  );
}

/** `whenStored` holds a tool back until the journal has its call. */
export function journaled(
  turn: Turn,
  tools: ToolSet,
  record: StepRecord,
  whenStored?: (callId: string) => Promise<void>,
): ToolSet {
  const outputs = new Map<string, OutputForModel>();

  async function run(name: string, input: unknown, options: ExecuteOptions): Promise<unknown> {
    const tool = tools[name]!;
    const { toolCallId } = options;
    record.running(toolCallId);
    await whenStored?.(toolCallId);
    let returned: { output: unknown } | undefined;
    let thrown: { error: unknown } | undefined;
    const { result } = await turn.runTool(toolCallId, async () => {
      const output = await execute(turn, tool, input, options).catch((error: unknown) => {
        thrown = { error };
        throw error;
      });
      returned = { output };
      const failure = mcpFailureIn(output);
      // Only in these cases does the model get something other than the result on the page.
      if (tool.toModelOutput || failure || "toJSON" in Object(output)) {
        const told = await modelOutputOf(tool, { toolCallId, input, output }, (error) =>
          turn.logger.error(`toModelOutput of ${name} failed:`, error),
        );
        outputs.set(toolCallId, told);
        await record.storeOutput(toolCallId, name, told);
      }
      if (failure) throw failure;
      return output;
    });
    // The SDK gets the stored form of the result, because version 7 throws on a BigInt.
    if (returned) return storableResult(returned.output);
    throw thrown ? thrown.error : new Error(String(result));
  }

  return mapTools(tools, (tool, name) => ({
    ...tool,
    inputSchema: notingRawInput(tool),
    needsApproval: approvalRuleIn(turn, tool),
    ...(tool.execute && {
      execute: (input: unknown, options: ExecuteOptions) => run(name, input, options),
      toModelOutput:
        tool.toModelOutput && (({ toolCallId }: ExecuteOptions) => outputs.get(toolCallId)),
    }),
  }));
}

function approvalRuleIn(turn: Turn, { needsApproval: rule }: Tool): Tool["needsApproval"] {
  return typeof rule === "function" ? (input, options) => rule(input, inTurn(turn, options)) : rule;
}

function notingRawInput({ inputSchema }: Tool): Tool["inputSchema"] {
  const schema = asSchema(inputSchema);
  return jsonSchema(() => schema.jsonSchema, {
    async validate(raw) {
      const parsed = (await schema.validate?.(raw)) ?? { success: true, value: raw };
      if (parsed.success) rawInputs.set(Object(parsed.value), raw);
      return parsed;
    },
  });
}

/** A tool that yields shows each value as its result so far, and the last is final. */
async function execute(
  turn: Turn,
  tool: Tool,
  input: unknown,
  options: ExecuteOptions,
): Promise<unknown> {
  const output = await tool.execute?.(input, inTurn(turn, options));
  if (!(Symbol.asyncIterator in Object(output))) return output;
  const callId = options.toolCallId;
  let last: unknown;
  for await (last of output)
    await turn.emit({ type: "tool_call_revised", callId, result: storableResult(last) });
  return last;
}

/** An MCP tool reports a failure in its result, which is for the page as any result is. */
function mcpFailureIn(output: unknown): PublicError | undefined {
  const { isError, content } = Object(output);
  if (isError !== true || !Array.isArray(content)) return undefined;
  const text = content.flatMap((part) => Object(part).text ?? []).join("\n");
  return new PublicError(text || "The tool reported an error.");
}
