import { identityOf } from "../../journal/upgrade.js";
import type { Source } from "#protocol";
import type { CallEnding, Input, LoggedEvent, TextOutput, Turn } from "../../runtime/index.js";
import { endingOf, familyCallOf } from "../../runtime/messages.js";
import { isFamilyCall } from "../../runtime/turn/samples.js";
import { OutputShape } from "../../runtime/turn/shapes.js";

/** One thing that a script did. */
export interface Act extends Partial<CallEnding> {
  name: string;
  input?: unknown;
  seq: number;
  /** Where its result is stored, if it has one. */
  endSeq?: number;
}

const OUTPUTS = new Set<string>(OutputShape.options.map(({ shape }) => shape.type.value));

export async function pastOf(turn: Turn): Promise<Past> {
  const past = new Past();
  for await (const logged of turn.history(turn.session.turn?.seq, { chunks: false })) {
    if (!logged.event.late) past.note(logged);
  }
  return past;
}

/**
 * What a script did in the earlier runs of its turn. Each kind of act is a queue of its own,
 * because the branches of a script need not interleave in the same way twice.
 */
export class Past {
  /** The seq at which each finished call ended, by call id. */
  readonly endedCalls = new Map<string, number>();
  readonly clientCalls = new Set<string>();
  /** The prompts that steered the turn and have yet to be given again, by the look that found each. */
  readonly steers = new Map<number | undefined, Input>();
  readonly #acts = new Map<string, Act[]>();
  readonly #texts = { text_delta: "", reasoning_delta: "" };
  readonly #cited = new Set<string>();
  readonly #startedCalls = new Set<string>();
  readonly #asks = new Map<string, Act>();
  #remaining = 0;

  /** How many acts and characters the script has yet to go over. */
  get remaining(): number {
    return this.#remaining;
  }

  /** Where the oldest of those acts is stored. */
  get nextSeq(): number {
    return Math.min(...[...this.#acts.values()].map(([act]) => act?.seq ?? Infinity));
  }

  take(kind: string): Act | undefined {
    const act = this.#acts.get(kind)?.shift();
    if (act) this.#remaining--;
    if (this.#acts.get(kind)?.length === 0) this.#acts.delete(kind);
    return act;
  }

  /** Whether the earlier run said `text` next. Undefined once all of its text has been repeated. */
  takeText(type: TextOutput["type"], text: string): boolean | undefined {
    const said = this.#texts[type];
    if (text === "") return true;
    if (said === "") return undefined;
    if (!said.startsWith(text)) return false;
    this.#texts[type] = said.slice(text.length);
    this.#remaining -= text.length;
    return true;
  }

  /** Whether an earlier run has stored these sources already. */
  takeSources(sources: Source[]): boolean {
    const fresh = sources.filter(({ url }) => !this.#cited.delete(url));
    return fresh.length === 0 || this.#remaining > 0;
  }

  note({ seq, event }: LoggedEvent): void {
    switch (event.type) {
      case "text_part":
        this.#addText("text_delta", event.text);
        for (const { url } of event.sources ?? []) this.#cited.add(url);
        if (event.attachments) this.#add("content_added", { seq, name: "content_added" });
        if (event.part) this.#add("part_updated", { seq, name: "part_updated" });
        break;
      case "input_taken":
        this.steers.set(event.look, event.input);
        this.#add("steer", { seq, name: "steer" });
        break;
      case "reasoning_part":
        this.#addText("reasoning_delta", event.text);
        break;
      case "tool_call_requested":
        if (!isFamilyCall(event)) this.#add("call", { seq, name: event.name, input: event.args });
        break;
      case "tool_call_revised":
        if (event.client) this.clientCalls.add(event.callId);
        break;
      case "tool_call_started":
        this.#startedCalls.add(event.callId);
        break;
      case "tool_call_completed":
        this.endedCalls.set(event.callId, seq);
        // A `status` that was cut off only read, so it is simply made again.
        if (isFamilyCall(event) && ["succeeded", "failed"].includes(event.outcome)) {
          const { outcome, result } = endingOf(event);
          const input = { agent_id: event.targetId };
          this.#add("family", {
            seq,
            endSeq: seq,
            name: "status",
            input,
            outcome,
            result: event.memo ?? result,
          });
        }
        break;
      case "ask_raised": {
        const { callId = "" } = event.call ?? {};
        // What a running tool asked is not asked again, since the tool is not run again.
        if (this.#startedCalls.has(callId)) break;
        const act = { seq, name: "ask", input: identityOf(event.request) };
        this.#asks.set(event.askId, this.#add(`ask ${callId}`, act));
        break;
      }
      case "ask_answered":
        Object.assign(this.#asks.get(event.askId) ?? {}, { endSeq: seq });
        break;
      case "child_created":
      case "message_sent":
      case "family_call_failed":
        if (isFamilyCall(event) && !("forCall" in event))
          this.#add("family", { seq, endSeq: seq, ...familyCallOf(event) });
        break;
      default:
        if (OUTPUTS.has(event.type) && !("callId" in event))
          this.#add(event.type, { seq, name: event.type });
    }
  }

  #addText(type: TextOutput["type"], text: string): void {
    this.#texts[type] += text;
    this.#remaining += text.length;
  }

  #add(kind: string, act: Act): Act {
    const queue = this.#acts.get(kind) ?? [];
    this.#acts.set(kind, queue);
    queue.push(act);
    this.#remaining++;
    return act;
  }
}
