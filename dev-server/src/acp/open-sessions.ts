import { MAX_OPEN_SESSIONS } from "#protocol";
import { KeyedQueue } from "../support/keyed-queue.js";
import { unlessAborted } from "../support/timing.js";
import { Refusal } from "./errors.js";
import type { Peer } from "./peer.js";
import { LazyChildren } from "./stream/lazy-children.js";
import { OpenRoot } from "./stream/open-root.js";

/** The sessions that one connection has open. */
export class OpenSessions {
  readonly #peer: Peer;
  readonly #roots = new Map<string, OpenRoot>();
  readonly #lanes = new KeyedQueue();
  #reserved = 0;

  constructor(peer: Peer) {
    this.#peer = peer;
  }

  /** Commands on one session take effect in the order that they came in, however slow a hook is. */
  inOrder<T>(
    sessionId: string,
    signal: AbortSignal | undefined,
    task: () => Promise<T>,
  ): Promise<T> {
    return this.#lanes.run(sessionId, async () => {
      signal?.throwIfAborted();
      return signal ? unlessAborted(task(), signal) : task();
    });
  }

  find(rootId: string): OpenRoot | undefined {
    return this.#roots.get(rootId);
  }

  /** The open root under which this child's transcript is being sent. */
  rootOfChild(childId: string): OpenRoot | undefined {
    return [...this.#roots.values()].find(({ children }) => children.has(childId));
  }

  refuseChild(sessionId: string): void {
    if (this.rootOfChild(sessionId)) throw Refusal.readOnly;
  }

  /** The open root that a command is for. */
  require(sessionId: string): OpenRoot {
    this.refuseChild(sessionId);
    const root = this.find(sessionId);
    if (!root) throw Refusal.notFound;
    return root;
  }

  /** Refuses a session that is not open yet when there is no room for it. */
  checkRoomFor(sessionId?: string): void {
    if (sessionId !== undefined && (this.find(sessionId) ?? this.rootOfChild(sessionId))) return;
    let count = this.#reserved + this.#roots.size;
    for (const { children } of this.#roots.values()) {
      if (children instanceof LazyChildren) count += children.openCount;
    }
    if (count >= MAX_OPEN_SESSIONS) throw Refusal.tooManySessions;
  }

  /** Keeps a place free while a root is prepared, so that concurrent requests cannot overshoot. */
  async reserving<T>(rootId: string | undefined, prepare: () => Promise<T>): Promise<T> {
    this.checkRoomFor(rootId);
    const places = rootId !== undefined && this.find(rootId) ? 0 : 1;
    this.#reserved += places;
    try {
      return await prepare();
    } finally {
      this.#reserved -= places;
    }
  }

  /** Opens a root, in place of the one that is open. */
  replace(rootId: string): OpenRoot {
    this.find(rootId)?.close();
    const root: OpenRoot = new OpenRoot(this.#peer, rootId, () => {
      if (this.find(rootId) === root) this.#roots.delete(rootId);
    });
    this.#roots.set(rootId, root);
    if (!this.#peer.connected) root.close();
    return root;
  }

  /** A cancel that is already on its way still lands. */
  closeAll(): void {
    for (const root of this.#roots.values()) {
      root.stopStreaming();
      void this.inOrder(root.id, undefined, async () => root.close());
    }
  }
}
