/**
 * Children can send faster than their parent takes turns, and each commit stores the whole header.
 * So a header lists only the first of a long run of agents' inputs, and counts the others, which
 * are in the journal. The last input that it lists is then an agent's, which nobody can withdraw alone.
 */
import { queuedLength, type SessionHeader } from "../../journal/header.js";
import { PAGE_SIZE, type Draft } from "../commits/draft.js";

const LISTED_INPUTS = 8;

/** Call it when an agent's input has just been queued. */
export function deferLastInput(session: SessionHeader): void {
  const { inbox, backlog } = session;
  if (backlog)
    session.backlog = { count: backlog.count + 1, length: backlog.length + inbox.pop()!.length };
  else if (inbox.length >= LISTED_INPUTS) session.backlog = { count: 0, length: 0 };
}

/** Lists the oldest inputs of the backlog in `inbox`: by default, all of them. */
export async function listBacklog(
  draft: Draft,
  session: SessionHeader,
  wanted = Infinity,
): Promise<void> {
  const { id, inbox, backlog, lastSeq } = session;
  if (!backlog) return;
  const range = { afterSeq: inbox.at(-1)!.seq, limit: Math.min(wanted, PAGE_SIZE) };
  for await (const { seq, event } of draft.outline(id, "input_queued", lastSeq, range)) {
    if (event.type !== "input_queued") continue;
    const length = queuedLength(event.input);
    inbox.push({ commandId: event.commandId, seq, length });
    backlog.count--;
    backlog.length -= length;
    if (--wanted === 0) break;
  }
  if (backlog.count === 0) delete session.backlog;
}
