import type { Branch, SessionHeader } from "../../journal/header.js";
import type { Store } from "../../journal/store.js";
import { unlessGone } from "../errors.js";
import type { Journal } from "../commits/journal.js";

/** Each fork is labelled with its conversation, because a store finds roots by their metadata. */
export const CONVERSATION_LABEL = "acp_conversation";
export const MAX_VERSIONS = 200;

/** The versions that part at one turn of a session. */
export interface TurnVersions {
  /** The turn, as that session has it. */
  turnId: string;
  /** One session for each, oldest first. The session itself stands for its own. */
  sessionIds: string[];
  /** The turn, as each of them has it. Null if it has not started yet. */
  turnIds: (string | null)[];
  /** A tool ran in turns that one of them left behind. */
  toolsRan: boolean;
}

/** A root and all its other versions, oldest first. */
export async function readVersions(store: Store, root: SessionHeader): Promise<SessionHeader[]> {
  const conversationId = root.conversationId ?? root.id;
  const metadata = { [CONVERSATION_LABEL]: conversationId };
  const [first, labelled] = await Promise.all([
    store.readHeader(conversationId),
    store.listRoots({ metadata, limit: 2 * MAX_VERSIONS }),
  ]);
  const forks = labelled.filter((fork) => fork.conversationId === conversationId);
  return [...(first ? [first] : []), ...forks.toReversed()];
}

/** Tells whoever has a version open that `changed` has come or gone, by a commit to each. */
export async function tellVersions(journal: Journal, changed: SessionHeader): Promise<void> {
  if (changed.conversationId === undefined && !changed.versionChanges) return;
  for (const { id } of await readVersions(journal.store, changed)) {
    if (id === changed.id) continue;
    await unlessGone(
      journal.commit(id, async (draft) => {
        const root = await draft.root();
        const { updatedAt, versionChanges = 0 } = root;
        draft.update(root, { versionChanges: versionChanges + 1 });
        // The time stays, or this commit would make the session count as the version that was used
        // last.
        root.updatedAt = updatedAt;
      }),
    );
  }
}

/** The turns of `current` that have other versions among `versions`, which are oldest first. */
export function turnVersions(current: SessionHeader, versions: SessionHeader[]): TurnVersions[] {
  const turns = new Set(versions.flatMap(({ branches = [] }) => branches.map(({ turn }) => turn)));
  return [...turns].flatMap((turn) => {
    const past = pastOf(current, turn);
    const siblings = versions.filter((version) => pastOf(version, turn) === past);
    const branches = siblings.flatMap((sibling) => branchAt(sibling, turn) ?? []);

    // Forks that were made at a later turn share this one, and the last one used stands for them.
    const standIns = new Map<string, SessionHeader>();
    for (const sibling of siblings) {
      const key = branchAt(sibling, turn)?.id ?? "";
      const known = standIns.get(key);
      const isBetter = !known || (known.id !== current.id && sibling.updatedAt >= known.updatedAt);
      if (isBetter || sibling.id === current.id) standIns.set(key, sibling);
    }
    const turnIdIn = (version: SessionHeader): string | null => {
      const own = branchAt(version, turn);
      return (own ? own.turnId : branches[0]?.replaces) ?? null;
    };
    const turnId = turnIdIn(current);
    if (turnId === null || standIns.size < 2) return [];
    // The turn that was there first comes first, even if the session that made it is gone.
    const ordered = [...standIns].toSorted(([a], [b]) => Number(b === "") - Number(a === ""));
    const sessionIds = ordered.map(([, { id }]) => id);
    const turnIds = ordered.map(([, version]) => turnIdIn(version));
    return { turnId, sessionIds, turnIds, toolsRan: branches.some(({ toolsRan }) => toolsRan) };
  });
}

export function branchAt({ branches }: SessionHeader, turn: number): Branch | undefined {
  return branches?.find((branch) => branch.turn === turn);
}

export function branchesBefore({ branches = [] }: SessionHeader, turn: number): Branch[] {
  return branches.filter((branch) => branch.turn < turn);
}

/** Two versions have the same turns before `turn` if their last branch before it is the same. */
function pastOf(version: SessionHeader, turn: number): string | undefined {
  return branchesBefore(version, turn).at(-1)?.id;
}
