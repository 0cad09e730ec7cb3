import { v4 } from "uuid";
import { UnavailableError, type TreeChange } from "../../journal/store.js";
import { KeyedQueue } from "../../support/keyed-queue.js";
import { retryDelay, sleep } from "../../support/timing.js";
import type { Draft } from "../commits/draft.js";
import { Pacer } from "../commits/pacer.js";
import { LeaseLostError } from "../errors.js";
import type { Journal } from "../commits/journal.js";

/**
 * A Runtime's identity in the store. A worker that has been taken for dead never
 * commits again, so its id is the fencing token; the Runtime carries on as a new one.
 */
export class Worker {
  readonly id: string = v4();
  /** None where a commit costs too little to wait for others. */
  readonly pacer: Pacer | undefined;
  readonly #journal: Journal;
  readonly #trees = new KeyedQueue();
  readonly #patience = new AbortController();
  #commits = 0;

  constructor(journal: Journal) {
    this.#journal = journal;
    this.pacer = journal.store.syncs ? new Pacer() : undefined;
  }

  /**
   * Commits under the tree's lease, which it takes if no living worker has it. It waits out
   * an unavailable store, and lands exactly once even when the store's reply is lost.
   * `streaming` gives what `Store.transact` takes, when the commit's turn has come.
   */
  commit<T>(
    rootId: string,
    work: (draft: Draft) => Promise<T>,
    streaming?: () => TreeChange | undefined,
  ): Promise<T> {
    return this.#trees.run(rootId, async () => {
      const commit = ++this.#commits;
      let result!: T;
      const attempt = async (draft: Draft): Promise<void> => {
        const { lease } = draft.tree;
        if (lease?.workerId === this.id && lease.lastCommit === commit) return;
        await this.#checkLease(draft);
        result = await work(draft);
        if (draft.changed) draft.updateTree({ lease: { workerId: this.id, lastCommit: commit } });
      };
      await this.persistently(() => this.#journal.commit(rootId, attempt, streaming?.()));
      return result;
    });
  }

  /** Repeats `attempt` for as long as the store is unavailable. */
  async persistently<T>(attempt: () => Promise<T>): Promise<T> {
    for (let failures = 0; ; failures++) {
      try {
        return await attempt();
      } catch (error) {
        const transient = error instanceof UnavailableError && !(error instanceof LeaseLostError);
        if (!transient || this.stopped) throw error;
        // Every stream waits here in an outage, and Node warns of a signal with many listeners.
        const signal = AbortSignal.any([this.#patience.signal]);
        await sleep(retryDelay(failures), signal).catch(() => {});
      }
    }
  }

  get stopped(): boolean {
    return this.#patience.signal.aborted;
  }

  /** From now on, an unavailable store gets one more try and no more. */
  stop(): void {
    this.#patience.abort();
  }

  async #checkLease(draft: Draft): Promise<void> {
    const owner = draft.tree.lease?.workerId ?? this.id;
    const ownedByOther = owner !== this.id && (await draft.isAlive(owner));
    if (ownedByOther || !(await draft.isAlive(this.id))) throw new LeaseLostError();
  }
}
