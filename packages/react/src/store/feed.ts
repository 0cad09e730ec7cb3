import { apply, empty, type Transcript } from "tantra-acp/client";
import { entryKeys, viewOf } from "#entries";
import { joinText, listOf, textOf } from "#protocol";
import type { AskMessage, PlanEntry, RoomMember, SessionUpdate, Usage } from "#protocol";
import type { Compaction } from "./types.js";

/** Where an entry came from. Written once, so an earlier snapshot can share the map of them. */
export interface Origin {
  turn: number;
  author: string | undefined;
}

/** What one session's updates add up to: the reducer's transcript, and what the reducer ignores. */
export interface Feed {
  transcript: Transcript;
  usage: Usage | null;
  plan?: { planId: string; entries: PlanEntry[] };
  compactions: readonly Compaction[];
  members: readonly RoomMember[];
  /** The tree's pending asks, as the extensions last listed them. */
  asks: readonly AskMessage[];
  /** The command ids that have been in the queue, however briefly. */
  everQueued: Set<string>;
  /** By entry id. */
  origins: Map<string, Origin>;
  /** Goes up when a turn ends. */
  turn: number;
}

export function emptyFeed(): Feed {
  return {
    transcript: empty(),
    usage: null,
    compactions: [],
    members: [],
    asks: [],
    everQueued: new Set(),
    origins: new Map(),
    turn: 0,
  };
}

/** Folds one update in, and returns the id of the entry that it is about, if any. */
export function fold(feed: Feed, sessionId: string, update: SessionUpdate): string | undefined {
  feed.transcript = apply(feed.transcript, sessionId, update);
  if ("messageId" in update) return noteOrigin(feed, sessionId, update, update.messageId);
  if ("toolCallId" in update) return noteOrigin(feed, sessionId, update, update.toolCallId);
  foldExtras(feed, sessionId, update);
  return undefined;
}

function noteOrigin(feed: Feed, sessionId: string, update: SessionUpdate, id: string): string {
  if (!feed.origins.has(id)) {
    // Only an input starts a turn: other entries of an idle session trail the turn before.
    const trails =
      viewOf(feed.transcript, sessionId)?.state?.state === "idle" &&
      update.sessionUpdate !== "user_message" &&
      update.sessionUpdate !== "session_message";
    const author = update._meta?.["tantra-acp"]?.author;
    feed.origins.set(id, { turn: trails ? feed.turn - 1 : feed.turn, author });
  }
  return id;
}

function foldExtras(feed: Feed, sessionId: string, update: SessionUpdate): void {
  switch (update.sessionUpdate) {
    case "state_update":
      if (update.state === "idle") feed.turn++;
      break;
    case "usage_update": {
      const { used, size, cost } = update;
      feed.usage = { used, size, ...(cost && { cost }) };
      break;
    }
    case "plan_update":
      if (Array.isArray(update.plan?.entries))
        feed.plan = { ...update.plan, entries: listOf(update.plan.entries) };
      break;
    case "plan_removed":
      if (update.planId === feed.plan?.planId) feed.plan = undefined;
      break;
    case "compaction_update":
      reviseSummary(feed, sessionId, update.compactionId, (old) =>
        update.summary ? joinText(update.summary, "") : old,
      );
      break;
    case "compaction_summary_chunk":
      reviseSummary(feed, sessionId, update.compactionId, (old) => old + textOf(update.content));
      break;
    case "_tantra_queue_update":
      for (const { commandId } of listOf(update.entries)) feed.everQueued.add(commandId);
      break;
    case "_tantra_acp_duplicate":
      feed.everQueued.add(update.commandId);
      break;
    case "_tantra_acp_room":
      feed.members = listOf(update.members);
      break;
    case "_tantra_acp_asks":
      feed.asks = listOf(update.asks);
  }
}

function reviseSummary(
  feed: Feed,
  sessionId: string,
  id: string,
  revise: (summary: string) => string,
): void {
  const index = feed.compactions.findIndex((compaction) => compaction.id === id);
  const old = feed.compactions[index];
  if (old) {
    feed.compactions = feed.compactions.with(index, { ...old, summary: revise(old.summary) });
  } else {
    const view = viewOf(feed.transcript, sessionId);
    const afterKey = (view && entryKeys(view).at(-1)) ?? null;
    feed.compactions = [...feed.compactions, { id, summary: revise(""), afterKey }];
  }
}
