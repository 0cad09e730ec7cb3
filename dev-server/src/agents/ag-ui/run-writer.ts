import { isDeepStrictEqual } from "node:util";
import type {
  AgentSubscriber,
  Interrupt,
  Message as ThreadMessage,
  RunFinishedEvent,
} from "@ag-ui/client";
import type { CallRecord, Turn } from "../../runtime/index.js";
import { CallWriter } from "./call-writer.js";
import { waitingCallIn } from "./interrupts.js";
import { interruptIn, withoutChat } from "./langgraph.js";
import { MessageWriter, type Emit } from "./message-writer.js";
import type { AgUiOptions } from "./options.js";
import { noteOf, STATE_PART } from "./thread.js";

export type RunEnding =
  /** A run that was `idle` said and did nothing, but for raising its interrupts. */
  | { type: "finished"; interrupts: Interrupt[]; idle: boolean }
  | { type: "cancelled" }
  | { type: "failed"; message: string };

const IDLE_EVENTS = new Set<string>(["RUN_STARTED", "CUSTOM", "RUN_FINISHED"]);

/** Writes one run's events to the turn. */
export class RunWriter {
  /** Unset if the stream broke off. */
  ending: RunEnding | undefined;
  readonly #emit: Emit;
  readonly #messages: MessageWriter;
  readonly #calls: CallWriter;
  readonly #interrupts: Interrupt[] = [];
  #snapshot: ThreadMessage[] = [];
  /** The state as last reported, and as last written. */
  #state: { reported?: unknown; written?: unknown } = {};
  #idle = true;

  constructor(
    turn: Turn,
    options: AgUiOptions,
    earlierCalls: CallRecord[],
    abort: AbortController,
  ) {
    // The client would only print what a subscriber throws, and go on.
    this.#emit = async (output) => {
      try {
        await turn.emit(output);
      } catch (error) {
        abort.abort(error);
      }
    };
    this.#messages = new MessageWriter(this.#emit);
    this.#calls = new CallWriter(this.#emit, options, earlierCalls);
  }

  /** The client waits for each of these, so a slow store holds the events back. */
  readonly subscriber: AgentSubscriber = {
    onEvent: ({ event }) => void (this.#idle &&= IDLE_EVENTS.has(event.type)),

    onTextMessageStartEvent: ({ event }) => this.#messages.start("text", event.messageId),
    onTextMessageContentEvent: ({ event }) =>
      this.#messages.add("text", event.messageId, event.delta),
    onTextMessageEndEvent: async ({ event }) => {
      await this.#messages.end("text", event.messageId);
      await this.#writeState();
    },
    onReasoningMessageContentEvent: ({ event }) =>
      this.#messages.add("reasoning", event.messageId, event.delta),
    onReasoningMessageEndEvent: ({ event }) => this.#messages.end("reasoning", event.messageId),
    onReasoningEncryptedValueEvent: ({ event: { subtype, entityId: id, encryptedValue } }) =>
      subtype === "tool-call" || this.#messages.isText(id) || this.#calls.hasParent(id)
        ? this.#emit(noteOf({ type: "encrypted", id, encryptedValue }))
        : this.#messages.encryptReasoning(id, encryptedValue),

    onToolCallStartEvent: ({ event }) =>
      this.#calls.start(event.toolCallId, event.toolCallName, event.parentMessageId),
    onToolCallArgsEvent: ({ event }) => this.#calls.addArguments(event.toolCallId, event.delta),
    onToolCallEndEvent: ({ event }) => this.#calls.endArguments(event.toolCallId),
    onToolCallResultEvent: ({ event }) =>
      this.#calls.complete(event.toolCallId, event.messageId, event.content),

    onMessagesSnapshotEvent: ({ event }) => void (this.#snapshot = event.messages),
    onStateChanged: ({ state, input }) => {
      const reported = withoutChat(state);
      const isNothing = isDeepStrictEqual([reported, input?.state], [{}, {}]);
      if (!isNothing || this.#state.reported !== undefined) this.#state.reported = reported;
      return this.#writeState();
    },
    onCustomEvent: ({ event }) => {
      const interrupt = interruptIn(event, `interrupt-${this.#interrupts.length}`);
      if (interrupt) this.#interrupts.push(interrupt);
    },
    onRunFinishedEvent: ({ event, input }) => this.#finish(event, input.messages),
    onRunErrorEvent: async ({ event: { message }, input }) => {
      await this.#writeRest(input.messages);
      this.ending = { type: "failed", message };
    },
  };

  /** For a stream that has broken off: writes the text and the state that had to wait. */
  async flush(): Promise<void> {
    await this.#messages.endAll();
    await this.#writeState();
  }

  async #finish({ outcome, usage = [] }: RunFinishedEvent, sent: ThreadMessage[]): Promise<void> {
    await this.#writeRest(sent);
    const interrupts =
      outcome?.type === "interrupt" ? outcome.interrupts.map(this.#filledIn) : this.#interrupts;
    for (const call of interrupts.map(waitingCallIn))
      if (call)
        await this.#calls.addWhole(call.callId, call.name, JSON.stringify(call.input ?? {}));
    if (interrupts.length > 0) await this.#calls.pause();

    let used = 0;
    for (const { inputTokens = 0, outputTokens = 0, totalTokens } of usage)
      used += totalTokens ?? inputTokens + outputTokens;
    if (used > 0) await this.#emit({ type: "usage_reported", used, size: 0 });
    const idle = this.#idle;
    this.ending = outcome?.type === "cancelled" ? outcome : { type: "finished", interrupts, idle };
  }

  /** Where LangGraph tells of an interrupt in both ways, only its own event has the graph's schema. */
  readonly #filledIn = (interrupt: Interrupt): Interrupt => ({
    ...this.#interrupts.find(({ id }) => id === interrupt.id),
    ...interrupt,
  });

  /** A snapshot is read only now, when it is known what the stream has left out. */
  async #writeRest(sent: ThreadMessage[]): Promise<void> {
    await this.flush();
    const messages = sincePrompt(this.#snapshot, sent);
    const shown = [...textsOf(sincePrompt(sent, sent)), ...this.#messages.texts];
    const { unshown, renamed } = compareReplies(textsOf(messages), shown);
    for (const [id, to] of renamed) await this.#emit(noteOf({ type: "renamed", id, to }));
    const known = new Set(sent.map(({ id }) => id));
    for (const message of messages.filter(({ id }) => !known.has(id))) {
      const { id } = message;
      if (message.role === "tool")
        await this.#calls.complete(message.toolCallId, id, message.content, !!message.error);
      if (message.role !== "assistant") continue;
      if (unshown.has(id)) {
        await this.#messages.add("text", id, message.content!);
        await this.#messages.end("text", id);
      }
      for (const { id: callId, function: call } of message.toolCalls ?? [])
        await this.#calls.addWhole(callId, call.name, call.arguments, id);
    }
  }

  /** A new part would cut a reply in two, so the state waits for the reply's end. */
  async #writeState(): Promise<void> {
    const { reported: data, written } = this.#state;
    const cutsText = written === undefined && this.#messages.isMidText;
    if (cutsText || isDeepStrictEqual(data, written)) return;
    this.#state.written = structuredClone(data);
    await this.#emit({ type: "part_updated", name: STATE_PART, id: STATE_PART, data });
  }
}

/** The messages that answer the newest prompt. An endpoint may add prompts of its own after it. */
function sincePrompt(messages: ThreadMessage[], sent: ThreadMessage[]): ThreadMessage[] {
  const promptId = sent.findLast(({ role }) => role === "user")?.id;
  const byId = messages.findLastIndex(({ id }) => id === promptId);
  const prompt = byId === -1 ? messages.findLastIndex(({ role }) => role === "user") : byId;
  return messages.slice(prompt + 1);
}

function textsOf(messages: ThreadMessage[]): [id: string, text: string][] {
  return messages.flatMap(({ id, role, content }) =>
    role === "assistant" && content ? [[id, content]] : [],
  );
}

/**
 * Finds the replies that were not shown. A snapshot need not use the ids of the stream, and a stream
 * can join replies under one id, so a reply is also known by its text.
 */
function compareReplies(
  replies: [id: string, text: string][],
  shown: [id: string, text: string][],
): { unshown: Set<string>; renamed: [id: string, to: string][] } {
  const unmatched = new Map(shown.filter(([, text]) => text !== ""));
  const others = replies.filter(([id]) => !unmatched.has(id));
  const taken = new Set<string>();
  const take = (id: string, text: string): void => {
    const whole = unmatched.get(id)!;
    unmatched.set(id, whole.startsWith(text) ? whole.slice(text.length) : "");
    taken.add(id);
  };
  for (const [id, text] of replies) if (unmatched.has(id)) take(id, text);

  const unshown = new Set<string>();
  const renamed: [string, string][] = [];
  for (const [id, text] of others) {
    const [twin] = [...unmatched].find(([, rest]) => rest.startsWith(text)) ?? [];
    if (twin === undefined) unshown.add(id);
    else {
      if (!taken.has(twin)) renamed.push([twin, id]);
      take(twin, text);
    }
  }
  return { unshown, renamed };
}
