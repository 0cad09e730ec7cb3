import { listOf, type SessionInfo, type SessionUpdate } from "#protocol";
import { PromptIds } from "./prompt-ids.js";
import { SessionLog, type Addressed } from "./session-log.js";
import { offersCancel, type Controls, type PlainUpdate } from "./wire.js";

/** What outlives a socket, because no replay has it. */
interface Remembered {
  promptIds: PromptIds;
  isChild?: true;
  cwd?: string;
  title?: string | null;
  usage?: SessionUpdate<"usage_update">;
}

/** The sessions that a plain agent has told of, and how they hang together. */
export class SessionLogs {
  readonly #remembered = new Map<string, Remembered>();
  readonly #logs = new Map<string, SessionLog>();
  readonly #parentIds = new Map<string, string>();

  get(sessionId: string): SessionLog | undefined {
    return this.#logs.get(sessionId);
  }

  /** A root and its descendants. For a child, only itself. */
  family(sessionId: string): SessionLog[] {
    return [...this.#logs.values()].filter(({ id, rootId }) => [id, rootId].includes(sessionId));
  }

  about(sessionId: string): Remembered {
    const remembered = this.#remembered.get(sessionId) ?? { promptIds: new PromptIds() };
    this.#remembered.set(sessionId, remembered);
    return remembered;
  }

  /** The updates of a new session can come before the response that names it. */
  obtain(sessionId: string): SessionLog {
    return this.#logs.get(sessionId) ?? this.#begin(sessionId, sessionId, false);
  }

  /** Makes ready for the replay of a root. */
  restart(rootId: string): SessionLog {
    this.drop(rootId);
    const { title, usage } = this.about(rootId);
    const log = this.#begin(rootId, rootId, true);
    if (title) log.add({ sessionUpdate: "session_info_update", title });
    if (usage) log.add(usage);
    return log;
  }

  drop(rootId: string): void {
    for (const { id } of this.family(rootId)) {
      this.#logs.delete(id);
      this.#parentIds.delete(id);
    }
  }

  socketEnded(): void {
    this.#logs.clear();
    this.#parentIds.clear();
  }

  /** Returns what the app is to get now. */
  add(sessionId: string, update: PlainUpdate): Addressed[] {
    const log = this.obtain(sessionId);
    const parentId = this.#parentIds.get(sessionId);
    switch (update.sessionUpdate) {
      case "subagent_update":
        return this.#reviseChild(log, update);
      case "state_update": {
        const { sessionUpdate: _kind, _meta, ...state } = update;
        if (parentId === undefined) break;
        return this.add(parentId, { sessionUpdate: "subagent_update", sessionId, state });
      }
      case "replay_complete":
        // What a replay says of a child is history. If it still runs, the agent says so next.
        if (parentId === undefined || log.state === "idle") break;
        return this.add(sessionId, { sessionUpdate: "state_update", state: "unknown" });
      case "session_info_update":
        if (update.title !== undefined) this.about(sessionId).title = update.title;
        break;
      case "usage_update":
        this.about(sessionId).usage = update;
    }
    return log.add(update);
  }

  /** Only the list tells a session's directory, and its title after a reload. */
  noteListed(sessions: SessionInfo[]): Addressed[] {
    return listOf(sessions).flatMap(({ sessionId, cwd, title }) => {
      const remembered = this.about(sessionId);
      remembered.cwd = cwd;
      if (!title || remembered.title) return [];
      remembered.title = title;
      return this.get(sessionId)?.add({ sessionUpdate: "session_info_update", title }) ?? [];
    });
  }

  /** An agent may report a child's state on the child, on its parent or on both. Both get it. */
  #reviseChild(parent: SessionLog, update: SessionUpdate<"subagent_update">): Addressed[] {
    const { sessionId, state } = update;
    if (typeof sessionId !== "string") return [];
    if (!this.#logs.has(sessionId)) this.#parentIds.set(sessionId, parent.id);
    const child = this.get(sessionId) ?? this.#begin(sessionId, parent.rootId, false);
    if (!this.#parentIds.has(sessionId)) return [];
    this.about(sessionId).isChild = true;
    child.cancellable = offersCancel(update as Controls) ?? child.cancellable;
    const reported = state === null ? { state: "unknown" } : state;
    return [
      ...this.obtain(parent.rootId).add({ ...update, state: reported }, parent.id),
      ...(reported ? child.add({ ...reported, sessionUpdate: "state_update" }) : []),
    ];
  }

  #begin(sessionId: string, rootId: string, withReplay: boolean): SessionLog {
    const log = new SessionLog(sessionId, rootId, this.about(sessionId).promptIds, withReplay);
    this.#logs.set(sessionId, log);
    return log;
  }
}
