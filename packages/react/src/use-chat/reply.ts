/** The one mapping from a session to the AI SDK's UI message chunks. It sends none that version 6 lacks. */
import type { DynamicToolUIPart, FinishReason, UIMessage, UIMessageChunk } from "ai";
import { outcomeOf, type Entry, type TextEntry, type ToolEntry } from "tantra-acp/client";
import { sequelsIn, userKey, type AskRecord, type PendingAsk, type Snapshot } from "#engine";
import { entryOf } from "#entries";
import { filesIn, type ContentBlock } from "#protocol";

/** A file's chunk has to wait for its bytes. */
type Chunks<Result = void> = Generator<UIMessageChunk | Promise<UIMessageChunk>, Result>;

/** A tool part, of which the mapping needs no more than this. */
export type Call = Pick<DynamicToolUIPart, "toolCallId" | "state" | "title" | "errorText"> & {
  toolName?: string;
  input?: unknown;
  output?: unknown;
  approval?: { id: string; approved?: boolean; reason?: string };
  /** False only while it is the page's to run. `onToolCall` and automatic sends pass over the rest. */
  providerExecuted?: boolean;
};

/** `useChat` knows no questions, so each is a call of this tool in the page. */
const ASK_USER = "askUser";

const FINISH_REASONS: Record<string, FinishReason> = {
  max_tokens: "length",
  refusal: "content-filter",
};

/**
 * The assistant's message for one prompt: all entries up to the next prompt. It knows what the page
 * has of that message, and each `read` gives the chunks that bring the page up to date.
 */
export class Reply {
  /** The tool parts as the page has them. */
  readonly calls = new Map<string, Call>();
  /** At the last `read`, the transcript had a call that has neither started nor asked. */
  hasUnstarted = false;
  /** Empty for what comes before the first prompt, such as a greeting. */
  readonly #promptId: string;
  readonly #fileChunk: (block: ContentBlock) => Promise<UIMessageChunk>;
  /** By type of part: how much the page had before, which is not sent again. */
  readonly #had: Record<string, number> = {};
  /** By entry and type of part: how much has been sent or passed over. */
  readonly #sent = new Map<string, number>();
  readonly #read = new Map<string, Entry>();
  /** The calls outside the transcript that have been seen to wait. */
  readonly #waited = new Set<string>();
  /** The chunks that end the parts which still stream, by entry. */
  readonly #open = new Map<string, UIMessageChunk>();
  /** The calls of the last step, which is all that the SDK looks at. Undefined before the first. */
  #step: string[] | undefined;
  /** A prompt that never shows was dropped by a Stop. */
  #ending: UIMessageChunk = { type: "abort" };

  constructor(
    promptId: string,
    fileChunk: (block: ContentBlock) => Promise<UIMessageChunk>,
    parts: UIMessage["parts"] = [],
  ) {
    this.#promptId = promptId;
    this.#fileChunk = fileChunk;
    for (const part of parts) {
      this.#had[part.type] = (this.#had[part.type] ?? 0) + ("text" in part ? part.text.length : 1);
      if (part.type === "step-start") this.#step = [];
      if (!("toolCallId" in part)) continue;
      this.calls.set(part.toolCallId, part);
      this.#step?.push(part.toolCallId);
    }
  }

  /** The page has something to answer, and no tool of the same step keeps the SDK from sending that. */
  get waitsForPage(): boolean {
    return [...this.calls.values()].some(isPages) && !this.#stepHas(isRunning);
  }

  /** `waits` has the tree's asks and its calls for a page. Returns whether a later prompt has begun. */
  *read(snapshot: Snapshot, waits: Call[]): Chunks<boolean> {
    const { state, view, feed } = snapshot;
    const { asks, earlyStops } = sequelsIn(feed!);
    const promptKey = userKey(this.#promptId);
    const start = this.#promptId ? state.entryKeys.lastIndexOf(promptKey) : 0;
    const waiting = new Map(waits.map((call) => [call.toolCallId, call]));
    const shown = new Set<string>();
    let followed = false;
    this.hasUnstarted = false;
    for (const key of start < 0 ? [] : state.entryKeys.slice(start)) {
      const entry = entryOf(view!, key)!;
      if ((followed = entry.kind === "user" && key !== promptKey)) break;
      const records = asks.get(key) ?? [];
      if (entry.kind === "tool") {
        const call = callOf(entry, waiting.get(entry.id), records);
        if (call) yield* this.#call(call);
        else this.hasUnstarted = true;
        shown.add(entry.id);
      }
      if (this.#read.get(key) !== entry) yield* this.#content(key, entry);
      this.#read.set(key, entry);
      for (const record of records) {
        const { askId, answer } = record;
        if (!answer || record.kind === "approval") continue;
        const { text, values, allow } = answer;
        const output = text ?? values ?? allow ?? null;
        const call = { ...questionCall(askId, record), ...this.calls.get(askId), output };
        yield* this.#call({ ...call, state: "output-available", providerExecuted: true });
        shown.add(askId);
      }
      this.#ending = endingOf(entry, earlyStops.get(key));
    }

    for (const call of followed || start < 0 ? [] : waits) {
      if (shown.has(call.toolCallId)) continue;
      // The tool that runs may be waiting for this very answer.
      if (!this.calls.has(call.toolCallId) && this.#stepHas(isRunning)) yield this.#startStep();
      yield* this.#call(call);
      shown.add(call.toolCallId);
      this.#waited.add(call.toolCallId);
    }
    // A subagent's call is not in this transcript, so all that is known is that its wait is over.
    for (const call of this.calls.values()) {
      if (shown.has(call.toolCallId)) continue;
      const denied = call.approval?.approved === false;
      const settled = this.#waited.has(call.toolCallId) ? "output-available" : "output-error";
      const state = hasEnded(call) ? call.state : denied ? "output-denied" : settled;
      const errorText = call.errorText ?? "Nothing waits for this answer.";
      yield* this.#call({ ...call, state, errorText, providerExecuted: true });
    }
    return followed;
  }

  *finish(): Chunks {
    yield* this.#open.values();
    const ending = this.#ending;
    yield this.waitsForPage ? { type: "finish", finishReason: "tool-calls" } : ending;
  }

  *#content(key: string, entry: Entry): Chunks {
    if (entry.kind === "agent" || entry.kind === "thought") yield* this.#text(key, entry);
    if (entry.kind === "message" && this.#fresh(key, "data-agentMessage", [entry]).length > 0) {
      const { id, sender, recipient, text } = entry;
      yield { type: "data-agentMessage", id, data: { sender, recipient, text } };
    }
    const files =
      entry.kind === "tool"
        ? filesIn(entry.content?.flatMap((item) => (item.type === "content" ? item.content : [])))
        : ((entry as TextEntry).files ?? []);
    for (const block of this.#fresh(key, "file", files)) yield this.#fileChunk(block);
  }

  *#text(key: string, { kind, id, text, final, part, sources = [] }: TextEntry): Chunks {
    const type = kind === "agent" ? "text" : "reasoning";
    const delta = this.#fresh(key, type, text);
    if (delta && !this.#open.has(key)) {
      const stepIsOver = this.#step?.length !== 0 && !this.#stepHas((call) => !hasEnded(call));
      if (stepIsOver) yield this.#startStep();
      this.#open.set(key, { type: `${type}-end`, id });
      yield { type: `${type}-start`, id };
    }
    if (delta) yield { type: `${type}-delta`, id, delta };
    if (final && this.#open.has(key)) yield this.#open.get(key)!;
    if (final) this.#open.delete(key);
    if (part) yield { type: `data-${part.name}`, id, data: part.data };
    for (const { url, title } of this.#fresh(key, "source-url", sources))
      yield { type: "source-url", sourceId: url, url, title };
  }

  /** Moves a tool part on to the state of `call`. */
  *#call(call: Call): Chunks {
    const { toolCallId, toolName = "", title, input = {}, state, providerExecuted = true } = call;
    const old = this.calls.get(toolCallId);
    // The page's own word that a call has ended is replaced with the server's.
    const isFinal = old && hasEnded(old) && (old.providerExecuted || old.state === "output-denied");
    if (isFinal && !isPages(call)) return;
    const sameInput = old && (old.input === input || isSameJson(old.input, input));
    if (sameInput && old.state === state && !!old.providerExecuted === providerExecuted) return;
    // What the page has answered stays so until there is more to say.
    if (sameInput && isAnswered(old) && isRunning(call)) return;
    if (!this.#step) yield this.#startStep();
    if (!old) this.#step!.push(toolCallId);
    const base = { toolCallId, providerExecuted };
    if (!sameInput || state === "input-available")
      yield { type: "tool-input-available", ...base, toolName, title, input };
    if (state === "approval-requested" || (state === "output-denied" && !old?.approval))
      yield { type: "tool-approval-request", toolCallId, approvalId: call.approval!.id };
    if (state === "output-denied") yield { type: "tool-output-denied", toolCallId };
    if (state === "output-available")
      yield { type: "tool-output-available", ...base, output: call.output ?? null };
    if (state === "output-error")
      yield { type: "tool-output-error", ...base, errorText: call.errorText! };
    this.calls.set(toolCallId, { ...call, input, providerExecuted });
  }

  /** What is new of an entry's text, files or sources. */
  #fresh<All extends string | readonly unknown[]>(key: string, type: string, all: All): All {
    const sent = this.#sent.get(type + key) ?? 0;
    const had = Math.min(this.#had[type] ?? 0, Math.max(0, all.length - sent));
    if (had > 0) this.#had[type]! -= had;
    this.#sent.set(type + key, Math.max(sent, all.length));
    return all.slice(sent + had) as All;
  }

  #startStep(): UIMessageChunk {
    this.#step = [];
    return { type: "start-step" };
  }

  #stepHas(test: (call: Call) => boolean): boolean {
    return !!this.#step?.some((id) => test(this.calls.get(id)!));
  }
}

export function isSameJson(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

export function isAnswered(call: Call): boolean {
  return hasEnded(call) || call.state === "approval-responded";
}

function hasEnded({ state }: Call): boolean {
  return state.startsWith("output");
}

export function isPages({ state, providerExecuted = true }: Call): boolean {
  return state === "approval-requested" || (state === "input-available" && !providerExecuted);
}

function isRunning({ state, providerExecuted = true }: Call): boolean {
  return state === "input-available" && providerExecuted;
}

/**
 * Nothing for a call that has yet to start. It may wait for another's approval, and the SDK sends no
 * answer while a step has such a part.
 */
function callOf(
  entry: ToolEntry,
  wait: Call | undefined,
  records: readonly AskRecord[],
): Call | undefined {
  const { id: toolCallId, title, name: toolName = title ?? "tool", rawInput: input } = entry;
  const output = entry.rawOutput ?? entry.content;
  const call = { toolCallId, toolName, input, ...(title !== toolName && { title }) };
  const outcome = outcomeOf(entry);
  if (outcome === "succeeded") return { ...call, state: "output-available", output };
  if (outcome === "denied") {
    const { askId: id = toolCallId, answer } = records.at(-1) ?? {};
    const approval = { id, approved: false, reason: answer?.reason };
    return { ...call, state: "output-denied", approval };
  }
  if (outcome) {
    const errorText = typeof output === "string" ? output : `The call ended as: ${outcome}`;
    return { ...call, state: "output-error", errorText };
  }
  if (wait) return { ...wait, ...call };
  return entry.status === "pending" ? undefined : { ...call, state: "input-available" };
}

/** An ask that is being answered, or that is for somebody else to answer, shows as work that goes on. */
export function askCall(ask: PendingAsk, rootId: string): Call {
  const { askId, kind, sessionId, toolCall } = ask;
  const waits = ask.status !== "answering" && ask.canAnswer;
  const question = questionCall(askId, ask);
  if (kind !== "approval") return { ...question, providerExecuted: !waits };
  return {
    ...question,
    ...(toolCall && { toolName: toolCall.name, input: toolCall.rawInput ?? {} }),
    ...(toolCall && sessionId === rootId && { toolCallId: toolCall.id }),
    ...(waits && { state: "approval-requested", approval: { id: askId } }),
  };
}

function questionCall(toolCallId: string, question: object): Call {
  const { kind, title, options, schema, url } = question as Record<string, unknown>;
  const input = { kind, title, schema, url, ...(kind === "choice" && { options }) };
  return { toolCallId, toolName: ASK_USER, input, state: "input-available" };
}

function endingOf(last: Entry, stopReason: string | undefined): UIMessageChunk {
  const finishReason = stopReason ? (FINISH_REASONS[stopReason] ?? "other") : "stop";
  if (last.kind !== "status") return { type: "finish", finishReason };
  if (last.stopReason === "cancelled") return { type: "abort" };
  return { type: "error", errorText: last.error?.message ?? "The agent was interrupted." };
}
