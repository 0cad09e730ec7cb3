import type { SessionHeader } from "../../journal/header.js";
import type { Store, TreeRecord } from "../../journal/store.js";
import { Draft } from "./draft.js";
import { SessionNotFoundError } from "../errors.js";
import type { OutageLog } from "./outage-log.js";

export class SessionExistsError extends Error {
  constructor(sessionId: string) {
    super(`The session id ${sessionId} has been used before`);
  }
}

/** The only road by which the Runtime writes to its store. */
export class Journal {
  constructor(
    readonly store: Store,
    readonly now: () => Date,
    readonly outages: OutageLog,
  ) {}

  /** Stores all that `work` drafts, or nothing if it throws. */
  async commit<T>(rootId: string, work: (draft: Draft) => Promise<T>): Promise<T> {
    let result!: T;
    await this.#transact(rootId, async (reader) => {
      if (!reader.tree || reader.tree.deleted) throw new SessionNotFoundError(rootId);
      const draft = new Draft(reader, reader.tree, this.now());
      result = await work(draft);
      return draft.toCommit();
    });
    return result;
  }

  /** Stores a new root with all that `fill` drafts for it. */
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
      const draft = new Draft(reader, tree, new Date(root.createdAt));
      draft.create(root);
      await fill?.(draft);
      return draft.toCommit();
    });
  }

  #transact(...request: Parameters<Store["transact"]>): Promise<void> {
    return this.outages.watch(this.store.transact(...request));
  }
}
