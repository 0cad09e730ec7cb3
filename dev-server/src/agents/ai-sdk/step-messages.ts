/** One step of a model as messages: its answer, and what became of each call in it. */
import type { JSONValue, Tool, ToolCallPart, ToolResultPart, ToolSet } from "ai";
import { isFamilyCall, type AgentReply, type CallRecord } from "../../runtime/index.js";
import { editNote, textForModel } from "../shared/calls.js";
import { memoOf, textPart } from "./stored.js";
import type { Finish, Part, StoredMessage, ToolPart } from "./stored.js";

export type OutputForModel = ToolResultPart["output"];

const UNREADABLE = "The call succeeded, but its result could not be prepared for you.";

export interface ModelStep {
  turnId: string;
  /** The step began with a `step` memo. Earlier releases stored only what the page shows. */
  marked: boolean;
  replies: AgentReply[];
  /** None if the step was cut off. */
  answer?: Part[];
  results: ToolPart[];
  finish?: Finish;
  next?: ModelStep;
}

/** The calls that the model made, and not those of the Runtime, such as a tool's `spawn`. */
export function callsOf({ replies }: ModelStep): CallRecord[] {
  return replies.flatMap(({ calls }) => calls.filter((call) => !isFamilyCall(call)));
}

export async function messagesOf(step: ModelStep, tools: ToolSet): Promise<StoredMessage[]> {
  const answer = step.answer ?? step.replies.flatMap(rebuilt);
  const calls = new Map(callsOf(step).map((call) => [call.callId, call]));
  const results: ToolPart[] = [];
  for (const part of answer) {
    const call = "toolCallId" in part && calls.get(part.toolCallId);
    if (call && part.type === "tool-approval-request")
      results.push(approvalResponse(step, part.approvalId, call));
    else if (call && call.outcome && part.type === "tool-call" && !part.providerExecuted)
      results.push(await resultOf(step, part, call, tools));
  }
  const unfinished = results.length === 0 && providerGoesOn(step, tools);
  const messages: StoredMessage[] = [
    { role: "assistant", content: answer, ...(unfinished && { unfinished }) },
    { role: "tool", content: results },
  ];
  return messages.filter(({ content }) => content.length > 0);
}

/** Whether the provider has paused, or owes the result of a tool that it runs. */
export function providerGoesOn({ answer = [], finish }: ModelStep, tools: ToolSet): boolean {
  if (finish?.rawFinishReason === "pause_turn") return true;
  const isOwed = ({ toolCallId, toolName }: ToolCallPart): boolean =>
    Object(tools[toolName]).supportsDeferredResults === true &&
    !answer.some((part) => part.type === "tool-result" && part.toolCallId === toolCallId);
  return answer.some(
    (part) =>
      part.type === "tool-approval-request" ||
      (part.type === "tool-call" && part.providerExecuted && isOwed(part)),
  );
}

/** What a tool's `toModelOutput` makes of a result. A throw must not pass for a failure of the call. */
export async function modelOutputOf(
  tool: Tool,
  call: Parameters<NonNullable<Tool["toModelOutput"]>>[0],
  onError: (error: unknown) => void = () => {},
): Promise<OutputForModel> {
  try {
    return (await tool.toModelOutput?.(call)) ?? plainOutput(call.output);
  } catch (error) {
    onError(error);
    return { type: "text", value: UNREADABLE };
  }
}

function plainOutput(result: unknown = null): OutputForModel {
  return typeof result === "string"
    ? { type: "text", value: result }
    : { type: "json", value: result as JSONValue };
}

/** An answer that was not stored, from what the page shows of it. */
function rebuilt({ text, calls: all }: AgentReply): Part[] {
  const calls = all.filter(
    (call) => call.outcome && !memoOf(call).providerExecuted && !isFamilyCall(call),
  );
  const reasoning = calls.flatMap((call) => memoOf(call).reasoning ?? []);
  return [
    ...reasoning.map((part) => ({ type: "reasoning" as const, ...part })),
    ...(text.trim() ? [textPart(text)] : []),
    ...calls.map((call) => ({
      type: "tool-call" as const,
      toolCallId: call.callId,
      toolName: call.name,
      // A call that was cut off, or malformed, may have no object for an input.
      input: typeof call.input === "object" && call.input !== null ? call.input : {},
      providerOptions: memoOf(call).providerOptions,
    })),
  ];
}

/** For a tool that the provider runs. A call that nobody answered is not approved. */
function approvalResponse(step: ModelStep, approvalId: string, call: CallRecord): ToolPart {
  const type = "tool-approval-response";
  const response = { type, approvalId, providerExecuted: true } as const;
  const spent = whyYesIsSpent(step, call);
  if (spent) return { ...response, approved: false, reason: spent };
  const byRule = step.results.find((part) => part.type === type && part.approvalId === approvalId);
  const { allow: approved = false, expired, reason: given } = call.approval?.response ?? {};
  const reason = expired ? textForModel(call) : given;
  return byRule ?? { ...response, approved, reason };
}

/** A provider runs a call whenever a request has its yes and not its result, also one that has ended. */
function whyYesIsSpent({ next }: ModelStep, call: CallRecord): string | undefined {
  const { outcome } = call;
  if (!outcome || outcome === "denied" || outcome === "expired") return undefined;
  if (outcome !== "succeeded" && outcome !== "failed") return textForModel(call);
  return next && !next.answer ? `This call has run already: ${textForModel(call)}` : undefined;
}

export function storedResult({ results }: ModelStep, callId: string): ToolResultPart | undefined {
  return results.findLast(
    (part): part is ToolResultPart => part.type === "tool-result" && part.toolCallId === callId,
  );
}

async function resultOf(
  step: ModelStep,
  { toolCallId, toolName, providerOptions }: ToolCallPart,
  call: CallRecord,
  tools: ToolSet,
): Promise<ToolResultPart> {
  const part = { type: "tool-result", toolCallId, toolName, providerOptions } as const;
  const stored = storedResult(step, toolCallId);
  if (stored) return { ...part, output: withEditNote(stored.output, call) };
  const { input, outcome, result } = call;
  if (outcome === "denied" || outcome === "expired")
    return { ...part, output: { type: "execution-denied", reason: textForModel(call) } };
  if (outcome !== "succeeded")
    return { ...part, output: { type: "error-text", value: textForModel(call) } };
  const tool = step.marked ? undefined : tools[toolName];
  const output = tool
    ? await modelOutputOf(tool, { toolCallId, input, output: result ?? null })
    : plainOutput(result);
  return { ...part, output: withEditNote(output, call) };
}

function withEditNote(output: OutputForModel, call: CallRecord): OutputForModel {
  const note = editNote(call);
  if (!note || !("value" in output)) return output;
  if (output.type === "content") return { ...output, value: [textPart(note), ...output.value] };
  const type = output.type.startsWith("error") ? "error-text" : "text";
  return { type, value: `${note}\n${textOfOutput(output)}` };
}

export function textOfOutput(output: OutputForModel): string {
  if (output.type === "execution-denied") return output.reason ?? "This call was denied.";
  if (output.type === "content")
    return output.value.map((part) => (part.type === "text" ? part.text : "[a file]")).join("\n");
  return typeof output.value === "string" ? output.value : JSON.stringify(output.value);
}
