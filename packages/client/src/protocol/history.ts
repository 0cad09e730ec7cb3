import type { SessionUpdate } from "./updates.js";

/** Where a replay from the start begins: at the first entry, or at the last few. */
export type HistoryMode = "all" | "recent";

const CUT_SHORT: unknown[] = ["cancelled", "_tantra_interrupted", "error"];

/** Whether a state ends a turn in a way that the transcript shows as an entry. */
export function isCutShort({ state, stopReason }: SessionUpdate<"state_update">): boolean {
  return state === "idle" && CUT_SHORT.includes(stopReason);
}

/**
 * Whether an update stops the plan's step that was under way. A turn that ends well does not,
 * because subagents may be carrying the step on.
 */
export function leavesThePlan(update: SessionUpdate): boolean {
  if (update.sessionUpdate !== "state_update")
    return update.sessionUpdate === "user_message" && !update._meta?.["tantra-acp"]?.steered;
  return update.stopReason !== undefined && update.stopReason !== "end_turn";
}

/** The place of an update: the journal event it came from, and its index among that event's updates. */
export interface Cursor {
  seq: number;
  index: number;
}

const CURSOR = /^(0|[1-9]\d*)\.(0|[1-9]\d*)$/;

export function parseCursor(text: string): Cursor | undefined {
  const match = CURSOR.exec(text);
  return match ? { seq: Number(match[1]), index: Number(match[2]) } : undefined;
}

export function isAfter(cursor: Cursor, other: Cursor): boolean {
  return cursor.seq === other.seq ? cursor.index > other.index : cursor.seq > other.seq;
}
