/**
 * A tool call that a child answers. The parent's header links the two, so the parent need not be in
 * memory while the child works, and the child's end wakes it in place of a new turn.
 */
import { callKey, type CallRef, type LoggedEvent, type TurnEnding } from "../../journal/events.js";
import type { ChildCall, SessionHeader } from "../../journal/header.js";
import { dropInbox } from "../commands/commands.js";
import type { Draft } from "../commits/draft.js";
import { storableResult } from "../limits.js";
import type { CallEnding } from "../messages.js";

const CUT_SHORT = {
  max_steps: "The agent reached its limit of steps before it had an answer.",
  max_tokens: "The agent's answer was cut off at the model's token limit.",
  refusal: "The agent refused the task.",
};

export function childCallIn({ turn }: SessionHeader, ref: CallRef): ChildCall | undefined {
  return turn?.childCalls?.find((call) => callKey(call) === callKey(ref));
}

export function callAwaiting({ turn }: SessionHeader, childId: string): ChildCall | undefined {
  return turn?.childCalls?.find((call) => call.childId === childId);
}

/**
 * Closes an awaited child whose turn is ending, and wakes its parent. It stays open if it has yet
 * to hear from children of its own. Returns the ending to store.
 */
export async function wakeCaller(
  draft: Draft,
  child: SessionHeader,
  parent: SessionHeader,
  ending: TurnEnding,
): Promise<TurnEnding> {
  const completed = ending.type === "turn_completed" && ending.stopReason === "completed";
  const busy = child.unfinishedChildren > 0 ? await busyBelow(draft, [child.id]) : [];
  if (completed && busy.length + child.inbox.length > 0) return ending;

  for (const descendant of busy) await stop(draft, descendant);
  await dropInbox(draft, child);
  draft.update(child, { finished: true });
  callAwaiting(parent, child.id)!.ended = true;
  const { durable } = parent.turn!;
  if (durable?.state === "waiting") durable.state = "ready";
  draft.update(parent, {});
  return completed ? { ...ending, stopReason: "finished" } : ending;
}

/** Stops the children that an ending turn still waits for, since nobody would hear their answers. */
export async function stopAwaited(draft: Draft, { turn }: SessionHeader): Promise<void> {
  const childIds = (turn?.childCalls ?? []).flatMap((call) => (call.ended ? [] : call.childId));
  if (childIds.length === 0) return;
  for (const descendant of await busyBelow(draft, childIds)) await stop(draft, descendant);
  for (const childId of childIds) {
    // A fork ends a parent's turn before it has copied the children.
    const child = await draft.find(childId);
    if (!child) continue;
    await stop(draft, child);
    draft.update(child, { finished: true });
  }
}

async function stop(draft: Draft, session: SessionHeader): Promise<void> {
  await dropInbox(draft, session);
  if (session.turn) draft.update(session, { turn: { ...session.turn, cancelled: true } });
}

/** The descendants of these sessions that have a turn or an input. */
async function busyBelow(draft: Draft, sessionIds: string[]): Promise<SessionHeader[]> {
  const ancestors = new Set<string | null>(sessionIds);
  const busy: SessionHeader[] = [];
  for (const session of (await draft.sessions()).toSorted((a, b) => a.depth - b.depth)) {
    if (!ancestors.has(session.parentId)) continue;
    ancestors.add(session.id);
    if (session.status !== "idle") busy.push(session);
  }
  return busy;
}

/** How a call ends, given the journal of its closed child. */
export async function answerIn(journal: AsyncIterable<LoggedEvent>): Promise<CallEnding> {
  let reply = "";
  let ending: TurnEnding = { type: "turn_cancelled" };
  for await (const { event } of journal) {
    // Agents comment as they work, so the answer is only the last thing that was said.
    if (event.type === "text_part" && event.text.trim() !== "") reply = event.text;
    else if (event.type === "message_sent" && event.awaited)
      return { outcome: "succeeded", result: JSON.parse(event.text) };
    else if ("withdrawnAsks" in event) ending = event;
  }
  return answerOf(ending, reply);
}

function answerOf(ending: TurnEnding, reply: string): CallEnding {
  if (ending.type === "turn_failed") return { outcome: "failed", result: ending.error };
  if (ending.type === "turn_cancelled")
    return { outcome: "stopped", result: "The agent was stopped." };
  if (ending.type === "turn_interrupted")
    return { outcome: "unknown", result: "The agent was interrupted, because the server stopped." };
  const { stopReason } = ending;
  if (stopReason !== "completed" && stopReason !== "finished")
    return { outcome: "failed", result: CUT_SHORT[stopReason] };
  return reply
    ? { outcome: "succeeded", result: storableResult(reply) }
    : { outcome: "failed", result: "The agent ended without an answer." };
}
