import type { CallRef, JournalEvent } from "../journal/events.js";

const UNFINISHED = "the turn ended before the tool reported a result";

/**
 * The text and the tool calls that a turn has left open. A running turn and crash recovery
 * both fold events into one, so that every turn ends in the same way.
 */
export class OpenWork {
  readonly #thoughts = new Map<string, string>();
  readonly #texts = new Map<string, string>();
  readonly #calls = new Map<string, CallRef & { targetId?: string }>();

  note(event: JournalEvent): void {
    switch (event.type) {
      case "reasoning_delta":
      case "text_delta": {
        const open = event.type === "text_delta" ? this.#texts : this.#thoughts;
        open.set(event.sampleId, (open.get(event.sampleId) ?? "") + event.text);
        break;
      }
      case "reasoning_part":
        this.#thoughts.delete(event.sampleId);
        break;
      case "text_part":
        this.#texts.delete(event.sampleId);
        break;
      case "tool_call_requested": {
        const { sampleId, callId, targetId } = event;
        this.#calls.set(`${sampleId}:${callId}`, { sampleId, callId, targetId });
        break;
      }
      case "tool_call_completed":
        this.#calls.delete(`${event.sampleId}:${event.callId}`);
        break;
      default:
    }
  }

  /** The events that make the streamed text final. */
  finalText(): JournalEvent[] {
    const parts = (
      type: "reasoning_part" | "text_part",
      open: Map<string, string>,
    ): JournalEvent[] => [...open].map(([sampleId, text]) => ({ type, sampleId, text }));
    return [...parts("reasoning_part", this.#thoughts), ...parts("text_part", this.#texts)];
  }

  /** The events that leave nothing open. */
  closing(): JournalEvent[] {
    const calls = [...this.#calls.values()].map((call): JournalEvent => ({
      type: "tool_call_completed",
      ...call,
      outcome: "cancelled",
      result: UNFINISHED,
    }));
    return [...this.finalText(), ...calls];
  }
}
