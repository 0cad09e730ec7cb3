import type * as acp from "@agentclientprotocol/sdk";
import { textBlock, type ContentBlock } from "#protocol";
import { KnownCalls, type FirstWord } from "./known-calls.js";
import type { TurnOutput } from "./turn-output.js";
import type { HostCallbacks } from "../reports.js";
import { hasNews, ToolCall } from "./tool-call.js";
import { MAX_OUTPUT_CHARACTERS } from "../../../runtime/limits.js";

/** An agent need not remove a plan that is finished, so the oldest are forgotten. */
const MAX_PLANS = 16;

/** Writes what the agent sends into the transcript, from one prompt until the next. */
export class Transcriber {
  readonly output: TurnOutput;
  /** What the agent said, cut at each tool call. */
  readonly #segments: string[] = [""];
  #prompt: string;
  readonly #callbacks: HostCallbacks;
  readonly #calls: KnownCalls;
  readonly #plans: Plans;
  readonly #summaries = new PatchedTexts();
  readonly #compacted = new Set<string>();
  /** What the agent's sessions tell each other. */
  readonly #sessionMessages = new PatchedTexts();
  readonly #unshownMessages = new Set<string>();
  /** The ids of the cards that are no tool calls of the agent's. */
  readonly #cards = new Map<string, string>();
  #message: { kind: string; id: string } | undefined;

  constructor(
    output: TurnOutput,
    prompt: string,
    callbacks: HostCallbacks,
    previous?: Transcriber,
  ) {
    this.output = output;
    this.#prompt = prompt;
    this.#callbacks = callbacks;
    this.#calls = new KnownCalls(previous && previous.#calls);
    this.#plans = previous ? previous.#plans : new Plans();
  }

  get segments(): string[] {
    return this.#segments.filter((segment) => segment.trim() !== "");
  }

  get toolCalls(): number {
    return this.#segments.length - 1;
  }

  /** An agent may repeat a prompt that steered it, which the transcript has already. */
  expectEcho(text: string): void {
    this.#prompt += `\n${text}`;
  }

  note(update: acp.SessionUpdate): void {
    const { output } = this;
    if (!update.sessionUpdate.startsWith("session_message")) this.#showSessionMessages();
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
        const known = this.#calls.announcedIn(update);
        return known ? known.update(update) : void this.#open(update);
      }
      case "tool_call_update": {
        const { sessionUpdate: _kind, ...fields } = update;
        const known = this.#calls.updatedBy(update);
        if (known) known.update(fields);
        else if (hasNews(fields)) this.#open(fields);
        return;
      }
      case "plan":
        return this.#showChecklist(undefined, update.entries);
      case "plan_update": {
        const { plan } = update;
        if (plan.type === "items") return this.#showChecklist(plan.planId, plan.entries);
        this.#removeChecklist(plan.planId);
        return this.#attach("Plan", textBlock(plan.content), `plan ${plan.planId}`);
      }
      case "plan_removed":
        return this.#removeChecklist(update.planId);
      case "session_message":
        this.#sessionMessages.patch(update.messageId, update.content);
        if (update.content !== undefined) this.#unshownMessages.add(update.messageId);
        return this.#showSessionMessages();
      case "session_message_chunk":
        this.#sessionMessages.append(update.messageId, update.content);
        return void this.#unshownMessages.add(update.messageId);
      case "notice": {
        const { title, description } = update;
        const severity = (["warning", "error"] as const).find((one) => one === update.severity);
        const body = description ?? undefined;
        return output.send({ type: "notice_raised", severity: severity ?? "info", title, body });
      }
      case "compaction_summary_chunk":
        return this.#summaries.append(update.compactionId, update.content);
      case "compaction_update":
        return this.#compaction(update);
      default:
    }
  }

  noteUsage({ used, size, cost }: acp.UsageUpdate): void {
    this.output.send({ type: "usage_reported", used, size, cost });
  }

  /** The call that a permission request is about. The request may be the first word of it. */
  subjectOf(request: acp.ToolCallUpdate): ToolCall {
    const known = this.#calls.askedAboutIn(request);
    if (known && !known.ended) {
      known.supplement(request);
      return known;
    }
    const { title, name, input } = known?.facts ?? {};
    const first = {
      ...request,
      status: undefined,
      title: request.title ?? title,
      name: request.name ?? name,
      rawInput: request.rawInput ?? input,
    };
    return this.#open(first, "request");
  }

  /** The id of this turn's card for a call, if it has one. */
  cardOf(toolCallId: string): string | undefined {
    const call = this.#calls.get(toolCallId);
    return call?.output === this.output ? call.id : undefined;
  }

  /** Makes the text final, and ends every call that is still open. */
  settle(): void {
    this.#showSessionMessages();
    this.output.send({ type: "sample_completed" });
    for (const call of this.#calls.all) call.cutShort();
  }

  #open(first: acp.ToolCallUpdate, source: FirstWord = "update"): ToolCall {
    const call = new ToolCall(first, this.output, this.#callbacks);
    this.#calls.add(call, source);
    this.#segments.push("");
    return call;
  }

  #showChecklist(planId: string | undefined, entries: acp.PlanEntry[]): void {
    this.#plans.replace(planId, entries);
    this.output.send({ type: "plan_updated", entries });
  }

  #removeChecklist(planId: string): void {
    if (this.#plans.remove(planId))
      this.output.send({ type: "plan_updated", entries: this.#plans.shown });
  }

  #compaction({ compactionId, status, summary, error }: acp.CompactionUpdate): void {
    this.#summaries.patch(compactionId, summary);
    if ((status !== "completed" && status !== "failed") || this.#compacted.has(compactionId))
      return;
    this.#compacted.add(compactionId);
    if (status === "completed")
      return this.output.send({
        type: "compaction_applied",
        summary: this.#summaries.get(compactionId),
      });
    const title = "The agent could not compact its context";
    this.output.send({
      type: "notice_raised",
      severity: "warning",
      title,
      body: error ?? undefined,
    });
  }

  /** Nothing marks a message's last chunk, so it is shown when something else comes. */
  #showSessionMessages(): void {
    for (const id of this.#unshownMessages)
      this.#attach(
        "Message between agents",
        textBlock(this.#sessionMessages.get(id)),
        `message ${id}`,
      );
    this.#unshownMessages.clear();
  }

  #chunk({ sessionUpdate: kind, messageId: id, content }: AgentChunk): void {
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

  /** A message holds only text, so anything else gets a card. A `key` that comes again revises its card. */
  #attach(title: string, block: ContentBlock, key = `block ${this.#cards.size}`): void {
    const content = [{ type: "content" as const, content: block }];
    const known = this.#cards.get(key);
    if (known) return this.output.send({ type: "tool_call_revised", callId: known, content });
    const callId = `attachment:${this.#cards.size + 1}`;
    this.#cards.set(key, callId);
    this.output.send({ type: "tool_call_requested", callId, name: "attachment", title });
    this.output.send({ type: "tool_call_completed", callId, outcome: "succeeded", content });
  }
}

type AgentChunk = Extract<acp.SessionUpdate, { sessionUpdate: `agent_${string}_chunk` }>;

/** A session's checklists. The page has room for one, and shows the last that changed. */
class Plans {
  /** By id, in the order of their last change. The `plan` update has no id. */
  readonly #checklists = new Map<string | undefined, acp.PlanEntry[]>();

  get shown(): acp.PlanEntry[] {
    return [...this.#checklists.values()].at(-1) ?? [];
  }

  replace(planId: string | undefined, entries: acp.PlanEntry[]): void {
    this.#checklists.delete(planId);
    this.#checklists.set(planId, entries);
    const [oldest] = this.#checklists.keys();
    if (this.#checklists.size > MAX_PLANS) this.#checklists.delete(oldest);
  }

  /** Returns whether the removed checklist was the one on the page. */
  remove(planId: string): boolean {
    const wasShown = [...this.#checklists.keys()].at(-1) === planId;
    this.#checklists.delete(planId);
    return wasShown;
  }
}

/** Texts that an agent builds by id, from chunks and replacements. Past a limit, they stop growing. */
class PatchedTexts {
  readonly #texts = new Map<string, string>();
  #characters = 0;

  get(id: string): string {
    return this.#texts.get(id) ?? "";
  }

  append(id: string, block: acp.ContentBlock): void {
    this.#extend(id, this.get(id), [block]);
  }

  /** Replaces a text. `undefined` leaves it as it is, and `null` clears it. */
  patch(id: string, blocks: acp.ContentBlock[] | null | undefined): void {
    if (blocks !== undefined) this.#extend(id, "", blocks ?? []);
  }

  #extend(id: string, start: string, blocks: acp.ContentBlock[]): void {
    const more = blocks.map((block) => textOf(block) ?? `[${block.type}]`).join("");
    this.#characters += id.length + more.length;
    if (this.#characters <= MAX_OUTPUT_CHARACTERS) this.#texts.set(id, start + more);
  }
}

function textOf(block: acp.ContentBlock): string | undefined {
  if (block.type === "text") return block.text;
  return block.type === "resource" && "text" in block.resource ? block.resource.text : undefined;
}
