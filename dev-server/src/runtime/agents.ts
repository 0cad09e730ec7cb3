import type { SessionHeader } from "../journal/header.js";
import { UnavailableError } from "../journal/store.js";
import { messageOf, type Logger } from "../support/logger.js";
import { PublicError } from "./errors.js";
import type { Agent } from "./agent.js";
import type { TreeFeeds } from "./commits/tree-feeds.js";

/** Long enough for a worker that has the agent to restart, or to take over from a dead one. */
const WAIT_FOR_PEERS_MS = 60_000;

/** A Runtime's agents. It prepares them, tells them of deleted sessions, and closes them. */
export class Agents {
  readonly #roots: Map<string, Agent>;
  readonly #feeds: TreeFeeds;
  readonly #logger: Logger;
  readonly #hasPeers: boolean;
  readonly #engaged = new WeakMap<Agent, Set<string>>();
  /** Each resolves to whether it succeeded. */
  readonly #preparations = new WeakMap<Agent, Promise<boolean>>();

  constructor(roots: Record<string, Agent>, feeds: TreeFeeds, logger: Logger, hasPeers: boolean) {
    this.#roots = new Map(Object.entries(roots));
    this.#feeds = feeds;
    this.#logger = logger;
    this.#hasPeers = hasPeers;
  }

  /**
   * Whether this Runtime should take a turn under the root agent `name`. Without that agent it can
   * only fail the turn, which is right once it is clear that no other worker will run it.
   */
  takes(name: string, waitedMs: number): boolean {
    if (this.#roots.has(name)) return true;
    return this.#roots.size > 0 && (!this.#hasPeers || waitedMs >= WAIT_FOR_PEERS_MS);
  }

  get(name: string): Agent | undefined {
    return this.#roots.get(name);
  }

  require(name: string): Agent {
    const agent = this.get(name);
    if (agent) return agent;
    const known = JSON.stringify([...this.#roots.keys()]);
    throw new Error(`This Runtime has no agent named "${name}". Its agents are ${known}`);
  }

  set(name: string, agent: Agent): void {
    this.#roots.set(name, agent);
  }

  /** Never fails: the first prompt tells its user why an agent cannot start. */
  async prepare(agent: Agent): Promise<void> {
    const preparation = (async () => agent.prepare?.(this.#logger))().then(
      () => true,
      (error: unknown) => {
        this.#logger.warn(`The agent's options are not known yet. ${messageOf(error)}`);
        return false;
      },
    );
    this.#preparations.set(agent, preparation);
    await preparation;
  }

  /** Waits for a preparation that is under way. */
  async whilePreparing(agent: Agent): Promise<void> {
    await this.#preparations.get(agent);
  }

  /** Waits for an agent's preparation, and repeats one that failed: its user may have signed in since. */
  async untilPrepared(agent: Agent): Promise<void> {
    const last = this.#preparations.get(agent);
    if ((await last) !== false) return;
    const isRetrying = this.#preparations.get(agent) !== last;
    await (isRetrying ? this.whilePreparing(agent) : this.prepare(agent));
  }

  /** The agent at the end of a path from a root. If there is none, one whose turns fail and say so. */
  resolve(lineage: string[]): Agent {
    const [root = "", ...descendants] = lineage;
    const agent = descendants.reduce((parent, name) => parent?.subagents?.[name], this.get(root));
    return (
      agent ?? {
        run: () =>
          Promise.reject(
            new PublicError(`This server has no agent named "${lineage.join(" > ")}"`),
          ),
      }
    );
  }

  /** Has `closeSession` called when the session is deleted on any worker, since the agent may now hold state for it. */
  engage(agent: Agent, session: SessionHeader): void {
    const engaged = this.#engaged.get(agent) ?? new Set();
    if (!agent.closeSession || engaged.has(session.id)) return;
    this.#engaged.set(agent, engaged.add(session.id));
    const unwatch = this.#feeds.watch(session.rootId, {
      onChange: ({ tree }) => {
        if (!tree.deleted) return;
        unwatch();
        engaged.delete(session.id);
        this.#tellOfDeletion(agent, session);
      },
      onError: (error) => {
        if (!(error instanceof UnavailableError)) engaged.delete(session.id);
      },
    });
  }

  /** Gives a function that tells a root's agent of its deletion, if the agent may hold state from an earlier process. */
  beforeDeletion(root: SessionHeader): (() => void) | undefined {
    const agent = this.get(root.agent);
    if (!agent || root.turnCount === 0 || this.#engaged.get(agent)?.has(root.id)) return undefined;
    return () => this.#tellOfDeletion(agent, root);
  }

  async close(): Promise<void> {
    const all = new Set(this.#roots.values());
    for (const agent of all)
      for (const subagent of Object.values(agent.subagents ?? {})) all.add(subagent);
    await Promise.all([...all].map((agent) => this.#attempt(() => agent.close?.())));
  }

  #tellOfDeletion(agent: Agent, session: SessionHeader): void {
    const gone = { session, deleted: true, logger: this.#logger, patch: async () => {} } as const;
    void this.#attempt(() => agent.closeSession?.(gone));
  }

  async #attempt(close: () => Promise<void> | undefined): Promise<void> {
    try {
      await close();
    } catch (error) {
      this.#logger.warn("An agent failed to close:", error);
    }
  }
}
