import type { SessionUpdate } from "#protocol";
import type { PromptIds } from "./prompt-ids.js";
import { SessionReader, type Endings } from "./session-reader.js";
import { isEcho, type Echo, type PlainUpdate } from "./wire.js";

/** An update, and the session that it is to be applied to. */
export type Addressed = [sessionId: string, update: SessionUpdate];

/** A root's log also has what its descendants say of their children, under their own ids. */
type Item = [sessionId: string, update: PlainUpdate | typeof RESUMED];
type Notice = SessionUpdate<"notice">;

/** What the log of a session takes over from those of earlier sockets. */
export interface Inherited {
  promptIds: PromptIds;
  endings: Endings;
}

/** The place of the agent's answer to `session/resume` among its updates. */
const RESUMED = Symbol();
const OUTPUT = /^(agent_|tool_call_)/;

/**
 * What the agent has said of one session on this socket. Plain ACP cannot open a child, nor stop
 * following a session without cancelling its work, so both are done here, from this log.
 */
export class SessionLog {
  readonly id: string;
  parent: SessionLog | undefined;
  /** `replayed`: the history has ended, and the response to the resume is still to come. */
  phase: "unopened" | "replaying" | "replayed" | "open";
  /** The state that the agent last reported. */
  state = "idle";
  /** The session is a child that takes `session/cancel`. */
  cancellable = false;
  readonly #promptIds: PromptIds;
  readonly #endings: Endings;
  readonly #beginsWithReplay: boolean;
  readonly #items: Item[] = [];
  /** A notice is no history: it is kept only until it has been shown. */
  readonly #notices: Addressed[] = [];
  /** The ids of the prompts that are shown as they were sent, for want of an echo. */
  readonly #standIns = new Set<string>();
  /** Set while the app has the session open. */
  #reader: SessionReader | undefined;

  constructor(id: string, { promptIds, endings }: Inherited, beginsWithReplay = false) {
    this.id = id;
    this.phase = beginsWithReplay ? "replaying" : "unopened";
    this.#promptIds = promptIds;
    this.#endings = endings;
    this.#beginsWithReplay = beginsWithReplay;
  }

  get root(): SessionLog {
    return this.parent?.root ?? this;
  }

  get reader(): SessionReader | undefined {
    return this.#reader;
  }

  /** Where in the log a prompt sent now would start its turn. Unknown while a turn runs. */
  get nextTurnStart(): number | undefined {
    return this.state === "idle" ? this.#items.length : undefined;
  }

  /** Returns what the app is to get now. */
  add(update: PlainUpdate, sessionId = this.id): Addressed[] {
    if (update.sessionUpdate === "notice") {
      this.#notices.push([sessionId, update]);
      return this.#reader ? this.#notices.splice(0) : [];
    }
    if (update.sessionUpdate === "state_update") this.state = update.state;
    if (update.sessionUpdate === "replay_complete" && this.phase === "replaying")
      this.phase = "replayed";
    return this.#append([sessionId, isEcho(update) ? this.#hearEcho(update) : update]);
  }

  notify(severity: Notice["severity"], title: string, description: string): Addressed[] {
    return this.add({ sessionUpdate: "notice", severity, title, description });
  }

  /** Returns nothing if it had to go above what the app has, which must then `follow` anew. */
  addStandIn(prompt: SessionUpdate<"user_message">, turnStart?: number): Addressed[] | undefined {
    this.#standIns.add(prompt.messageId);
    if (turnStart === undefined || !this.#hasUnpromptedReply(turnStart))
      return this.#append([this.id, prompt]);
    this.#items.splice(turnStart, 0, [this.id, prompt]);
    return undefined;
  }

  /** The agent has answered the request that made or resumed its tree. */
  markOpen(): void {
    this.phase = "open";
    if (this.#beginsWithReplay) this.#items.push([this.id, RESUMED]);
  }

  /** Returns all that has been said so far. From now on `add` returns the rest. */
  follow(): Addressed[] {
    this.#reader = new SessionReader(
      this.#promptIds.commandIds,
      this.#endings,
      this.#beginsWithReplay,
    );
    return [...this.#items.flatMap((item) => this.#read(item)), ...this.#notices.splice(0)];
  }

  unfollow(): void {
    this.#reader = undefined;
  }

  #append(item: Item): Addressed[] {
    this.#items.push(item);
    return this.#read(item);
  }

  #read([sessionId, update]: Item): Addressed[] {
    const updates = update === RESUMED ? this.#reader?.resumed() : this.#reader?.read(update);
    return updates?.map((each) => [sessionId, each]) ?? [];
  }

  /** The first chunk of a late echo replaces the stand-in, to which it would otherwise be added. */
  #hearEcho(echo: Echo): Echo {
    this.#promptIds.hear(echo);
    const replaces = echo.content !== undefined && this.#standIns.delete(echo.messageId);
    if (!replaces || echo.sessionUpdate === "user_message") return echo;
    return { ...echo, sessionUpdate: "user_message", content: [echo.content] };
  }

  #hasUnpromptedReply(from: number): boolean {
    const since = this.#items.slice(from).flatMap(([, each]) => (each === RESUMED ? [] : each));
    return !since.some(isEcho) && since.some(({ sessionUpdate }) => OUTPUT.test(sessionUpdate));
  }
}
