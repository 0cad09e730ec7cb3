import type { AssistantContent, JSONValue, ModelMessage, ToolResultPart, ToolSet } from "ai";
import type { FilePart, TextPart } from "ai";
import { essenceOf, fileOf, storedFileId, type ContentBlock } from "#protocol";
import { attachmentsOf } from "../../runtime/index.js";
import type { AgentReply, CallRecord, Input, Message, Turn } from "../../runtime/index.js";
import { CONTINUE, editNote, textForModel } from "../shared/calls.js";
import type { CallMemo } from "./options.js";

type AssistantPart = Exclude<AssistantContent, string>[number];
type ToolOutput = ToolResultPart["output"];

/** The session as a model takes it: each call that has ended is followed by its result. */
export async function modelMessagesOf(
  messages: Message[],
  turn: Turn,
  tools: ToolSet = {},
): Promise<ModelMessage[]> {
  const history: ModelMessage[] = [];
  for (const message of messages) {
    if (message.role === "user") {
      history.push({ role: "user", content: await userContent(message.input, turn) });
      continue;
    }
    const calls = message.calls.filter((call) => call.outcome && !memoOf(call).providerExecuted);
    const parts = assistantParts(message, calls);
    const last = history.at(-1);
    // A reply that a restart cut in two is one message to the model.
    if (last?.role === "assistant") (last.content as AssistantPart[]).push(...parts);
    else if (parts.length > 0) history.push({ role: "assistant", content: parts });
    if (calls.length > 0) {
      const content = await Promise.all(calls.map((call) => resultPart(call, tools)));
      history.push({ role: "tool", content });
    }
  }
  if (history.at(-1)?.role === "assistant") history.push({ role: "user", content: CONTINUE });
  return history;
}

export function memoOf({ memo }: CallRecord): CallMemo {
  return memo ?? {};
}

async function userContent(input: Input, turn: Turn): Promise<(TextPart | FilePart)[]> {
  const { text, origin, senderName, context } = input;
  const files = attachmentsOf(input).map((block) => filePart(block, turn));
  const parts = await Promise.all(files);
  if (context) parts.unshift(textPart(`<context>${JSON.stringify(context)}</context>`));
  const said = origin === "member" ? `[${senderName}] ${text}` : text;
  return said || parts.length === 0 ? [...parts, textPart(said)] : parts;
}

async function filePart(block: ContentBlock, turn: Turn): Promise<TextPart | FilePart> {
  const file = fileOf(block);
  if (!file) return textPart(JSON.stringify(block));
  // The SDK would fetch a URL from the server, and this one is whatever the client says it is.
  if (block.type === "resource_link" && !storedFileId(block))
    return textPart(`<link name=${JSON.stringify(file.name)}>${String(block.uri)}</link>`);
  const data = await turn.readFile(block);
  const mediaType = essenceOf(file.mimeType);
  // Most providers refuse a text file as a file.
  if (mediaType.startsWith("text/") || mediaType === "application/json") {
    const text = new TextDecoder().decode(data);
    return textPart(`<file name=${JSON.stringify(file.name)}>\n${text}\n</file>`);
  }
  return { type: "file", data, mediaType, filename: file.name };
}

function textPart(text: string): TextPart {
  return { type: "text", text };
}

function assistantParts({ text }: AgentReply, calls: CallRecord[]): AssistantPart[] {
  const reasoning = calls.flatMap((call) => memoOf(call).reasoning ?? []);
  return [
    ...reasoning.map((part) => ({ type: "reasoning" as const, ...part })),
    ...(text ? [textPart(text)] : []),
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

async function resultPart(call: CallRecord, tools: ToolSet): Promise<ToolResultPart> {
  const output = await outputOf(call, tools);
  return { type: "tool-result", toolCallId: call.callId, toolName: call.name, output };
}

async function outputOf(call: CallRecord, tools: ToolSet): Promise<ToolOutput> {
  const { callId: toolCallId, name, input, outcome, result = null } = call;
  if (outcome === "denied") return { type: "execution-denied", reason: textForModel(call) };
  if (outcome !== "succeeded") return { type: "error-text", value: textForModel(call) };
  const output: ToolOutput =
    (await tools[name]?.toModelOutput?.({ toolCallId, input, output: result })) ??
    (typeof result === "string"
      ? { type: "text", value: result }
      : { type: "json", value: result as JSONValue });
  const note = editNote(call);
  if (!note || !("value" in output)) return output;
  if (output.type === "content") return { ...output, value: [textPart(note), ...output.value] };
  return { type: "text", value: textForModel({ ...call, result: output.value }) };
}
