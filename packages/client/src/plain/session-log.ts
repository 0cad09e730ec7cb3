import type { SessionUpdate } from "#protocol";
import type { PromptIds } from "./prompt-ids.js";
import { SessionReader } from "./session-reader.js";
import type { PlainUpdate } from "./wire.js";

/** An update, and the session that it is to be applied to. */
export type Addressed = [sessionId: string, update: SessionUpdate];

/** The place of the agent's answer to `session/resume` among its updates. */
const RESUMED = Symbol();

/**
 * What the agent has said of one session on this socket. Plain ACP cannot open a child, nor stop
 * following a session without cancelling its work, so both are done here, from this log.
 */
export class SessionLog {
  readonly id: string;
  readonly rootId: string;
  /** As last reported. */
  state = "idle";
  /** It is a child that takes `session/cancel`. */
  cancellable = false;
  readonly #promptIds: PromptIds;
  readonly #beginsWithReplay: boolean;
  #items: ([sessionId: string, update: PlainUpdate] | typeof RESUMED)[] = [];
  /** There while the app has the session open. */
  #reader: SessionReader | undefined;

  constructor(id: string, rootId: string, promptIds: PromptIds, beginsWithReplay: boolean) {
    this.id = id;
    this.rootId = rootId;
    this.#promptIds = promptIds;
    this.#beginsWithReplay = beginsWithReplay;
  }

  get reader(): SessionReader | undefined {
    return this.#reader;
  }

  /** Returns what the app is to get now. `sessionId` is a descendant's when that announces a child. */
  add(update: PlainUpdate, sessionId = this.id): Addressed[] {
    if (update.sessionUpdate === "state_update") this.state = update.state;
    if (update.sessionUpdate === "user_message" || update.sessionUpdate === "user_message_chunk")
      this.#promptIds.hear(update);
    // A notice is no history: it waits only until it has been shown.
    if (!this.#reader || update.sessionUpdate !== "notice") this.#items.push([sessionId, update]);
    return this.#reader?.read(update).map((each) => [sessionId, each]) ?? [];
  }

  markResumed(): void {
    this.#items.push(RESUMED);
  }

  /** Returns all that has been said so far. From now on `add` returns the rest. */
  follow(): Addressed[] {
    const reader = new SessionReader(this.#promptIds.commandIds, this.#beginsWithReplay);
    const history = this.#items.flatMap((item) =>
      item === RESUMED
        ? reader.resumed().map((each): Addressed => [this.id, each])
        : reader.read(item[1]).map((each): Addressed => [item[0], each]),
    );
    this.#items = this.#items.filter(
      (item) => item === RESUMED || item[1].sessionUpdate !== "notice",
    );
    this.#reader = reader;
    return history;
  }

  unfollow(): void {
    this.#reader = undefined;
  }
}
