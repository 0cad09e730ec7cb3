import { MAX_OPEN_SESSIONS } from "#protocol";
import type { Writer } from "../runtime/index.js";
import { KeyedQueue } from "../support/keyed-queue.js";
import { unlessAborted } from "../support/timing.js";
import { Refusal } from "./errors.js";
import type { AcpAccess, RequestMeta } from "./hooks.js";
import type { Peer } from "./peer.js";
import { LazyChildren } from "./stream/lazy-children.js";
import { OpenRoot } from "./stream/open-root.js";

type Fill = (rootId: string, writer?: Writer) => OpenRoot;

/** The sessions that one connection has open. */
export class OpenSessions {
  readonly #peer: Peer;
  readonly #roots = new Map<string, OpenRoot>();
  readonly #lanes = new KeyedQueue();
  /** The `_meta` with which each root and its children were opened. `policy` may have gone by it. */
  readonly #metas = new WeakMap<OpenRoot, Map<string, RequestMeta>>();
  readonly #reserved = new Set<symbol>();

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

  noteOpened(open: OpenRoot, sessionId: string, meta: RequestMeta): void {
    const others = [...(this.#metas.get(open) ?? [])];
    const stillOpen = others.filter(([id]) => id === open.id || open.children.has(id));
    this.#metas.set(open, new Map(stillOpen).set(sessionId, meta));
  }

  /** Each root and child that the client has opened, as `policy` is shown it. */
  *all(): Iterable<Pick<AcpAccess, "root" | "actor" | "meta">> {
    for (const open of this.#roots.values()) {
      for (const [id, meta] of this.#metas.get(open) ?? []) {
        const [root, actor] = [open.id, id].map((each) => open.follower.sessions.get(each));
        if (root && actor && (root === actor || open.children.has(id))) yield { root, actor, meta };
      }
    }
  }

  /** Has each open root ask `policy` again what it has told the client of its rights. */
  recheck(): void {
    for (const root of this.#roots.values()) root.recheck();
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
    let count = this.#reserved.size + this.#roots.size;
    for (const { children } of this.#roots.values()) {
      if (children instanceof LazyChildren) count += children.openCount;
    }
    if (count >= MAX_OPEN_SESSIONS) throw Refusal.tooManySessions;
  }

  /**
   * Keeps a place free while a root is prepared, so that concurrent requests cannot overshoot.
   * `prepare` ends by filling it, in place of the same root if that is open.
   */
  async reserving(
    rootId: string | undefined,
    prepare: (fill: Fill) => Promise<OpenRoot>,
  ): Promise<OpenRoot> {
    this.checkRoomFor(rootId);
    const place = Symbol();
    const replaced = rootId === undefined ? undefined : this.find(rootId);
    // A new claim would fence out an answer that this connection sent just before.
    if (replaced) await replaced.role.commandsDone();
    else this.#reserved.add(place);
    try {
      return await prepare((id, writer) => {
        this.#reserved.delete(place);
        const root = this.#replace(id);
        if (writer) root.role.take(writer);
        return root;
      });
    } finally {
      this.#reserved.delete(place);
    }
  }

  #replace(rootId: string): OpenRoot {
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
