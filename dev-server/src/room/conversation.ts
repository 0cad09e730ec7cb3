import { addressedByAgent } from "../agents/shared/addressing.js";
import { labelOf } from "../agents/shared/briefing.js";
import { speakerOf } from "../agents/shared/utterances.js";
import { PublicError, type Turn, type Input } from "../runtime/index.js";
import { runMember, type Cue, type Said } from "./member-turn.js";
import type { Seat } from "./seat.js";

export interface Rules {
  discussion: boolean;
  maxChainDepth: number;
}

interface Solicitation {
  cue: Cue;
  /** 1 for an answer to the turn's input, 2 for an answer to that answer, and so on. */
  depth: number;
}

/**
 * Lets members speak, one at a time, until nobody is asked anything. One that fails does not
 * silence the others: the turn fails at the end, with each cause.
 */
export async function converse(
  turn: Turn,
  seats: Seat[],
  rules: Rules,
  first: Seat[],
  cue: Cue,
): Promise<Said["stopReason"]> {
  // A member that already waits is not asked twice: it will catch up on what it missed.
  const waiting = new Map<Seat, Solicitation>(first.map((seat) => [seat, { cue, depth: 1 }]));
  const failures: string[] = [];
  let stopReason: Said["stopReason"] = undefined;
  let cutShort = false;

  for (const [seat, { cue: asked, depth }] of waiting) {
    waiting.delete(seat);
    const fromSeq = (await turn.flush()).lastSeq + 1;
    const notes = rules.discussion
      ? discussionNotes(seat, seats, asked.input, rules.maxChainDepth)
      : undefined;
    const said = await runMember(turn, seat, { ...asked, notes }).catch((error: unknown) => {
      turn.logger.error(`Member ${seat.id} of ${turn.session.id} failed:`, error);
      failures.push(`@${seat.id}: ${turn.describeError(error)}`);
    });
    turn.signal.throwIfAborted();
    // A later member that ends well must not hide one that was cut off.
    stopReason ??= said?.stopReason === "completed" ? undefined : said?.stopReason;
    if (!said?.text || turn.input.standalone) continue;

    const header = await turn.flush();
    const input = { origin: "member", senderName: seat.id, text: said.text } as const;
    for (const next of solicitedBy(seat, said.text, seats, rules)) {
      if (waiting.has(next) || next.isHeld(header)) continue;
      if (depth >= rules.maxChainDepth) cutShort = true;
      else waiting.set(next, { cue: { input, fromSeq, toSeq: header.lastSeq }, depth: depth + 1 });
    }
  }

  if (cutShort) {
    const title = `The agents were stopped after ${rules.maxChainDepth} replies in a row.`;
    await turn.emit({ type: "notice_raised", severity: "info", title });
  }
  if (failures.length > 0) throw new PublicError(failures.join("\n"));
  return stopReason;
}

function solicitedBy(speaker: Seat, text: string, seats: Seat[], { discussion }: Rules): Seat[] {
  const others = seats.filter((seat) => seat !== speaker);
  const named = addressedByAgent(
    text,
    others.map(({ id }) => id),
  );
  return named.length === 0 && discussion ? others : seatsNamed(others, named);
}

export function seatsNamed(seats: Seat[], ids: string[]): Seat[] {
  return ids.flatMap((id) => seats.filter((seat) => seat.id === id));
}

/** Who is in a discussion, which message this turn answers, and how the room works. */
function discussionNotes(reader: Seat, seats: Seat[], input: Input, maxChainDepth: number): string {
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
