import type { ToolOutcome } from "#protocol";
import { callKey, stampsOf } from "../journal/events.js";
import type { AskRequest, AskResponse, CallRef, EventOf, Input } from "../journal/events.js";
import type { JournalEvent, LoggedEvent, Stamps } from "../journal/events.js";

/** What started or steered a turn: a prompt, or word from the application or another agent. */
export interface InputMessage {
  role: "user";
  turnId: string;
  input: Input;
  /** It joined the turn, and did not start it. */
  steered?: true;
}

/** One answer of a model: a thought, a text and tool calls, any of which can be empty. */
export interface AgentReply extends Omit<Stamps, "late"> {
  role: "assistant";
  turnId: string;
  reasoning: string;
  text: string;
  calls: CallRecord[];
  /** The agent's own note on the text. */
  memo?: unknown;
}

export type Message = InputMessage | AgentReply;

/** What an agent stored for itself, with `memo_stored` or on a compaction. */
export interface Memo extends Omit<Stamps, "late"> {
  role: "memo";
  turnId: string;
  memo: unknown;
}

/** How a call ended. After a failure or a denial, `result` says why. */
export interface CallEnding {
  outcome: ToolOutcome;
  result?: unknown;
}

/** A tool call as the journal has it. It has no `outcome` while it is open. */
export interface CallRecord extends Partial<CallEnding> {
  callId: string;
  name: string;
  /** As last revised, by the agent or by the user who approved it. */
  input: unknown;
  /** The last approval that was asked for it, with no `response` until it is answered. */
  approval?: {
    request: Extract<AskRequest, { kind: "approval" }>;
    response?: Extract<AskResponse, { kind: "approval" }>;
    /** The `reading` that it was asked with. */
    reading?: string;
    /** With a `reading`: the call's input before any user changed it. */
    firstInput?: unknown;
    /** What the user changed the input to, at an approval that then had to be asked for again. */
    earlierEdit?: unknown;
  };
  /** It was handed to the browser. */
  client?: true;
  /** The agent's own note on the call. */
  memo?: unknown;
}

export function endingOf(completed: EventOf<"tool_call_completed">): CallEnding {
  return { outcome: completed.outcome, result: completed.thrown ?? completed.result };
}

/** Folds a journal, or its outline, into whole messages. */
export async function messagesOf(events: AsyncIterable<LoggedEvent>): Promise<Message[]> {
  return (await messagesAndMemosOf(events)).filter((entry) => entry.role !== "memo");
}

export async function messagesAndMemosOf(
  events: AsyncIterable<LoggedEvent>,
): Promise<(Message | Memo)[]> {
  const conversation = new MessageFold();
  for await (const { event } of events) conversation.note(event);
  return conversation.messages;
}

class MessageFold {
  readonly messages: (Message | Memo)[] = [];
  readonly #replies = new Map<string, AgentReply>();
  readonly #calls = new Map<string, CallRecord>();
  readonly #approvals = new Map<string, NonNullable<CallRecord["approval"]>>();
  #turnId = "";

  note(event: JournalEvent): void {
    switch (event.type) {
      case "turn_started":
        this.#turnId = event.turnId;
        this.messages.push({ role: "user", turnId: event.turnId, input: event.input });
        break;
      case "input_taken":
        this.messages.push({
          role: "user",
          turnId: this.#turnId,
          input: event.input,
          steered: true,
        });
        break;
      case "reasoning_part":
        this.#reply(event).reasoning = event.text;
        break;
      case "text_part":
        if (event.text !== "") this.#reply(event).text = event.text;
        if (event.memo !== undefined) this.#reply(event).memo = event.memo;
        break;
      case "memo_stored":
      case "compaction_applied": {
        const { memo } = event;
        if (memo !== undefined)
          this.messages.push({ role: "memo", turnId: this.#turnId, memo, ...stampsOf(event) });
        break;
      }

      case "tool_call_requested":
        this.#add(event, { name: event.name, input: event.args, memo: event.memo });
        break;
      case "tool_call_revised":
        this.#revise(event, { input: event.args, client: event.client, memo: event.memo });
        break;
      case "tool_call_completed":
        this.#revise(event, { ...endingOf(event), memo: event.memo });
        break;
      case "ask_raised":
        if (event.call && event.request.kind === "approval") {
          const { request, reading } = event;
          const { input, approval: before } = this.#calls.get(callKey(event.call)) ?? {};
          const firstInput = before?.firstInput ?? input;
          const earlierEdit = before?.response?.input ?? before?.earlierEdit;
          const approval = { request, ...(reading && { reading, firstInput, earlierEdit }) };
          this.#approvals.set(event.askId, approval);
          this.#revise(event.call, { approval });
        }
        break;
      case "ask_answered": {
        const approval = this.#approvals.get(event.askId);
        if (approval && event.response.kind === "approval") approval.response = event.response;
        break;
      }

      case "child_created":
        if (!event.forCall) this.#add(event, familyCallOf(event));
        break;
      case "message_sent":
      case "family_call_failed":
        this.#add(event, familyCallOf(event));
        break;
      default:
    }
  }

  #reply(event: Stamps & { sampleId: string }): AgentReply {
    let reply = this.#replies.get(event.sampleId);
    if (!reply) {
      const turnId = this.#turnId;
      reply = { role: "assistant", turnId, reasoning: "", text: "", calls: [], ...stampsOf(event) };
      this.#replies.set(event.sampleId, reply);
      this.messages.push(reply);
    }
    return reply;
  }

  #add(event: CallRef & Stamps, fields: Omit<CallRecord, "callId">): void {
    const call = { callId: event.callId, ...fields };
    this.#calls.set(callKey(event), call);
    this.#reply(event).calls.push(call);
  }

  #revise(ref: CallRef, changes: Partial<CallRecord>): void {
    const given = Object.entries(changes).filter(([, value]) => value !== undefined);
    Object.assign(this.#calls.get(callKey(ref)) ?? {}, Object.fromEntries(given));
  }
}

/** A spawn, a send or a finish, as the tool call that a model would have made for it. */
export function familyCallOf(
  event: EventOf<"child_created" | "message_sent" | "family_call_failed">,
): Pick<CallRecord, "name" | "input"> & CallEnding {
  if (event.type === "family_call_failed")
    return { name: event.name, input: event.args, outcome: "failed", result: event.error };
  const outcome = "succeeded";
  if (event.type === "child_created") {
    const input = { agent_name: event.agent, input: event.input, name: event.name };
    return { name: "spawn", input, outcome, result: event.childId };
  }
  return event.finished
    ? { name: "finish", input: { result: JSON.parse(event.text) }, outcome }
    : { name: "send", input: { agent_id: event.recipientId, input: event.text }, outcome };
}
