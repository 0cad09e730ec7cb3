/** The session as an AG-UI endpoint takes it. All of it is read from the journal. */
import type { ContentPart, Message as ThreadMessage } from "@ag-ui/client";
import { essenceOf, fileOf, type ContentBlock } from "#protocol";
import { attachmentsOf } from "../../runtime/index.js";
import type {
  AgentOutput,
  AgentReply,
  CallRecord,
  Input,
  Memo,
  Message,
  Turn,
} from "../../runtime/index.js";
import { hasBytes, leftOutNote, type RequestFiles } from "../request-files.js";
import { CONTINUE, textForModel } from "../shared/calls.js";

/** The name, and the id, of the JSON part that shows the endpoint's state. */
export const STATE_PART = "state";

/**
 * The endpoint's own ids, kept on a reply or a call. One that stores its threads matches messages
 * by id, and would take any other for a new message.
 */
export interface MessageIds {
  messageId?: string;
  resultId?: string;
  /** A call's arguments as they came, where they hold a number that parsing would round. */
  exactArguments?: string;
}

/** What the endpoint needs back beside the messages. It is stored where no client is sent it. */
type Note =
  /** A reasoning message stands here. */
  | { type: "reasoning"; id: string }
  /** For a message or a call. `content` is that of a reasoning message. */
  | { type: "encrypted"; id: string; encryptedValue: string; content?: string }
  /** The endpoint keeps this message under another id. */
  | { type: "renamed"; id: string; to: string };

export function noteOf(note: Note): AgentOutput {
  return { type: "memo_stored", memo: { agUi: note } };
}

function noteIn(entry: Message | Memo): Note | undefined {
  return entry.role === "memo" ? Object(entry.memo).agUi : undefined;
}

export function filesIn(message: Message): ContentBlock[] {
  return message.role === "user" ? attachmentsOf(message.input).filter(hasBytes) : [];
}

/** A call in `resumedCalls` gets no result here, because the run's `resume` says how it went. */
export async function threadMessagesOf(
  entries: (Message | Memo)[],
  files: RequestFiles,
  resumedCalls: ReadonlySet<string>,
): Promise<ThreadMessage[]> {
  const thread: ThreadMessage[] = [];
  let index = -1;
  for (const message of entries) {
    if (message.role === "memo") {
      const note = noteIn(message);
      if (note?.type === "reasoning") thread.push({ id: note.id, role: "reasoning", content: "" });
      continue;
    }
    index++;
    if (message.role === "user") {
      thread.push({
        id: message.turnId,
        role: "user",
        content: await contentOf(message.input, files),
      });
    } else if (message.text || message.calls.length > 0) {
      const previous = thread.findLast(({ role }) => role === "assistant");
      thread.push(assistantMessageOf(message, `${message.turnId}-${index}`, previous?.id));
      const ended = message.calls.filter(
        ({ callId, outcome }) => outcome && !resumedCalls.has(callId),
      );
      thread.push(...ended.map(toolMessageOf));
      // `resume` can only say that such a call is cancelled, and the model would think it had not run.
      const lost = message.calls.filter(
        ({ callId, outcome }) => outcome === "unknown" && resumedCalls.has(callId),
      );
      for (const call of lost) {
        thread.push({
          id: `${call.callId}-unknown`,
          role: "user",
          content: `[${call.name}] ${textForModel(call)}`,
        });
      }
    }
  }
  const last = thread.findLast(({ role }) => role !== "reasoning");
  if (last?.role === "assistant" && !last.toolCalls) {
    thread.push({ id: `${last.id}-continue`, role: "user", content: CONTINUE });
  }
  return withNotes(thread, entries.map(noteIn));
}

/** Reasoning that has no encrypted value is left out: no provider takes it back. */
function withNotes(thread: ThreadMessage[], notes: (Note | undefined)[]): ThreadMessage[] {
  const newIds = new Map<string, string>();
  const encrypted = new Map<string, { encryptedValue: string; content?: string }>();
  for (const note of notes) {
    if (note?.type === "renamed") newIds.set(note.id, note.to);
    if (note?.type === "encrypted") encrypted.set(note.id, note);
  }
  return thread.flatMap((message): ThreadMessage | [] => {
    const { encryptedValue, content = "" } = encrypted.get(message.id) ?? {};
    if (message.role === "reasoning")
      return encryptedValue ? { ...message, content, encryptedValue } : [];
    const id = newIds.get(message.id) ?? message.id;
    if (message.role !== "assistant") return { ...message, id };
    const toolCalls = message.toolCalls?.map((call) => ({
      ...call,
      encryptedValue: encrypted.get(call.id)?.encryptedValue,
    }));
    return { ...message, id, encryptedValue, toolCalls };
  });
}

function assistantMessageOf(
  reply: AgentReply,
  fallbackId: string,
  previousId?: string,
): ThreadMessage {
  const { text, calls } = reply;
  const id = [reply, ...calls].map(idsOf).find((ids) => ids.messageId)?.messageId;
  const toolCalls = calls.map((call) => ({
    id: call.callId,
    type: "function" as const,
    function: {
      name: call.name,
      arguments: idsOf(call).exactArguments ?? JSON.stringify(call.input ?? {}),
    },
  }));
  return {
    // A message whose text goes on after a call is two replies here.
    id: id === undefined || id === previousId ? fallbackId : id,
    role: "assistant",
    ...(text && { content: text }),
    ...(calls.length > 0 && { toolCalls }),
  };
}

function toolMessageOf(call: CallRecord): ThreadMessage {
  const content = textForModel(call);
  return {
    id: resultIdOf(call.callId, idsOf(call)),
    role: "tool",
    toolCallId: call.callId,
    content,
    ...(call.outcome !== "succeeded" && { error: content }),
  };
}

export function resultIdOf(callId: string, { resultId }: MessageIds): string {
  return resultId ?? `${callId}-result`;
}

export function idsOf({ memo }: AgentReply | CallRecord): MessageIds {
  return memo ?? {};
}

async function contentOf(input: Input, files: RequestFiles): Promise<string | ContentPart[]> {
  const { text } = input;
  const parts = await Promise.all(attachmentsOf(input).map((block) => partOf(block, files)));
  if (parts.length === 0) return text;
  return text ? [{ type: "text", text }, ...parts] : parts;
}

async function partOf(block: ContentBlock, files: RequestFiles): Promise<ContentPart> {
  const file = fileOf(block);
  // A link is whatever the client says it is, so the endpoint is not asked to fetch it.
  if (!file || !hasBytes(block)) return { type: "text", text: JSON.stringify(block) };
  const bytes = await files.read(block);
  if (!bytes) return { type: "text", text: leftOutNote(block) };
  const mimeType = essenceOf(file.mimeType);
  const type = (["image", "audio", "video"] as const).find((kind) =>
    mimeType.startsWith(`${kind}/`),
  );
  const source = { type: "data", value: bytes.toString("base64"), mimeType } as const;
  return { type: type ?? "document", source, metadata: { filename: file.name } };
}

/** The state that the endpoint last reported. */
export async function threadStateOf(turn: Turn): Promise<unknown> {
  let state: unknown = {};
  for await (const { event } of turn.history(0, { chunks: false })) {
    if (event.type === "text_part" && event.part?.name === STATE_PART) state = event.part.data;
  }
  return state;
}
