import { v4 } from "uuid";
import type { Logger } from "../../support/logger.js";
import type { Draft } from "../commits/draft.js";
import { LeaseLostError, SessionNotFoundError, WriterRequiredError } from "../errors.js";
import type { Journal } from "../commits/journal.js";
import type { Worker } from "../workers/worker.js";

/** The right to prompt, answer and cancel in one tree, until the next claim. */
export interface Writer {
  readonly rootId: string;
  readonly claimId: string;
  readonly epoch: number;
}

export interface ClaimOptions {
  /** Names the client across its connections. */
  clientId?: string;
  /** Checked inside the commit: a claim that is aborted by then changes nothing. */
  signal?: AbortSignal;
}

/** The writer fence, as one worker takes it, uses it and lets it go. */
export class Fence {
  readonly #journal: Journal;
  readonly #worker: Worker;
  readonly #logger: Logger;

  constructor(journal: Journal, worker: Worker, logger: Logger) {
    this.#journal = journal;
    this.#worker = worker;
    this.#logger = logger;
  }

  claim(rootId: string, options: ClaimOptions): Promise<Writer> {
    return this.#claim(rootId, options, async (_draft, take) => take());
  }

  /** Claims only if nobody but this client's own earlier connection could be using the writer. */
  tryClaim(rootId: string, options: ClaimOptions): Promise<Writer | undefined> {
    return this.#claim(rootId, options, async (draft, take) => {
      const { holder } = draft.tree.writer;
      const own = options.clientId !== undefined && holder?.clientId === options.clientId;
      return !holder || own || !(await draft.isAlive(holder.workerId)) ? take() : undefined;
    });
  }

  async release({ rootId, claimId }: Pick<Writer, "rootId" | "claimId">): Promise<void> {
    const release = async (draft: Draft): Promise<void> => {
      const { epoch, holder } = draft.tree.writer;
      if (holder?.claimId === claimId)
        draft.updateTree({ writer: { epoch: epoch + 1, holder: null } });
    };
    try {
      await this.#worker.persistently(() => this.#journal.commit(rootId, release));
    } catch (error) {
      // Other workers treat the writers of a stopped worker as free.
      if (error instanceof SessionNotFoundError || this.#worker.stopped) return;
      this.#logger.warn(`The writer of ${rootId} could not be released:`, error);
    }
  }

  commit<T>(writer: Writer, work: (draft: Draft) => Promise<T>): Promise<T> {
    return this.#journal.commit(writer.rootId, async (draft) => {
      const { epoch, holder } = draft.tree.writer;
      if (epoch !== writer.epoch) throw new WriterRequiredError();
      // Only the death of its worker frees the writer without raising the epoch.
      if (!holder || !(await draft.isAlive(holder.workerId))) throw new LeaseLostError();
      return work(draft);
    });
  }

  async #claim<T>(
    rootId: string,
    { clientId, signal }: ClaimOptions,
    decide: (draft: Draft, take: () => Writer) => Promise<T>,
  ): Promise<T> {
    const holder = { claimId: v4(), workerId: this.#worker.id, clientId };
    try {
      return await this.#journal.commit(rootId, async (draft) => {
        signal?.throwIfAborted();
        if (!(await draft.isAlive(holder.workerId))) throw new LeaseLostError();
        return decide(draft, () => {
          const epoch = draft.tree.writer.epoch + 1;
          draft.updateTree({ writer: { epoch, holder } });
          return { rootId, claimId: holder.claimId, epoch };
        });
      });
    } catch (error) {
      // The claim may have landed all the same, and nobody would ever release it.
      void this.release({ rootId, claimId: holder.claimId });
      throw error;
    }
  }
}
