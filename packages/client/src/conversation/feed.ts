import { isCutShort, joinText, leavesThePlan, listOf, parseCursor, textOf } from "#protocol";
import type { AvailableCommand, SlashCommand, PlanEntry, PromptSuggestion } from "#protocol";
import type { Access, RoomMember, SessionUpdate, StopReason, Usage } from "#protocol";
import { entryKey, entryOf, lastEntryKey, viewOf } from "../transcript/entries.js";
import { applyOnce, empty } from "../transcript/reducer.js";
import type { SessionView } from "../transcript/types.js";
import type { Compaction } from "./types.js";

/** An update that is kept as it came, for whoever knows its kind. */
export interface Aside {
  update: SessionUpdate;
  /** The last entry at the time, or null if none was loaded. */
  afterKey: string | null;
  /** On the end of a turn that stopped early, and left no entry to say so. */
  earlyStop?: StopReason;
}

/** Where an entry came from, which the reducer does not keep. Snapshots share the map of them. */
export interface Origin {
  turn: number;
  author: string | undefined;
  sentBy: string | undefined;
  at: string | undefined;
  callId: string | undefined;
}

/** Any other reason is an early stop, also one that an agent has made up. */
const NORMAL_ENDS: unknown[] = ["end_turn", "_tantra_finished"];

/** The entry id in a key. */
export function idOf(key: string): string {
  return key.slice(key.indexOf(":") + 1);
}

export function userKey(commandId: string): string {
  return entryKey({ kind: "user", id: commandId });
}

/** What one session's updates add up to: the reducer's transcript, and what the reducer ignores. */
export class Feed {
  readonly sessionId: string;
  /** A root's has the roster of its whole tree, since a grandchild's parent need not be open. */
  transcript = empty();
  usage: Usage | null = null;
  /** In a room, by the id of the member that reported it. */
  readonly memberUsage = new Map<string, Usage>();
  readonly plan = new Plan();
  /** Undefined until the agent has listed them in this session. */
  commands: readonly SlashCommand[] | undefined;
  suggestions: readonly string[] = [];
  compactions: readonly Compaction[] = [];
  members: readonly RoomMember[] = [];
  access: Access | undefined;
  steerable = false;
  /** The command ids that have been in the queue, however briefly. */
  readonly everQueued = new Set<string>();
  /** By entry key. */
  readonly origins = new Map<string, Origin>();
  /**
   * The ends of turns, and the updates that nothing here reads. With them, a feature that is
   * plugged in late has missed nothing. The array only grows, unless it is replaced whole.
   */
  asides: Aside[] = [];
  /** Goes up when a turn ends. */
  turn = 0;
  /** Goes up when the server refuses a notification, which it can only do in a notice. */
  refusals = 0;

  constructor(sessionId: string) {
    this.sessionId = sessionId;
  }

  get view(): SessionView | undefined {
    return viewOf(this.transcript, this.sessionId);
  }

  get isIdle(): boolean {
    return (this.view?.state?.state ?? "idle") === "idle";
  }

  /** Whether a prompt has become an entry. */
  hasPrompt(commandId: string): boolean {
    return !!this.view && !!entryOf(this.view, userKey(commandId));
  }

  /** Returns the id of the entry that the update is about, if any. */
  fold(update: SessionUpdate, sessionId = this.sessionId): string | undefined {
    const before = this.transcript;
    this.transcript = applyOnce(before, sessionId, update);
    this.#noteOrigin(update);
    if (update.sessionUpdate === "user_message") this.plan.hear(update);
    if ("messageId" in update) return update.messageId;
    if ("toolCallId" in update) return update.toolCallId;
    this.#foldExtras(update, this.transcript !== before);
    return undefined;
  }

  get lastKey(): string | null {
    return (this.view && lastEntryKey(this.view)) ?? null;
  }

  /** The reducer decides which updates make an entry, and a new one is always the last. */
  #noteOrigin(update: SessionUpdate): void {
    const { author, sentBy, at, callId } = update._meta?.["tantra-acp"] ?? {};
    const key = this.lastKey;
    if (key !== null && !this.origins.has(key)) {
      // Only an input starts a turn: other entries of an idle session trail the turn before.
      const trails = this.view!.state?.state === "idle" && !/^(user|message):/.test(key);
      this.origins.set(key, {
        turn: trails ? this.turn - 1 : this.turn,
        author,
        sentBy,
        at,
        callId,
      });
    } else if (at && update.sessionUpdate === "agent_message") {
      // A replay has only this version of a message, and must give the same time.
      const origin = this.origins.get(entryKey({ kind: "agent", id: update.messageId }));
      if (origin) origin.at = at;
    }
  }

  #endTurn(update: SessionUpdate<"state_update">): void {
    const { stopReason, _meta } = update;
    const earlyStop =
      isCutShort(update) || NORMAL_ENDS.includes(stopReason) ? undefined : stopReason;
    // A snapshot repeats the last state without a cursor, when other entries may have followed.
    if (_meta?.tantra?.cursor) this.asides.push({ update, afterKey: this.lastKey, earlyStop });
    this.turn++;
  }

  #foldExtras(update: SessionUpdate, reduced: boolean): void {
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
      case "_tantra_acp_steerable":
        this.steerable = true;
        break;
      case "_tantra_acp_access":
        this.access = update;
        break;
      case "_tantra_acp_room":
        this.members = listOf(update.members);
        break;
      default:
        if (!reduced) this.asides.push({ update, afterKey: this.lastKey });
    }
  }

  #reviseSummary(id: string, revise: (summary: string) => string): void {
    const index = this.compactions.findIndex((compaction) => compaction.id === id);
    const old = this.compactions[index];
    if (old) {
      this.compactions = this.compactions.with(index, { ...old, summary: revise(old.summary) });
    } else {
      const afterKey = this.lastKey;
      this.compactions = [...this.compactions, { id, summary: revise(""), afterKey }];
    }
  }
}

/** Works something out from a feed's asides, such as which prompts can be edited. */
export interface AsideFold {
  hear(aside: Aside, feed: Feed): void;
}

/**
 * Returns a getter of one `Class` for each feed, which has heard every aside so far. Loading earlier
 * history replaces the array of asides, and a new instance then hears them all.
 */
export function foldingAsides<Fold extends AsideFold>(Class: new () => Fold): (feed: Feed) => Fold {
  const folds = new WeakMap<Aside[], [Fold, heard: number]>();
  return (feed) => {
    const { asides } = feed;
    const [fold, heard] = folds.get(asides) ?? [new Class(), 0];
    for (const aside of asides.slice(heard)) fold.hear(aside, feed);
    folds.set(asides, [fold, asides.length]);
    return fold;
  };
}

/** A session's plans. A step that was under way stops with the work that it was part of. */
class Plan {
  /** By plan id, as steps or as Markdown. */
  readonly #plans = new Map<string, PlanEntry[] | string>();
  /** Places in the journal, because a page of history comes after the plan that it precedes. */
  #setAt = 0;
  #leftAt = 0;

  get steps(): PlanEntry[] {
    const steps = [...this.#plans.values()].flatMap((plan) => (Array.isArray(plan) ? plan : []));
    if (this.#leftAt <= this.#setAt) return steps;
    return steps.map((step) =>
      step.status === "in_progress" ? { ...step, status: "cancelled" } : step,
    );
  }

  get text(): string | null {
    return (
      [...this.#plans.values()].filter((plan) => typeof plan === "string").join("\n\n") || null
    );
  }

  hear(update: SessionUpdate): void {
    if (update.sessionUpdate === "plan_update" && update.plan) {
      const { planId, entries } = update.plan;
      // The type is that of a tantra server's plan, which is never Markdown.
      const { type, content } = update.plan as { type: string; content?: unknown };
      const isText = type === "markdown" && typeof content === "string";
      this.#plans.set(planId, isText ? content : listOf(entries));
      this.#setAt = seqOf(update) ?? this.#leftAt;
    } else if (update.sessionUpdate === "plan_removed") {
      this.#plans.delete(update.planId);
    } else if (leavesThePlan(update)) {
      this.#leftAt = Math.max(this.#leftAt, seqOf(update) ?? 0);
    }
  }
}

function seqOf({ _meta }: SessionUpdate): number | undefined {
  return parseCursor(_meta?.tantra?.cursor ?? "")?.seq;
}

/** ACP has other kinds, such as skills, that must not be shown as slash commands. */
export function commandsIn(listed: AvailableCommand[] | undefined): SlashCommand[] {
  return listOf(listed)
    .filter(({ type, name }) => type === "command" && typeof name === "string")
    .map(({ name, description, input }) => ({
      name,
      description,
      ...(input?.hint && { hint: input.hint }),
    }));
}

export function suggestionsIn(listed: PromptSuggestion[] | undefined): string[] {
  const texts = listOf(listed).map(({ prompt }) => joinText(prompt, "\n"));
  return [...new Set(texts.filter(Boolean))];
}
