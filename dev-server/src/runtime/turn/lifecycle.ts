import type { JournalEvent, TurnEnding } from "../../journal/events.js";
import { isOpenCall, type SessionHeader } from "../../journal/header.js";
import { deriveId } from "../../support/ids.js";
import { canonicalJson } from "../family/agent-input.js";
import { clientCallIn } from "../commands/client-calls.js";
import type { Draft } from "../commits/draft.js";
import { deliver } from "../family/family.js";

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
  for (const event of closing) close(draft, session, event);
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
  const started = await draft.event(session.id, turn.seq);
  const user = started?.type === "turn_started" ? started.input.submittedBy : undefined;
  await deliver(draft, await draft.session(parentId), deriveId(session.id, turn.id), message, user);
}

/** Appends a closing event. A browser can start or finish a call unseen by this worker, so the header decides. */
function close(draft: Draft, session: SessionHeader, event: JournalEvent): void {
  if (event.type !== "tool_call_completed") return void draft.append(session, event);
  if (!isOpenCall(session, event)) return;
  const inClient = clientCallIn(session, event);
  const ran = session.turn?.cancelled ? "stopped" : "unknown";
  const outcome = !inClient ? event.outcome : inClient.run ? ran : "not_run";
  draft.append(session, { ...event, outcome });
}
