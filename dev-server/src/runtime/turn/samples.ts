import { mergeSources } from "#protocol";
import type { CallRef, EventOf, JournalEvent, Stamps } from "../../journal/events.js";
import { stampsOf } from "../../journal/events.js";
import type { AgentOutput } from "../agent.js";
import { storable, TurnBudget } from "../limits.js";
import { OpenWork, type CutShort } from "./open-work.js";
import { OutputShape, requireShape, SourcesShape } from "./shapes.js";

/** A sample only moves forward through these. Going back starts the next one. */
const SamplePhase = { reasoning: 0, text: 1, calls: 2, completed: 3 } as const;

const FAMILY_CALL = "family_";

/** Whether a call is one of the Runtime's own, such as a spawn. */
export function isFamilyCall({ callId }: Pick<CallRef, "callId">): boolean {
  return callId.startsWith(FAMILY_CALL);
}

/** Turns an agent's outputs into events, by working out which sample each belongs to. */
export class Samples {
  readonly open = new OpenWork();
  /** The prompts to offer, which are stored with the turn's end. */
  suggestions: string[] | undefined;
  readonly #budget = new TurnBudget();
  readonly #newId: () => string;
  readonly #stamps: Stamps;
  readonly #sampleOfCall = new Map<string, string>();
  readonly #sampleOfPart = new Map<string, string>();
  #sampleId = "";
  #phase: number = SamplePhase.completed;
  #author: string | undefined;
  #ownCalls = 0;

  constructor(newId: () => string, stamps: Stamps) {
    this.#newId = newId;
    this.#stamps = stamps;
  }

  eventsFor(emitted: AgentOutput): JournalEvent[] {
    const output = { ...emitted, ...this.#stamps };
    switch (output.type) {
      case "reasoning_delta":
      case "text_delta": {
        if (typeof output.text !== "string") throw new TypeError("A delta's text must be a string");
        if (output.type === "text_delta" && output.sources !== undefined) {
          requireShape(SourcesShape, output.sources, "The list of sources");
          output.sources = output.sources.length > 0 ? mergeSources([], output.sources) : undefined;
        }
        if (output.text === "" && !("sources" in output && output.sources)) return [];
        this.#budget.charge(output);
        const phase = output.type === "text_delta" ? SamplePhase.text : SamplePhase.reasoning;
        const ended = this.#reach(phase, output.author !== this.#author);
        this.#author = output.author;
        return [...ended, ...this.#noted([{ ...output, sampleId: this.#sampleId }])];
      }
      case "part_updated":
        return this.#partEvents(this.#checked(output));
      case "content_added": {
        const attachments = [this.#checked(output).content];
        const ended = this.#endMessage();
        const message = { sampleId: this.#newId(), text: "", attachments, ...stampsOf(output) };
        return [...ended, { type: "text_part", ...message }];
      }
      case "prompts_suggested":
        this.suggestions = this.#checked(output).prompts;
        return [];
      case "sample_completed":
        return this.#reach(SamplePhase.completed);
      case "tool_call_requested": {
        const requested = this.#checked(output);
        // A call id that comes again gets a new sample, and so a wire id of its own.
        const repeated = this.#sampleOfCall.get(output.callId) === this.#sampleId;
        const ended = this.#reach(SamplePhase.calls, repeated);
        this.#sampleOfCall.set(output.callId, this.#sampleId);
        return [...ended, ...this.#noted([{ ...requested, sampleId: this.#sampleId }])];
      }
      case "tool_call_revised":
      case "tool_call_started":
      case "tool_progress":
        return this.#noted([{ ...this.#checked(output), ...this.call(output.callId) }]);
      case "tool_call_completed": {
        const completed = { ...this.#checked(output), ...this.call(output.callId) };
        if (completed.outcome === "stopped" && this.open.isUnrun(completed))
          completed.outcome = "not_run";
        return this.#noted([completed]);
      }
      case "tokens_spent":
      case "usage_reported":
      case "plan_updated":
      case "commands_listed":
      case "compaction_applied":
      case "memo_stored":
      case "notice_raised":
        return [this.#checked(output)];
      default:
        throw new TypeError(`An agent cannot emit ${JSON.stringify((output as AgentOutput).type)}`);
    }
  }

  /** Takes in an event that an earlier run of the turn stored. */
  restore(event: JournalEvent): void {
    if (event.late) return;
    // Recovery has closed every started call but those in a browser, which are not the agent's to lose.
    if (event.type !== "tool_call_started") this.open.note(event);
    if (event.type === "tool_call_requested") this.#sampleOfCall.set(event.callId, event.sampleId);
    if (event.type === "text_part") this.#notePart(event);
    if ("callId" in event && isFamilyCall(event))
      this.#ownCalls = Math.max(
        this.#ownCalls,
        Number(event.callId.slice(FAMILY_CALL.length)) || 0,
      );
  }

  call(callId: string): CallRef {
    const sampleId = this.#sampleOfCall.get(callId);
    if (sampleId === undefined)
      throw new Error(`Tool call ${callId} was not requested in this turn`);
    return { sampleId, callId };
  }

  /** Makes room for a call of the Runtime's own, such as a spawn. */
  openCall(): { call: CallRef; events: JournalEvent[] } {
    const events = this.#reach(SamplePhase.calls);
    return { call: { sampleId: this.#sampleId, callId: FAMILY_CALL + ++this.#ownCalls }, events };
  }

  /** The events that would leave nothing open. */
  closing(why: CutShort): JournalEvent[] {
    return this.open.closing(why);
  }

  /** Returns the closing events, and counts that work as closed. */
  close(why: CutShort): JournalEvent[] {
    this.#phase = SamplePhase.completed;
    return this.#noted(this.closing(why));
  }

  #partEvents(output: Extract<AgentOutput, { type: "part_updated" }>): JournalEvent[] {
    const { name, id, data, author } = output;
    const known = id === undefined ? undefined : this.#sampleOfPart.get(partKey(id, author));
    const ended = known ? [] : this.#endMessage();
    const sampleId = known ?? this.#newId();
    const part = { name, id, data };
    const event = { type: "text_part", sampleId, text: "", part, ...stampsOf(output) } as const;
    this.#notePart(event);
    return [...ended, event];
  }

  /** Ends the message before a part or a file, so that later text shows below that. */
  #endMessage(): JournalEvent[] {
    return this.#phase >= SamplePhase.calls ? [] : this.#reach(SamplePhase.completed);
  }

  #notePart({ part, author, sampleId }: EventOf<"text_part">): void {
    if (part?.id !== undefined) this.#sampleOfPart.set(partKey(part.id, author), sampleId);
  }

  #checked<T extends AgentOutput>(output: T): T {
    const copy = checked(output);
    this.#budget.charge(copy);
    return copy;
  }

  #reach(phase: number, apart = false): JournalEvent[] {
    const restarts = apart || phase < this.#phase;
    if (restarts) this.#sampleId = this.#newId();
    this.#phase = phase;
    if (phase >= SamplePhase.calls) this.#budget.endMessage();
    return restarts || phase >= SamplePhase.calls ? this.#noted(this.open.finalText()) : [];
  }

  #noted(events: JournalEvent[]): JournalEvent[] {
    for (const event of events) this.open.note(event);
    return events;
  }
}

/** Each member of a room has ids of its own. */
function partKey(id: string, author = ""): string {
  return `${author} ${id}`;
}

/** A value that cannot be stored fails the call that emitted it, not a commit shared with others. */
function checked<T extends AgentOutput>(output: T): T {
  requireShape(OutputShape, output, `The output ${output.type}`);
  return storable(output, `The output ${output.type}`);
}
