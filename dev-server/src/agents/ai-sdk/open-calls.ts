/** Ends the calls that a step left open: for an approval, for the browser or a child, or because of a restart. */
import { simulateReadableStream, streamText, type LanguageModel } from "ai";
import type { CallRecord } from "../../runtime/index.js";
import { messageOf } from "../../support/logger.js";
import { approveCall, type Approval } from "../shared/calls.js";
import { runElsewhere } from "./agent-tool.js";
import type { Callbacks } from "./callbacks.js";
import { withFilesLoaded } from "./files.js";
import type { History } from "./history.js";
import { pickOptions, type Run } from "./options.js";
import { readingOf } from "./reading.js";
import { callsOf, modelOutputOf, storedResult } from "./step-messages.js";
import { StepRecord } from "./step-record.js";
import { memoOf } from "./stored.js";
import { journaled } from "./tools.js";

/** The options that bear on running a tool, under the names of either version. */
const TOOL_OPTIONS =
  /^(experimental_)?(telemetry|context|toolsContext|runtimeContext|sandbox|timeout|refineToolInput|toolApproval|onTool\w+)$/;

/** False if there was nothing to do. */
export async function settleCalls(
  run: Run,
  callbacks: Callbacks,
  history: History,
): Promise<boolean> {
  const due = history.open.filter((call) => {
    const { providerExecuted, next } = memoOf(call);
    return !providerExecuted || (next === "approve" && !call.approval?.response?.allow);
  });
  const current = { ...run, options: callbacks.optionsFor(history) };
  await Promise.all(due.map((call) => settle(current, history, call)));
  return due.length > 0 || storeClientOutputs(run, history);
}

async function settle(run: Run, history: History, call: CallRecord): Promise<void> {
  const { turn, options } = run;
  const { callId, name } = call;
  const { next, providerExecuted } = memoOf(call);
  const tool = options.tools?.[name];
  const isAnswered = history.last?.answer?.some(
    (part) => part.type === "tool-call" && part.toolCallId === callId,
  );
  // The input of a call that was cut off may not be whole, so it is left to the model to call again.
  if (!(next || isAnswered) || !(tool || providerExecuted))
    return turn.emit({ type: "tool_call_completed", callId, outcome: "stopped" });

  if (next === "client") {
    await runElsewhere(run, call);
    return;
  }
  let { input } = call;
  if (next === "approve") {
    const approval = await turn.keepInMemory(approvalFor(run, call));
    const reading = await turn.keepInMemory(readingOf(run, call, approval.version));
    const asking = approveCall(turn, call, approval, { reading });
    // A later run might build the tool differently again, and so ask for ever. When a changed tool
    // is asked about, this run therefore stays in memory.
    const hasChanged = call.approval !== undefined && call.approval.reading !== reading;
    const verdict = await (hasChanged ? turn.keepInMemory(asking) : asking);
    if (!verdict.allow) return;
    input = verdict.input ?? input;
  }
  // A provider runs its own tool when the next request tells it of the approval.
  if (providerExecuted || !tool) return;
  const approved = next === "approve";
  const passed = await turn.keepInMemory(runThroughSdk(run, history, { ...call, input }, approved));
  if (passed && !tool.execute) await runElsewhere(run, { ...call, input });
}

async function approvalFor({ turn, settings }: Run, call: CallRecord): Promise<Approval> {
  const { callId, name, input } = call;
  const { editable: rule } = settings;
  const given = await settings.approval?.({ callId, name, input }, turn);
  const editable = given?.editable ?? (typeof rule === "function" ? rule(name) : rule);
  // A provider runs its tool with the input that it has.
  return { ...given, editable: editable && !memoOf(call).providerExecuted };
}

/**
 * Has the SDK check and run a call as if the model had just made it, so that the tool gets its
 * context, its callbacks and its span. False if the SDK would not run it.
 */
async function runThroughSdk(
  run: Run,
  { messages, last }: History,
  call: CallRecord,
  approved: boolean,
): Promise<boolean> {
  const { turn, options } = run;
  const { callId, name } = call;
  const tool = { ...options.tools![name]!, onInputAvailable: undefined, deferLoading: false };
  if (approved) tool.needsApproval = false;
  const record = new StepRecord(turn);
  const end = (outcome: "failed" | "denied", result: string): Promise<void> =>
    turn.emit({ type: "tool_call_completed", callId, outcome, result });

  const step = await withFilesLoaded(run, messages.slice(0, last?.position), async (loaded) => {
    const given = pickOptions(run, (option) => TOOL_OPTIONS.test(option));
    const result = streamText({
      ...given,
      ...(approved && withoutAsking(given)),
      model: modelThatCalls(call),
      tools: journaled(turn, { [name]: tool }, record),
      messages: loaded,
      abortSignal: run.signal,
      onError: () => {},
    });
    for await (const part of result.fullStream) if (part.type === "error") throw part.error;
    return (await result.steps)[0]!;
  });

  const [parsed] = step.toolCalls;
  const approval = step.content.find(({ type }) => type.startsWith("tool-approval-re"));
  const failure = step.content.find((part) => part.type === "tool-error");
  if (record.ran(callId)) await record.storeResults(step);
  else if (parsed?.invalid)
    await end("failed", `The input is not valid: ${messageOf(parsed.error)}`);
  else if (failure) await end("failed", turn.describeError(failure.error));
  else if (step.content.some((part) => "approved" in part && !part.approved))
    await end("denied", "denied by the application");
  else if (approval && !("isAutomatic" in approval && approval.isAutomatic))
    await turn.emit({ type: "tool_call_revised", callId, memo: { next: "approve" } });
  else if (tool.execute) throw new Error(`The SDK did not run the tool ${name}`);
  else return true;
  return false;
}

/** Version 7's rules still judge an input that the user approved or edited, but cannot ask again. */
function withoutAsking(options: object): object {
  const { toolApproval: rules } = options as { toolApproval?: object };
  const granting =
    (rule: unknown) =>
    async (...args: unknown[]): Promise<unknown> => {
      const status = typeof rule === "function" ? await rule(...args) : rule;
      return (status?.type ?? status) === "denied" ? status : "approved";
    };
  if (typeof rules === "function") return { toolApproval: granting(rules) };
  const pairs = Object.entries(rules ?? {}).map(([name, rule]) => [name, granting(rule)]);
  return rules ? { toolApproval: Object.fromEntries(pairs) } : {};
}

function modelThatCalls({ callId, name, input }: CallRecord): LanguageModel {
  const chunks = [
    { type: "tool-call", toolCallId: callId, toolName: name, input: JSON.stringify(input ?? {}) },
    {
      type: "finish",
      finishReason: { unified: "tool-calls" },
      usage: { inputTokens: { total: 0 }, outputTokens: { total: 0 } },
    },
  ];
  const stream = simulateReadableStream({ chunks, initialDelayInMs: null, chunkDelayInMs: null });
  return {
    specificationVersion: "v3",
    provider: "tantra-acp",
    modelId: "stored-call",
    supportedUrls: {},
    doStream: async () => ({ stream }),
  } as unknown as LanguageModel;
}

/** A browser's or a child's result reaches the journal by itself, so its `toModelOutput` runs afterwards. */
async function storeClientOutputs({ turn, options }: Run, { last }: History): Promise<boolean> {
  let stored = false;
  for (const call of last?.marked ? callsOf(last) : []) {
    const { callId: toolCallId, name, input, result: output } = call;
    const tool = options.tools?.[name];
    const isDue = call.outcome === "succeeded" && !storedResult(last!, toolCallId);
    if (!isDue || !tool?.toModelOutput || tool.execute || memoOf(call).providerExecuted) continue;
    const told = await modelOutputOf(tool, { toolCallId, input, output }, (error) =>
      turn.logger.error(`toModelOutput of ${name} failed:`, error),
    );
    await new StepRecord(turn).storeOutput(toolCallId, name, told);
    stored = true;
  }
  return stored;
}
