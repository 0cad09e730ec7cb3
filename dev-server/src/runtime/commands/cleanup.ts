import type { SessionHeader } from "../../journal/header.js";
import type { Agents } from "../agents.js";
import type { Draft } from "../commits/draft.js";
import { SessionNotFoundError } from "../errors.js";
import type { Journal } from "../commits/journal.js";

const ROOTS_PER_PAGE = 500;

/** Deletes a tree if `isDue` says so inside the commit, and says whether it did. */
export async function deleteTree(
  journal: Journal,
  agents: Agents,
  rootId: string,
  isDue = async (_draft: Draft): Promise<boolean> => true,
): Promise<boolean> {
  // A session that is damaged must still be deletable.
  const root = await journal.store.readHeader(rootId).catch(() => undefined);
  const tellAgent = root && agents.beforeDeletion(root);
  const gone = await journal.commit(rootId, async (draft) => {
    if (await isDue(draft)) draft.updateTree({ deleted: true });
    return draft.tree.deleted;
  });
  if (gone) tellAgent?.();
  return gone;
}

export async function deleteIdleTrees(
  journal: Journal,
  agents: Agents,
  before: Date,
): Promise<string[]> {
  if (Number.isNaN(before.getTime())) throw new RangeError("cleanup needs a valid date");
  const isStale = ({ status, updatedAt }: SessionHeader): boolean =>
    status === "idle" && new Date(updatedAt) < before;

  // All are listed first, because a page cannot follow a root that has been deleted.
  const candidates: string[] = [];
  let beforeId: string | undefined;
  do {
    const roots = await journal.store.listRoots({ beforeId, limit: ROOTS_PER_PAGE });
    candidates.push(...roots.filter(isStale).map(({ id }) => id));
    beforeId = roots[ROOTS_PER_PAGE - 1]?.id;
  } while (beforeId !== undefined);

  const deleted: string[] = [];
  for (const rootId of candidates) {
    try {
      const isDue = async (draft: Draft): Promise<boolean> =>
        (await draft.sessions()).every(isStale);
      if (await deleteTree(journal, agents, rootId, isDue)) deleted.push(rootId);
    } catch (error) {
      if (!(error instanceof SessionNotFoundError)) throw error;
    }
  }
  return deleted;
}
