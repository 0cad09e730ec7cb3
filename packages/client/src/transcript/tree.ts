import type { AgentState } from "#protocol";
import { rosterEntryOf, viewOf } from "./entries.js";
import type { Transcript } from "./types.js";

/** The ids of a session's subagents, and of theirs, breadth-first. */
export function descendants({ roster }: Transcript, rootId: string): string[] {
  const children = new Map<string, string[]>();
  for (const [id, { parentId }] of Object.entries(roster)) {
    if (!children.get(parentId)?.push(id)) children.set(parentId, [id]);
  }
  // A set visits what is added while it is walked, and visits nothing twice.
  const tree = new Set([rootId]);
  for (const id of tree) children.get(id)?.forEach((child) => tree.add(child));
  return [...tree].slice(1);
}

/** Whether anything in the tree works or waits. A session with no state yet counts as idle. */
export function treeRunning(transcript: Transcript, rootId: string): boolean {
  return (
    isBusy(viewOf(transcript, rootId)?.state) ||
    descendants(transcript, rootId).some((id) => isBusy(rosterEntryOf(transcript, id)?.state))
  );
}

function isBusy(state: AgentState | null | undefined): boolean {
  return state != null && state.state !== "idle";
}
