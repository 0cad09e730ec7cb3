import { fileOf, isTextBlock } from "#protocol";
import type { Input, SessionHeader } from "../../runtime/index.js";
import { EVENT_VERSION } from "../../journal/events.js";
import type { EventRedactor } from "./event-redactor.js";

/** What the transcript will show of an input that is not stored yet: its text, or else a file's name. */
export async function shownText(
  redactor: EventRedactor,
  { id: sessionId, agent }: SessionHeader,
  input: Input,
): Promise<string> {
  const event = { type: "turn_started", turnId: "", agent, input } as const;
  // No stored event has seq 0, so a `view` that caches by seq cannot mistake this for one.
  const seen = await redactor.see({ sessionId, seq: 0, version: EVENT_VERSION, event });
  const blocks = seen?.input?.from === "user" ? seen.input.content : [];
  const text = blocks.filter(isTextBlock).map((block) => block.text);
  return text.join(" ").trim() || (blocks.map(fileOf).find(Boolean)?.name ?? "");
}
