import type { Input, JournalEvent, TurnEnding } from "../journal/events.js";
import type { SessionHeader } from "../journal/header.js";
import { deriveId } from "../support/ids.js";
import { canonicalJson } from "./agent-input.js";
import type { Draft } from "./draft.js";
import { deliver } from "./family.js";
import { OpenWork } from "./open-work.js";

export interface StartedTurn {
  id: string;
  input: Input;
  session: SessionHeader;
  /** The agents from the root down to this session's own. */
  lineage: string[];
}

/**
 * Takes the next input. The caller runs no turn in this session, so one that is open
 * was left by a dead worker: it is interrupted, and never run again.
 */
export async function startNextTurn(
  draft: Draft,
  sessionId: string,
): Promise<StartedTurn | undefined> {
  const session = await draft.session(sessionId);
  if (session.turn) await interruptAbandonedTurn(draft, session, Object.values(session.turn.open));

  const [next] = session.inbox;
  if (!next) return undefined;
  const queued = await draft.event(sessionId, next.seq);
  if (queued?.type !== "input_queued") throw new Error(`Session ${sessionId} has lost an input`);
  const { commandId: id, input } = queued;
  draft.append(session, { type: "turn_started", turnId: id, agent: session.agent, input });

  const lineage = [session.agent];
  let ancestor = session;
  while (ancestor.parentId !== null) {
    ancestor = await draft.session(ancestor.parentId);
    lineage.unshift(ancestor.agent);
  }
  return { id, input, lineage, session: { ...session, model: session.model ?? ancestor.model } };
}

async function interruptAbandonedTurn(
  draft: Draft,
  session: SessionHeader,
  openSeqs: number[],
): Promise<void> {
  const open = new OpenWork();
  const afterSeq = openSeqs.reduce((first, seq) => Math.min(first, seq - 1), session.lastSeq);
  for await (const { event } of draft.events(session.id, afterSeq)) {
    if (!event.late) open.note(event);
  }
  const ending = { type: "turn_interrupted", reason: "process_stopped" } as const;
  await endTurn(draft, session, open.closing("crashed"), ending);
}

/** Ends the open turn. A cancel that was committed first wins over any other ending. */
export async function endTurn(
  draft: Draft,
  session: SessionHeader,
  closing: JournalEvent[],
  intended: TurnEnding,
): Promise<void> {
  const { turn, parentId } = session;
  if (!turn) return;
  const ending: TurnEnding = turn.cancelled ? { type: "turn_cancelled" } : intended;
  for (const event of closing) draft.append(session, event);
  const withdrawnAsks = session.pendingAsks.map(({ askId }) => askId);
  draft.append(session, { ...ending, turnId: turn.id, withdrawnAsks });

  // A cancel starts no turn, and a finished child has already told its parent.
  if (parentId === null || turn.cancelled || session.finished) return;
  const report = canonicalJson({
    child_id: session.id,
    turn_id: turn.id,
    outcome: ending.type.slice("turn_".length),
    stop_reason: ending.type === "turn_completed" ? ending.stopReason : null,
    error: ending.type === "turn_failed" ? ending.error : undefined,
  });
  const message = {
    origin: "turn_ended",
    senderId: session.id,
    senderName: session.agent,
    text: report,
  } as const;
  await deliver(draft, await draft.session(parentId), deriveId(session.id, turn.id), message);
}
