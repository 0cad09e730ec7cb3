import type { SessionHeader } from "../journal/header.js";
import { SessionNotFoundError } from "./errors.js";
import type { Journal } from "./journal.js";

const ROOTS_PER_PAGE = 500;

export async function deleteIdleTrees(journal: Journal, before: Date): Promise<string[]> {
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
      const gone = await journal.commit(rootId, async (draft) => {
        if ((await draft.sessions()).every(isStale)) draft.updateTree({ deleted: true });
        return draft.tree.deleted;
      });
      if (gone) deleted.push(rootId);
    } catch (error) {
      if (!(error instanceof SessionNotFoundError)) throw error;
    }
  }
  return deleted;
}
