import { isDeepStrictEqual } from "node:util";
import type * as acp from "@agentclientprotocol/sdk";
import { MAX_OUTPUT_CHARACTERS } from "../../runtime/limits.js";
import type { TurnOutput } from "./turn-output.js";
import type { HostCallbacks } from "./reports.js";
import { hasNews, ToolCall } from "./tool-call.js";

/** Writes what the agent sends into the transcript, from one prompt until the next. */
export class Transcriber {
  readonly output: TurnOutput;
  /** What the agent said, cut at each tool call. */
  readonly #segments: string[] = [""];
  readonly #prompt: string;
  readonly #callbacks: HostCallbacks;
  readonly #calls: Map<string, ToolCall>;
  readonly #summaries = new Map<string, string>();
  readonly #askedAbout = new WeakSet<ToolCall>();
  #message: { kind: string; id: string } | undefined;
  #summaryCharacters = 0;
  #attachments = 0;

  constructor(
    output: TurnOutput,
    prompt: string,
    callbacks: HostCallbacks,
    previous?: Transcriber,
  ) {
    this.output = output;
    this.#prompt = prompt;
    this.#callbacks = callbacks;
    // Background work may yet report on a call of an earlier turn.
    const inherited = previous ? [...previous.#calls] : [];
    this.#calls = new Map(inherited.filter(([, call]) => !call.finished));
  }

  get segments(): string[] {
    return this.#segments.filter((segment) => segment.trim() !== "");
  }

  get toolCalls(): number {
    return this.#segments.length - 1;
  }

  note(update: acp.SessionUpdate): void {
    const { output } = this;
    switch (update.sessionUpdate) {
      case "agent_message_chunk":
      case "agent_thought_chunk":
        return this.#chunk(update);
      case "user_message_chunk": {
        // It only repeats one of the prompt's own files.
        if (update.content.type !== "text" && output.turn.input.content) return;
        const body = textOf(update.content) ?? `[${update.content.type}]`;
        if (this.#prompt.includes(body)) return;
        const title = "The agent added to your message";
        return output.send({ type: "notice_raised", severity: "info", title, body });
      }
      case "tool_call": {
        const known = this.#calls.get(update.toolCallId);
        return known?.id === update.toolCallId && !known.ended
          ? known.update(update)
          : void this.#open(update);
      }
      case "tool_call_update": {
        const { sessionUpdate: _kind, ...fields } = update;
        const known = this.#calls.get(update.toolCallId);
        if (known) known.update(fields);
        else if (hasNews(fields)) this.#open(fields);
        return;
      }
      case "plan":
        return output.send({ type: "plan_updated", entries: update.entries });
      case "plan_update": {
        const { plan } = update;
        if (plan.type === "items") output.send({ type: "plan_updated", entries: plan.entries });
        else this.#attach("Plan", { type: "text", text: plan.content });
        return;
      }
      case "plan_removed":
        return output.send({ type: "plan_updated", entries: [] });
      case "notice": {
        const { title, description } = update;
        const severity = (["warning", "error"] as const).find((one) => one === update.severity);
        const body = description ?? undefined;
        return output.send({ type: "notice_raised", severity: severity ?? "info", title, body });
      }
      case "compaction_summary_chunk": {
        const known = this.#summaries.get(update.compactionId) ?? "";
        const more = textOf(update.content) ?? "";
        this.#summaryCharacters += update.compactionId.length + more.length;
        if (this.#summaryCharacters <= MAX_OUTPUT_CHARACTERS)
          this.#summaries.set(update.compactionId, known + more);
        return;
      }
      case "compaction_update": {
        if (update.status === "failed") {
          const [title, body] = [
            "The agent could not compact its context",
            update.error ?? undefined,
          ];
          return output.send({ type: "notice_raised", severity: "warning", title, body });
        }
        if (update.status !== "completed") return;
        const whole = update.summary?.map(textOf).join("");
        const summary = whole || (this.#summaries.get(update.compactionId) ?? "");
        return output.send({ type: "compaction_applied", summary });
      }
      default:
    }
  }

  /** The call that a permission request is about. The request may be the first word of it. */
  subjectOf(request: acp.ToolCallUpdate): ToolCall {
    const known = this.#calls.get(request.toolCallId) ?? this.#onlyCallLike(request);
    if (known && !known.ended) {
      this.#calls.set(request.toolCallId, known);
      this.#askedAbout.add(known);
      known.supplement(request);
      return known;
    }
    const { title, name, input } = known?.facts ?? {};
    return this.#open({
      ...request,
      status: undefined,
      title: request.title ?? title,
      name: request.name ?? name,
      rawInput: request.rawInput ?? input,
    });
  }

  /** Whether this turn has a card for the call. */
  shows(callId: string): boolean {
    return this.#calls.get(callId)?.output === this.output;
  }

  /** Makes the text final, and ends every call that is still open. */
  settle(): void {
    this.output.send({ type: "sample_completed" });
    for (const call of this.#calls.values()) call.cutShort();
  }

  /** Some agents ask under another id than the call's. In any doubt, the request gets its own card. */
  #onlyCallLike({ rawInput, kind, name }: acp.ToolCallUpdate): ToolCall | undefined {
    if (Object.keys(rawInput ?? {}).length === 0) return undefined;
    const agrees = (a: unknown, b: unknown): boolean => a == null || b == null || a === b;
    const [call, another] = [...this.#calls.values()].filter(
      (open) =>
        !open.ended &&
        !this.#askedAbout.has(open) &&
        isDeepStrictEqual(open.facts.input, rawInput) &&
        agrees(open.facts.kind, kind) &&
        agrees(open.facts.name, name),
    );
    return another ? undefined : call;
  }

  #open(first: acp.ToolCallUpdate): ToolCall {
    const call = new ToolCall(first, this.output, this.#callbacks);
    this.#calls.set(call.id, call);
    this.#segments.push("");
    return call;
  }

  #chunk({ sessionUpdate: kind, messageId: id, content }: Chunk): void {
    const text = textOf(content);
    if (text === undefined) return this.#attach(`Attached ${content.type}`, content);
    const apart = id != null && this.#message?.kind === kind && this.#message.id !== id;
    if (id != null) this.#message = { kind, id };
    if (apart) this.output.send({ type: "sample_completed" });
    if (kind === "agent_thought_chunk") return this.output.send({ type: "reasoning_delta", text });
    this.output.send({ type: "text_delta", text });
    const segment = this.#segments.pop() ?? "";
    this.#segments.push(segment + (apart && segment ? "\n\n" : "") + text);
  }

  /** A message holds only text, so anything else gets a card of its own. */
  #attach(title: string, block: acp.ContentBlock): void {
    const callId = `attachment:${++this.#attachments}`;
    const content = [{ type: "content" as const, content: block }];
    this.output.send({ type: "tool_call_requested", callId, name: "attachment", title });
    this.output.send({ type: "tool_call_completed", callId, outcome: "served", content });
  }
}

type Chunk = Extract<acp.SessionUpdate, { sessionUpdate: `agent_${string}_chunk` }>;

function textOf(block: acp.ContentBlock): string | undefined {
  if (block.type === "text") return block.text;
  return block.type === "resource" && "text" in block.resource ? block.resource.text : undefined;
}
