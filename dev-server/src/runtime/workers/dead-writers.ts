import { UnavailableError, type TreeRecord } from "../../journal/store.js";
import { SessionNotFoundError } from "../errors.js";
import type { TurnHost } from "../turn/running-turn.js";

/**
 * Frees the writers that died with their worker, in the trees that someone watches: a reader
 * waits for that news to take over. It asks the store once per worker and sweep, not per tree.
 */
export class DeadWriters {
  readonly #host: TurnHost;
  /** For each worker that was asked about since the last sweep: whether it is dead. */
  readonly #isDead = new Map<string, Promise<boolean>>();

  constructor(host: TurnHost) {
    this.#host = host;
  }

  async sweep(ownId: string): Promise<void> {
    this.#isDead.clear();
    this.#isDead.set(ownId, Promise.resolve(false));
    await Promise.all(this.#host.feeds.trees().map((tree) => this.check(tree)));
  }

  /** Never fails: the next sweep looks again. */
  async check({ rootId, writer }: TreeRecord): Promise<void> {
    const workerId = writer.holder?.workerId;
    if (workerId === undefined) return;
    // One tree at a time, so that a dead worker's many trees leave the store free for other work.
    const mayBeDead = this.#isDead.get(workerId) ?? Promise.resolve(true);
    const isDead = mayBeDead
      .then((dead) => dead && this.#freeIfDead(rootId, workerId))
      .catch((error: unknown) => {
        if (!(error instanceof UnavailableError || error instanceof SessionNotFoundError))
          this.#host.logger.warn(`The writer of ${rootId} could not be checked:`, error);
        return false;
      });
    this.#isDead.set(workerId, isDead);
    await isDead;
  }

  /** Frees the tree's writer if its worker is dead, and says whether it is. */
  #freeIfDead(rootId: string, workerId: string): Promise<boolean> {
    return this.#host.journal.commit(rootId, async (draft) => {
      if (await draft.isAlive(workerId)) return false;
      const { epoch, holder } = draft.tree.writer;
      // The epoch stays: a worker that was only paused must tell its client `lost`, not `replaced`.
      if (holder?.workerId === workerId) draft.updateTree({ writer: { epoch, holder: null } });
      return true;
    });
  }
}
