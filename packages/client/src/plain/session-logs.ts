import type { AgentState, SessionUpdate } from "#protocol";
import { PromptIds } from "./prompt-ids.js";
import { SessionLog, type Addressed, type Inherited } from "./session-log.js";
import type { Listed } from "./shapes.js";
import {
  offersCancel,
  wholeUsage,
  type UsagePatch,
  type Controls,
  type PlainUpdate,
} from "./wire.js";

/** What outlives a socket, because no replay has it. */
interface Remembered extends Inherited {
  isChild?: true;
  /** As `session/resume` has to name them. */
  directories?: Pick<Listed, "cwd" | "additionalDirectories">;
  title?: string | null;
  /** What the list last gave. It may lag behind `title`, so only a change in it is news. */
  listedTitle?: string;
  /** The titles that the session has had since the list last agreed with it. They are no news either. */
  unlistedTitles: Set<string | null>;
  usage?: UsagePatch;
}

const UNKNOWN: AgentState = { state: "unknown" };

/** The sessions that a plain agent has told of, and how they hang together. */
export class SessionLogs {
  readonly #remembered = new Map<string, Remembered>();
  readonly #logs = new Map<string, SessionLog>();

  get(sessionId: string): SessionLog | undefined {
    return this.#logs.get(sessionId);
  }

  /** A root and its descendants. For a child, only itself. */
  family(sessionId: string): SessionLog[] {
    return [...this.#logs.values()].filter(({ id, root }) => [id, root.id].includes(sessionId));
  }

  about(sessionId: string): Remembered {
    const remembered = this.#remembered.get(sessionId) ?? {
      promptIds: new PromptIds(),
      endings: new Map(),
      unlistedTitles: new Set(),
    };
    this.#remembered.set(sessionId, remembered);
    return remembered;
  }

  /** The updates of a new session can come before the response that names it. */
  obtain(sessionId: string): SessionLog {
    return this.#logs.get(sessionId) ?? this.#begin(sessionId, false);
  }

  /** Makes ready for the replay of a root. */
  restart(rootId: string): SessionLog {
    this.drop(rootId);
    const { title, usage } = this.about(rootId);
    const log = this.#begin(rootId, true);
    if (title) log.add({ sessionUpdate: "session_info_update", title });
    if (usage) log.add(wholeUsage(usage));
    return log;
  }

  drop(rootId: string): void {
    for (const { id } of this.family(rootId)) this.#logs.delete(id);
  }

  /** For a session that is gone. An agent that counts its ids may give the same to a new one. */
  forget(rootId: string): void {
    this.drop(rootId);
    this.#remembered.delete(rootId);
  }

  socketEnded(): void {
    this.#logs.clear();
  }

  /** Returns what the app is to get now. */
  add(sessionId: string, update: PlainUpdate): Addressed[] {
    const log = this.obtain(sessionId);
    switch (update.sessionUpdate) {
      case "subagent_update":
        return this.#reviseChild(log, update);
      case "state_update": {
        if (!log.parent) break;
        const { sessionUpdate: _kind, _meta, ...state } = update;
        return this.#report(log, { sessionUpdate: "subagent_update", sessionId, state }, log);
      }
      case "session_message":
        // What goes to another session comes from this one, which the agent need not say.
        if ((update.recipientSessionId ?? sessionId) === sessionId) break;
        return log.add({ senderSessionId: sessionId, ...update });
      case "session_info_update":
        if (update.title !== undefined) this.noteTitle(sessionId, update.title);
        break;
      case "usage_update": {
        const remembered = this.about(sessionId);
        remembered.usage = { ...remembered.usage, ...update };
        return log.add(wholeUsage(remembered.usage));
      }
    }
    return log.add(update);
  }

  /** For a title that an update or a rename has given. */
  noteTitle(sessionId: string, title: string | null): void {
    const remembered = this.about(sessionId);
    remembered.title = title;
    remembered.unlistedTitles.add(title);
  }

  /** Only the list tells a session's directories, and its title after a reload. */
  noteListed(sessions: Listed[]): Addressed[] {
    return sessions.flatMap(({ sessionId, cwd, additionalDirectories, title }) => {
      const remembered = this.about(sessionId);
      if (cwd) remembered.directories = { cwd, additionalDirectories };
      if (!title) return [];
      const { listedTitle, unlistedTitles } = remembered;
      const changed = listedTitle ? title !== listedTitle : !remembered.title;
      const isNews = changed && !unlistedTitles.has(title);
      remembered.listedTitle = title;
      if (isNews || title === remembered.title) unlistedTitles.clear();
      if (!isNews) return [];
      remembered.title = title;
      return this.get(sessionId)?.add({ sessionUpdate: "session_info_update", title }) ?? [];
    });
  }

  #reviseChild(parent: SessionLog, update: SessionUpdate<"subagent_update">): Addressed[] {
    const child = this.obtain(update.sessionId);
    if (!child.parent) {
      // A session that is a root here, or that would be its own ancestor, is nobody's child.
      if (child.phase !== "unopened" || child === parent.root) return [];
      child.parent = parent;
      child.phase = parent.phase === "replaying" ? "replaying" : "open";
      this.about(child.id).isChild = true;
    }
    if (parent.phase !== "replaying")
      child.cancellable = offersCancel(update as Controls) ?? child.cancellable;
    return this.#report(child, update, parent);
  }

  /**
   * An agent may report a child's state on the child, on its parent or on both, and both get it.
   * That a child was at work is only history in a replay. If it still is, the agent says so next.
   */
  #report(
    child: SessionLog,
    update: SessionUpdate<"subagent_update">,
    source: SessionLog,
  ): Addressed[] {
    const outdated = source.phase === "replaying" && update.state && update.state.state !== "idle";
    const state = outdated || update.state === null ? UNKNOWN : update.state;
    return [
      ...child.root.add({ ...update, state }, child.parent!.id),
      ...(state ? child.add({ ...state, sessionUpdate: "state_update" }) : []),
    ];
  }

  #begin(sessionId: string, withReplay: boolean): SessionLog {
    const log = new SessionLog(sessionId, this.about(sessionId), withReplay);
    this.#logs.set(sessionId, log);
    return log;
  }
}
