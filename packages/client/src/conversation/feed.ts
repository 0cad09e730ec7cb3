import { isCutShort, joinText, listOf, textOf } from "#protocol";
import type { Command, RoomMember, SessionUpdate, StopReason, Usage } from "#protocol";
import { entryKey, entryOf, lastEntryKey, viewOf } from "../transcript/entries.js";
import { apply, empty, prepend } from "../transcript/reducer.js";
import type { SessionView } from "../transcript/types.js";
import { ForkPoints } from "./fork-points.js";
import { commandsIn, suggestionsIn } from "./offers.js";
import { Plan } from "./plan.js";
import { Questions } from "./questions.js";
import type { Compaction } from "./types.js";

/** Where an entry came from. Snapshots share the map of them, which only ever learns more. */
export interface Origin {
  turn: number;
  author: string | undefined;
  at: string | undefined;
  callId: string | undefined;
  /** On the last entry of a turn that ended early and left no entry to say so. */
  ending?: { key: string; stopReason: StopReason };
}

/** Any other reason is an early stop, also one that an agent has made up. */
const NORMAL_ENDS = new Set<unknown>(["end_turn", "_tantra_finished"]);

/** The entry id in a key. */
export function idOf(key: string): string {
  return key.slice(key.indexOf(":") + 1);
}

/**
 * What one session's updates add up to: the reducer's transcript, and what the reducer ignores.
 * Only `fold` and `prepend` change it.
 */
export class Feed {
  readonly #sessionId: string;
  /** A root's has the roster of its whole tree, since a grandchild's parent need not be open. */
  transcript = empty();
  usage: Usage | null = null;
  /** In a room, by the id of the member that reported it. */
  readonly memberUsage = new Map<string, Usage>();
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
  readonly questions: Questions = new Questions();
  readonly forkPoints: ForkPoints = new ForkPoints();
  /** Goes up when either of those two changes. */
  annotations = 0;
  /** Goes up when a turn ends. */
  turn = 0;
  /** Goes up when the server refuses a notification, which it can only do in a notice. */
  refusals = 0;
  /** The turn in which the loaded entries begin. Earlier pages take it below 0. */
  #firstTurn = 0;
  /** How a turn ended before the first loaded entry, which is for the entry before that to show. */
  #endingAbove: StopReason | undefined;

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

  /** Takes only the entries of an earlier page: all else that it says is out of date. */
  prepend(updates: SessionUpdate[]): void {
    const page = new Feed(this.#sessionId);
    for (const update of updates) page.fold(update);
    if (this.#endingAbove) page.#markEnding(this.#endingAbove);
    this.#endingAbove = page.#endingAbove;
    this.#firstTurn -= page.turn;
    for (const [id, origin] of page.origins) {
      // A thought shares its origin with the reply of the same id, which may be on the next page.
      const later = this.origins.get(id) ?? origin;
      const reply = this.view && entryOf(this.view, entryKey({ kind: "agent", id }));
      const { at } = reply?.kind === "agent" && reply.final ? later : origin;
      const { ending } = later;
      this.origins.set(id, { ...origin, turn: this.#firstTurn + origin.turn, at, ending });
    }
    const above = page.#lastKey;
    this.compactions = [
      ...page.compactions,
      ...this.compactions.map((each) => ({ ...each, afterKey: each.afterKey ?? above })),
    ];
    this.questions.prepend(page.questions, above, (id) => page.#callKeyOf(id));
    this.forkPoints.prepend(page.forkPoints, above);
    this.annotations++;
    if (page.view) this.transcript = prepend(this.transcript, this.#sessionId, page.view);
  }

  get #lastKey(): string | null {
    return (this.view && lastEntryKey(this.view)) ?? null;
  }

  /** Nothing unless the call is loaded. */
  #callKeyOf(id: string | undefined): string | undefined {
    return id !== undefined && this.origins.has(id) ? entryKey({ kind: "tool", id }) : undefined;
  }

  #noteOrigin(update: SessionUpdate, id: string): string {
    const { author, at, callId } = update._meta?.["tantra-acp"] ?? {};
    const origin = this.origins.get(id);
    if (!origin) {
      // Only an input starts a turn: other entries of an idle session trail the turn before.
      const trails =
        this.view?.state?.state === "idle" && !/^(user|session)_message/.test(update.sessionUpdate);
      this.origins.set(id, { turn: trails ? this.turn - 1 : this.turn, author, at, callId });
    } else if (at && update.sessionUpdate === "agent_message") {
      // A replay has only this version of a message, and must give the same time.
      origin.at = at;
    }
    return id;
  }

  #endTurn(update: SessionUpdate<"state_update">): void {
    const { stopReason, _meta } = update;
    const cursor = _meta?.tantra?.cursor;
    // A snapshot repeats the last state without a cursor, when other entries may have followed.
    if (cursor && isCutShort(update)) this.#noteOrigin(update, cursor);
    else if (cursor && stopReason && !NORMAL_ENDS.has(stopReason)) this.#markEnding(stopReason);
    if (cursor) this.forkPoints.hearEnd(this.#lastKey);
    this.turn++;
  }

  #markEnding(stopReason: StopReason): void {
    const key = this.#lastKey;
    if (key === null) this.#endingAbove = stopReason;
    const origin = key !== null && this.origins.get(idOf(key));
    if (origin) origin.ending = { key, stopReason };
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
        const author = update._meta?.["tantra-acp"]?.author;
        if (author !== undefined) this.memberUsage.set(author, this.usage);
        break;
      }
      case "compaction_update":
        this.#reviseSummary(update.compactionId, (old) =>
          update.summary === undefined ? old : joinText(update.summary, ""),
        );
        if (update.status === "failed" || update.status === "cancelled")
          this.compactions = this.compactions.filter(({ id }) => id !== update.compactionId);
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
      case "_tantra_acp_question":
        this.questions.hear(update, this.#callKeyOf(update.question?.toolCallId) ?? this.#lastKey);
        this.annotations++;
        break;
      case "cursor_update":
        this.forkPoints.hearCursor(update);
        this.annotations++;
        break;
      case "_tantra_acp_versions":
        this.forkPoints.hearVersions(update, this.#sessionId);
        this.annotations++;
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
      const afterKey = this.#lastKey;
      this.compactions = [...this.compactions, { id, summary: revise(""), afterKey }];
    }
  }
}
