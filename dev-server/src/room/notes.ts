import type { Input } from "../runtime/index.js";
import { labelOf } from "../agents/shared/catch-up.js";
import { speakerOf } from "../agents/shared/messages.js";
import type { Seat } from "./seat.js";

/** Who is in a discussion, which message this turn answers, and how the room works. */
export function discussionNotes(
  reader: Seat,
  seats: Seat[],
  input: Input,
  maxChainDepth: number,
): string {
  const speaker = speakerOf(input);
  const source = speaker ? labelOf(speaker, reader.id) : "the application";
  return [
    `You are @${reader.id}. The agents in this room:`,
    ...seats.map(({ member: { id, name, description } }) =>
      [`- @${id}`, name !== id && ` (${name})`, description && `: ${description}`]
        .filter(Boolean)
        .join(""),
    ),
    `This turn answers the request above, from ${source}.`,
    "Start a line with an agent's @name to hand over to it; otherwise every other agent may reply.",
    `With nothing to add, say nothing. Agents are stopped after ${maxChainDepth} replies in a row.`,
  ].join("\n");
}
