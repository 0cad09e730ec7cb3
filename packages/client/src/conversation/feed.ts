import { joinText, listOf, textOf } from "#protocol";
import type { PlanEntry, RoomMember, SessionUpdate, Usage } from "#protocol";
import { entryKeys, viewOf } from "../transcript/entries.js";
import { apply, empty } from "../transcript/reducer.js";
import type { SessionView } from "../transcript/types.js";
import type { Compaction } from "./types.js";

/** Where an entry came from. Written once, so an earlier snapshot can share the map of them. */
export interface Origin {
  turn: number;
  author: string | undefined;
}

/**
 * What one session's updates add up to: the reducer's transcript, and what the reducer ignores.
 * Only `fold` changes it.
 */
export class Feed {
  readonly #sessionId: string;
  /** A root's has the roster of its whole tree, since a grandchild's parent need not be open. */
  transcript = empty();
  usage: Usage | null = null;
  plan: { planId: string; entries: PlanEntry[] } | undefined;
  compactions: readonly Compaction[] = [];
  members: readonly RoomMember[] = [];
  /** The command ids that have been in the queue, however briefly. */
  readonly everQueued = new Set<string>();
  /** By entry id. */
  readonly origins = new Map<string, Origin>();
  /** Goes up when a turn ends. */
  turn = 0;
  /** Goes up when the server refuses a notification, which it can only do in a notice. */
  refusals = 0;

  constructor(sessionId: string) {
    this.#sessionId = sessionId;
  }

  get view(): SessionView | undefined {
    return viewOf(this.transcript, this.#sessionId);
  }

  get isIdle(): boolean {
    return (this.view?.state?.state ?? "idle") === "idle";
  }

  /** Returns the id of the entry that the update is about, if any. */
  fold(update: SessionUpdate, sessionId = this.#sessionId): string | undefined {
    this.transcript = apply(this.transcript, sessionId, update);
    if ("messageId" in update) return this.#noteOrigin(update, update.messageId);
    if ("toolCallId" in update) return this.#noteOrigin(update, update.toolCallId);
    this.#foldExtras(update);
    return undefined;
  }

  #noteOrigin(update: SessionUpdate, id: string): string {
    if (!this.origins.has(id)) {
      // Only an input starts a turn: other entries of an idle session trail the turn before.
      const trails =
        this.view?.state?.state === "idle" &&
        update.sessionUpdate !== "user_message" &&
        update.sessionUpdate !== "session_message";
      const author = update._meta?.["tantra-acp"]?.author;
      this.origins.set(id, { turn: trails ? this.turn - 1 : this.turn, author });
    }
    return id;
  }

  #foldExtras(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case "state_update":
        if (update.state === "idle") this.turn++;
        break;
      case "usage_update": {
        const { used, size, cost } = update;
        this.usage = { used, size, ...(cost && { cost }) };
        break;
      }
      case "plan_update":
        if (Array.isArray(update.plan?.entries))
          this.plan = { ...update.plan, entries: listOf(update.plan.entries) };
        break;
      case "plan_removed":
        if (update.planId === this.plan?.planId) this.plan = undefined;
        break;
      case "compaction_update":
        this.#reviseSummary(update.compactionId, (old) =>
          update.summary ? joinText(update.summary, "") : old,
        );
        break;
      case "compaction_summary_chunk":
        this.#reviseSummary(update.compactionId, (old) => old + textOf(update.content));
        break;
      case "_tantra_queue_update":
        for (const { commandId } of listOf(update.entries)) this.everQueued.add(commandId);
        break;
      case "_tantra_notice":
        this.refusals++;
        break;
      case "_tantra_acp_duplicate":
        this.everQueued.add(update.commandId);
        break;
      case "_tantra_acp_room":
        this.members = listOf(update.members);
    }
  }

  #reviseSummary(id: string, revise: (summary: string) => string): void {
    const index = this.compactions.findIndex((compaction) => compaction.id === id);
    const old = this.compactions[index];
    if (old) {
      this.compactions = this.compactions.with(index, { ...old, summary: revise(old.summary) });
    } else {
      const afterKey = (this.view && entryKeys(this.view).at(-1)) ?? null;
      this.compactions = [...this.compactions, { id, summary: revise(""), afterKey }];
    }
  }
}
