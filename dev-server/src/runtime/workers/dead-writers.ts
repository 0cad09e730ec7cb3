import { UnavailableError, type TreeRecord } from "../../journal/store.js";
import { SessionNotFoundError } from "../errors.js";
import type { TurnHost } from "../turn/running-turn.js";

/**
 * Frees the writers that died with their worker, in the trees that someone watches: a reader
 * waits for that news to take over. It asks the store once per worker and sweep, not per tree.
 */
export class DeadWriters {
  readonly #host: TurnHost;
  /** The workers that have been found alive since the last sweep, or are being asked about. */
  readonly #trusted = new Set<string>();

  constructor(host: TurnHost) {
    this.#host = host;
  }

  async sweep(ownId: string): Promise<void> {
    this.#trusted.clear();
    this.#trusted.add(ownId);
    await Promise.all(this.#host.feeds.trees().map((tree) => this.check(tree)));
  }

  /** Never fails: the next sweep looks again. */
  async check({ rootId, writer }: TreeRecord): Promise<void> {
    const workerId = writer.holder?.workerId;
    if (workerId === undefined || this.#trusted.has(workerId)) return;
    this.#trusted.add(workerId);
    try {
      if (!(await this.#freeIfDead(rootId, workerId))) return;
      this.#trusted.delete(workerId);
      for (const tree of this.#host.feeds.trees()) {
        if (tree.writer.holder?.workerId === workerId)
          await this.#freeIfDead(tree.rootId, workerId);
      }
    } catch (error) {
      if (error instanceof UnavailableError || error instanceof SessionNotFoundError) return;
      this.#host.logger.warn(`The writer of ${rootId} could not be checked:`, error);
    }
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
