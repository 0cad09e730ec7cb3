import type { SessionHeader } from "../journal/header.js";
import type { ListPlace } from "../journal/listings.js";
import type { Store } from "../journal/store.js";
import { listBacklog } from "./commands/backlog.js";
import type { Draft } from "./commits/draft.js";
import { Journal, OutageLog } from "./commits/journal.js";
import { endTurn, OpenWork } from "./turn/open-work.js";

const ROOTS_PER_PAGE = 500;

const RESTORED = {
  type: "turn_interrupted",
  reason: "process_stopped",
  detail: "This chat was restored from a backup. The agent may have done this work since.",
} as const;

/**
 * Ends all work in a store that was restored from a backup, because any of it may have been done
 * since: also a queued prompt, and a call that waited for approval. Returns how many trees had work.
 */
export async function endRestoredWork(store: Store): Promise<number> {
  const journal = new Journal(store, () => new Date(), new OutageLog(console));
  const rootIds = await rootsWithWork(store);
  for (const rootId of rootIds) {
    await journal.commit(rootId, async (draft) => {
      // Children go first, because the end of their turns gives their parents an input.
      for (const session of (await draft.sessions()).toReversed()) await endWork(draft, session);
    });
  }
  return rootIds.size;
}

/** The list has the trees that wait for an answer too, and lacks those that were stored in format 1. */
async function rootsWithWork(store: Store): Promise<Set<string>> {
  const rootIds = new Set((await store.dueSessions("")).map(({ rootId }) => rootId));
  for (const status of ["running", "requires_action"] as const) {
    let before: ListPlace | undefined;
    do {
      const listings = await store.listings.query({ status, before, limit: ROOTS_PER_PAGE });
      for (const { root } of listings) rootIds.add(root.id);
      before = listings[ROOTS_PER_PAGE - 1];
    } while (before);
  }
  return rootIds;
}

async function endWork(draft: Draft, session: SessionHeader): Promise<void> {
  if (session.turn) {
    const open = await OpenWork.read(session, (seq) => draft.events(session.id, seq));
    // What a call waited for, a person or a browser, may have come since. So its outcome is unknown.
    for (const { askId } of session.pendingAsks) open.settleAsk(askId);
    session.turn.clientCalls = [];
    await endTurn(draft, session, open.closing("crashed"), RESTORED);
  }
  await listBacklog(draft, session);
  // A person's prompt becomes a turn that ends at once, so that its text stays in the transcript.
  for (let next; (next = session.inbox[0]);) {
    const queued = session.parentId === null ? await draft.event(session.id, next.seq) : undefined;
    const { commandId } = next;
    if (queued?.type === "input_queued" && queued.input.senderId === undefined) {
      const { agent } = session;
      draft.append(session, {
        type: "turn_started",
        turnId: commandId,
        agent,
        input: queued.input,
      });
      await endTurn(draft, session, [], RESTORED);
    } else draft.append(session, { type: "input_withdrawn", commandId });
  }
}
