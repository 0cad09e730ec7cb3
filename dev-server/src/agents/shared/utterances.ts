import { fileOf, type ContentBlock } from "#protocol";
import { agentMessageOf, attachmentsOf, promptIn } from "../../runtime/index.js";
import type {
  AgentOutput,
  Input,
  JournalEvent,
  LoggedEvent,
  Message,
} from "../../runtime/index.js";

export type Speaker =
  | { kind: "person"; name: string | undefined }
  /** Without a seat, the only agent of a session that is no room. */
  | { kind: "agent"; seat: string | undefined; inOwnSession: boolean };

/** Something that was said in a room. */
export interface Utterance {
  seq: number;
  speaker: Speaker;
  text: string;
  /** The pieces of one message have the same `sampleId`. */
  sampleId?: string;
}

/** What the subagents that an external agent runs by itself are spawned as. */
export const SUBAGENT = "subagent";

/**
 * Whether an input only reports that such a subagent has ended, which its agent knows already.
 * In a room the sender is named `<member>/subagent`.
 */
export function isFromSubagent({ origin, senderName }: Input): boolean {
  const reports = origin === "finished" || origin === "turn_ended";
  return reports && senderName?.split("/").at(-1) === SUBAGENT;
}

/** Whether a member may learn of an event. Queued inputs, answers to asks and words to children are kept from all. */
export function isVisibleTo(seat: string | undefined, event: JournalEvent): boolean {
  switch (event.type) {
    case "input_queued":
    case "ask_answered":
    case "child_created":
    case "message_sent":
    case "family_call_failed":
      return false;
    default: {
      const { visibleTo } = event.type === "turn_started" ? event.input : event;
      return visibleTo === undefined || (seat !== undefined && visibleTo.includes(seat));
    }
  }
}

/** Thoughts, tool calls and the application's instructions are not messages. */
export function utteranceIn({ seq, event }: LoggedEvent): Utterance | undefined {
  // Text that comes after its turn gets no `text_part` until its author speaks again, so its deltas are read.
  if ((event.type === "text_part" && !event.late) || (event.type === "text_delta" && event.late)) {
    const text = withFileNames(event.text, "attachments" in event ? event.attachments : []);
    if (text === "") return undefined;
    const speaker = { kind: "agent", seat: event.author, inOwnSession: !event.standalone } as const;
    return { seq, speaker, text, sampleId: event.sampleId };
  }
  const { input } = promptIn(event) ?? {};
  if (!input || isFromSubagent(input)) return undefined;
  const speaker = speakerOf(input);
  const text = withFileNames(textOf(input), attachmentsOf(input));
  return speaker && { seq, speaker, text };
}

export function speakerOf({ origin, senderName, submittedBy }: Input): Speaker | undefined {
  if (origin === "user") return { kind: "person", name: senderName ?? submittedBy };
  const fromAgent = origin === "member" || origin === "message" || origin === "finished";
  return fromAgent
    ? { kind: "agent", seat: senderName, inOwnSession: origin === "member" }
    : undefined;
}

/** An input without its prefix. A task's result is JSON, and one that is text reads better as such. */
export function textOf(input: Input): string {
  const { text } = agentMessageOf(input) ?? input;
  return input.origin === "finished" && text.startsWith('"') ? JSON.parse(text) : text;
}

/** An agent that missed a message is told only the names of its files. */
function withFileNames(text: string, files: ContentBlock[] = []): string {
  return files.length === 0 ? text : `${text} (attached: ${namesOf(files)})`.trim();
}

export function namesOf(files: ContentBlock[]): string {
  return files.map((block) => fileOf(block)?.name).join(", ");
}

/** What an agent says in one run: its messages, without thoughts and tool calls. */
export class ReplyText {
  readonly #messages: string[] = [];
  #open = false;

  get text(): string {
    return this.#messages.join("\n\n").trim();
  }

  note(output: AgentOutput): void {
    if (output.type === "text_delta") {
      this.#messages.push((this.#open ? this.#messages.pop() : "") + output.text);
      this.#open = true;
    } else if (
      ["reasoning_delta", "tool_call_requested", "sample_completed"].includes(output.type)
    ) {
      this.#open = false;
    }
  }
}

/** Agents comment as they work, so a child's result is only the last thing that it said. */
export function lastReplyIn(messages: Message[]): string {
  const texts = messages.map((message) => (message.role === "assistant" ? message.text : ""));
  return texts.findLast((text) => text.trim() !== "") ?? "";
}
