import { isCutShort, joinText, listOf, textOf } from "#protocol";
import type { Command, RoomMember, SessionUpdate, StopReason, Usage } from "#protocol";
import { entryKeys, viewOf } from "../transcript/entries.js";
import { apply, empty } from "../transcript/reducer.js";
import type { SessionView } from "../transcript/types.js";
import { commandsIn, suggestionsIn } from "./offers.js";
import { Plan } from "./plan.js";
import type { Compaction } from "./types.js";

/** Where an entry came from. Snapshots share the map of them, which only ever learns more. */
export interface Origin {
  turn: number;
  author: string | undefined;
  at: string | undefined;
  /** On the last entry of a turn that ended early and left no entry to say so. */
  ending?: { key: string; stopReason: StopReason };
}

const EARLY_STOPS = new Set<unknown>(["max_tokens", "max_turn_requests", "refusal"]);

/** The entry id in a key. */
export function idOf(key: string): string {
  return key.slice(key.indexOf(":") + 1);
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
  readonly plan = new Plan();
  /** Undefined until the agent has listed them in this session. */
  commands: readonly Command[] | undefined;
  suggestions: readonly string[] = [];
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
    if (update.sessionUpdate === "user_message") this.plan.hear(update);
    if ("messageId" in update) return this.#noteOrigin(update, update.messageId);
    if ("toolCallId" in update) return this.#noteOrigin(update, update.toolCallId);
    this.#foldExtras(update);
    return undefined;
  }

  #noteOrigin(update: SessionUpdate, id: string): string {
    const { author, at } = update._meta?.["tantra-acp"] ?? {};
    const origin = this.origins.get(id);
    if (!origin) {
      // Only an input starts a turn: other entries of an idle session trail the turn before.
      const trails =
        this.view?.state?.state === "idle" &&
        update.sessionUpdate !== "user_message" &&
        update.sessionUpdate !== "session_message";
      this.origins.set(id, { turn: trails ? this.turn - 1 : this.turn, author, at });
    } else if (at && update.sessionUpdate === "agent_message") {
      // A replay has only this version of a message, and must give the same time.
      origin.at = at;
    }
    return id;
  }

  #endTurn(update: SessionUpdate<"state_update">): void {
    const { stopReason, _meta } = update;
    const cursor = _meta?.tantra?.cursor;
    const key = this.view && entryKeys(this.view).at(-1);
    // A snapshot repeats the last state without a cursor, when other entries may have followed.
    if (cursor && isCutShort(update)) this.#noteOrigin(update, cursor);
    else if (cursor && key && stopReason && EARLY_STOPS.has(stopReason)) {
      const origin = this.origins.get(idOf(key));
      if (origin) origin.ending = { key, stopReason };
    }
    this.turn++;
  }

  #foldExtras(update: SessionUpdate): void {
    this.plan.hear(update);
    switch (update.sessionUpdate) {
      case "state_update":
        if (update.state === "idle") this.#endTurn(update);
        else this.suggestions = [];
        break;
      case "available_commands_update":
        this.commands = commandsIn(update.availableCommands);
        break;
      case "prompt_suggestions_update":
        this.suggestions = suggestionsIn(update.suggestions);
        break;
      case "usage_update": {
        const { used, size, cost } = update;
        this.usage = { used, size, ...(cost && { cost }) };
        break;
      }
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
