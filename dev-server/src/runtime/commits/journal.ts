import { MissingFileError } from "../../journal/files.js";
import type { SessionHeader } from "../../journal/header.js";
import { UnavailableError } from "../../journal/store.js";
import type { Commit, Store, TreeChange, TreeReader, TreeRecord } from "../../journal/store.js";
import type { Logger } from "../../support/logger.js";
import { SessionNotFoundError, LeaseLostError, UploadNotFoundError } from "../errors.js";
import { reportsOf } from "../reports/reports.js";
import { Draft } from "./draft.js";

/** The `id` that was given to `runtime.create` belongs to a session, or did until that was deleted. */
export class SessionExistsError extends Error {
  override readonly name = "SessionExistsError";

  constructor(sessionId: string) {
    super(`The session id ${sessionId} has been used before`);
  }
}

/** All that the Runtime writes to its store goes through here. */
export class Journal {
  constructor(
    readonly store: Store,
    readonly now: () => Date,
    readonly outages: OutageLog,
    /** Whether the Runtime has `onEvent`. */
    readonly reports = false,
  ) {}

  /** Stores all that `work` drafts, or nothing if it throws. `streaming` is as for `Store.transact`. */
  async commit<T>(
    rootId: string,
    work: (draft: Draft) => Promise<T>,
    streaming?: TreeChange,
  ): Promise<T> {
    let result!: T;
    const plan = async (reader: TreeReader): Promise<Commit | undefined> => {
      if (!reader.tree || reader.tree.deleted) throw new SessionNotFoundError(rootId);
      const draft = new Draft(reader, this.#marked(reader.tree), this.now());
      result = await work(draft);
      const commit = draft.toCommit();
      if (commit?.tree.reported && (draft.milestones.length > 0 || commit.tree.deleted))
        commit.reports = await reportsOf(draft);
      return commit;
    };
    await this.#transact(rootId, plan, streaming);
    return result;
  }

  /** Stores a new root with all that `fill` drafts for it. That is history, of which `onEvent` hears nothing. */
  createTree(root: SessionHeader, fill?: (draft: Draft) => Promise<void>): Promise<void> {
    return this.#transact(root.id, async (reader) => {
      if (reader.tree) throw new SessionExistsError(root.id);
      const tree: TreeRecord = {
        rootId: root.id,
        revision: 0,
        writer: { epoch: 0, holder: null },
        lease: null,
        deleted: false,
      };
      const draft = new Draft(reader, this.#marked(tree), new Date(root.createdAt));
      draft.create(root);
      await fill?.(draft);
      return draft.toCommit();
    });
  }

  #marked(tree: TreeRecord): TreeRecord {
    return this.reports && !tree.reported ? { ...tree, reported: true } : tree;
  }

  #transact(...request: Parameters<Store["transact"]>): Promise<void> {
    return this.outages.watch(this.store.transact(...request)).catch((error: unknown) => {
      throw error instanceof MissingFileError ? new UploadNotFoundError() : error;
    });
  }
}

const REMINDER_MS = 60_000;

/** Logs why the store is unavailable: once a minute, however many requests and retries fail. */
export class OutageLog {
  readonly #logger: Logger;
  #loggedAt = -Infinity;

  constructor(logger: Logger) {
    this.#logger = logger;
  }

  /** Settles as a call to the store does. */
  async watch<T>(call: Promise<T>): Promise<T> {
    try {
      return await call;
    } catch (error) {
      if (error instanceof UnavailableError) this.note(error);
      throw error;
    }
  }

  note(error: UnavailableError): void {
    if (error instanceof LeaseLostError || performance.now() - this.#loggedAt < REMINDER_MS) return;
    this.#loggedAt = performance.now();
    this.#logger.warn(`The store is out of reach: ${error.message}`);
  }
}
