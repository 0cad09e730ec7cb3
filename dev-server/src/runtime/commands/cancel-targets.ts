import type { Input } from "../../journal/events.js";
import type { SessionHeader } from "../../journal/header.js";
import type { Draft } from "../commits/draft.js";
import { listBacklog } from "./backlog.js";

/** The work that a cancel may hit: what its sender had seen or sent. */
export interface CancelScope {
  /** The root's turn and inputs that had started or been queued by this event. */
  seq: number;
  /** These prompts, by command id, whenever they arrived. */
  prompts: readonly string[];
  /** These sessions, with their descendants. */
  children: readonly string[];
  /** Every child, and what children have sent the root, unless another prompt's turn is open. */
  related: boolean;
}

/** A session's open turn and its queued inputs, each with the event that holds its input. */
function workOf({ turn, inbox }: SessionHeader): SessionHeader["inbox"] {
  return turn ? [{ commandId: turn.id, seq: turn.seq, length: 0 }, ...inbox] : inbox;
}

/** The ids of the turns and inputs that a cancel hits, by session. With no scope, that is all. */
export async function cancelTargets(
  draft: Draft,
  scope: CancelScope | undefined,
): Promise<Record<string, string[]>> {
  const sessions = await draft.sessions();
  for (const session of sessions) await listBacklog(draft, session);
  const hits = scope ? await matcherFor(draft, sessions, scope) : () => true;
  const targets = sessions
    .filter(({ status }) => status !== "idle")
    .map((session) => {
      const ids = workOf(session).map(({ commandId }) => commandId);
      return [session.id, ids.filter((id) => hits(session, id))] as const;
    });
  return Object.fromEntries(targets.filter(([, ids]) => ids.length > 0));
}

async function matcherFor(
  draft: Draft,
  sessions: SessionHeader[],
  scope: CancelScope,
): Promise<(session: SessionHeader, commandId: string) => boolean> {
  const root = await draft.root();
  const prompts = new Set(scope.prompts);
  const spared = new Set<string>();
  let { related } = scope;
  for (const { commandId, seq } of workOf(root)) {
    // A turn that has been steered works on the last prompt that joined it.
    const latest = (commandId === root.turn?.id && root.turn.steeredBy) || { commandId, seq };
    if (latest.seq <= scope.seq || prompts.has(latest.commandId)) continue;
    const event = await draft.event(root.id, latest.seq);
    const input =
      event?.type === "input_queued" || event?.type === "turn_started" ? event.input : undefined;
    if (related && input && isFromChild(input)) continue;
    spared.add(commandId);
    // The children may now be working for this newer turn, so the cancel spares them.
    if (commandId === root.turn?.id) related = false;
  }
  const named = new Set(scope.children);
  for (const { id, parentId } of sessions.toSorted((a, b) => a.depth - b.depth)) {
    if (parentId && named.has(parentId)) named.add(id);
  }
  return ({ id }, commandId) =>
    id === root.id ? !spared.has(commandId) : related || named.has(id);
}

function isFromChild({ origin }: Input): boolean {
  return origin === "message" || origin === "finished" || origin === "turn_ended";
}
