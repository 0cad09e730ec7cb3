import type { EventOf, JournalEvent, Stamps } from "../journal/events.js";

export const UNFINISHED = "the turn ended before the tool reported a result";

type Part = EventOf<"reasoning_part" | "text_part">;

/** What an event passes on to those that follow from it. */
export function stampsOf({ author, visibleTo, standalone }: Stamps): Stamps {
  return {
    ...(author && { author }),
    ...(visibleTo && { visibleTo }),
    ...(standalone && { standalone }),
  };
}

/**
 * The text and the tool calls that a turn has left open, held as the events that would close them.
 * A running turn and crash recovery both fold into one, so that every turn ends in the same way.
 */
export class OpenWork {
  readonly #parts = new Map<string, Part>();
  readonly #calls = new Map<string, JournalEvent>();

  note(event: JournalEvent): void {
    switch (event.type) {
      case "reasoning_delta":
      case "text_delta": {
        const { sampleId, text } = event;
        const type = event.type === "text_delta" ? "text_part" : "reasoning_part";
        const part = this.#parts.get(type + sampleId);
        if (part) part.text += text;
        else this.#parts.set(type + sampleId, { type, sampleId, text, ...stampsOf(event) });
        break;
      }
      case "reasoning_part":
      case "text_part":
        this.#parts.delete(event.type + event.sampleId);
        break;
      case "tool_call_requested": {
        const { sampleId, callId, targetId } = event;
        const call = { sampleId, callId, targetId, ...stampsOf(event) };
        const cutShort = { outcome: "cancelled", result: UNFINISHED } as const;
        this.#calls.set(sampleId + callId, { type: "tool_call_completed", ...call, ...cutShort });
        break;
      }
      case "tool_call_completed":
        this.#calls.delete(event.sampleId + event.callId);
        break;
      default:
    }
  }

  /** The events that make the streamed text final. */
  finalText(): JournalEvent[] {
    return [...this.#parts.values()].map((part) => ({ ...part }));
  }

  /** The events that leave nothing open. */
  closing(): JournalEvent[] {
    return [...this.finalText(), ...this.#calls.values()];
  }
}
