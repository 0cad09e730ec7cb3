import type { Cursor } from "#protocol";
import type { SessionHeader } from "../../runtime/index.js";
import type { Peer } from "../peer.js";
import { updateFrame } from "../projection/framer.js";
import { childUpdate } from "../projection/project.js";
import { lastStateUpdate, stateIn } from "../projection/state.js";
import type { Children } from "./children.js";
import type { Follower } from "./follower.js";
import { Tail, type Follow } from "./tail.js";

/** For plain clients: a child's transcript is pushed from the moment its parent announces it. */
export class PushedChildren implements Children {
  readonly #peer: Peer;
  readonly #follower: Follower;
  readonly #tails = new Map<string, Tail>();
  /** A replay mirrors no states: the snapshot that follows it has the last of each. */
  #live = false;

  constructor(peer: Peer, follower: Follower) {
    this.#peer = peer;
    this.#follower = follower;
  }

  get ids(): string[] {
    return [...this.#tails.keys()];
  }

  has(childId: string): boolean {
    return this.#tails.has(childId);
  }

  /** Watches a session's updates for new children and, if it is a child itself, for its state. */
  follow(sessionId: string, parentId?: string): Follow {
    return (item) => {
      if (!("update" in item)) return undefined;
      const { update } = item;
      if (update.sessionUpdate === "subagent_update")
        this.#push(update.sessionId, sessionId, { seq: 0, index: 0 });
      if (update.sessionUpdate !== "state_update" || !parentId || !this.#live) return undefined;
      return updateFrame(parentId, childUpdate(sessionId, stateIn(update)));
    };
  }

  async replay(signal: AbortSignal): Promise<void> {
    // Replaying a child adds its own children to the map, and the loop reaches those too.
    for (const [id, tail] of this.#tails) {
      const child = this.#follower.sessions.get(id);
      if (child) await tail.replay(child, signal);
    }
  }

  async snapshot(children: SessionHeader[]): Promise<string[]> {
    const { redactor } = this.#peer.host;
    const frames: string[] = [];
    for (const child of children) {
      const { id, parentId, lastSeq } = child;
      const title = await redactor.childTitle(child);
      if (title === undefined || parentId === null) continue;
      this.#push(id, parentId, Tail.endOf(lastSeq));
      const state = await lastStateUpdate(redactor, child);
      frames.push(
        updateFrame(parentId, childUpdate(id, stateIn(state), title)),
        updateFrame(id, state),
      );
    }
    return frames;
  }

  async advance(children: SessionHeader[]): Promise<void> {
    this.#live = true;
    for (const { id, lastSeq } of children) await this.#tails.get(id)?.advance(lastSeq);
  }

  close(): void {
    for (const tail of this.#tails.values()) tail.close();
  }

  #push(id: string, parentId: string, after: Cursor): void {
    if (this.#tails.has(id) || this.#follower.stopped) return;
    const tail = new Tail(this.#peer, id, after);
    tail.follow = this.follow(id, parentId);
    this.#tails.set(id, tail);
  }
}
