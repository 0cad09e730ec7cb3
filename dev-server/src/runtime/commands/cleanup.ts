import type { EventQueue } from "../../journal/event-queue.js";
import type { AskRequest } from "../../journal/events.js";
import type { SessionHeader } from "../../journal/header.js";
import { matchesAny, StoreDamagedError, type Store } from "../../journal/store.js";
import { nextTask } from "../../support/timing.js";
import type { Draft } from "../commits/draft.js";
import type { Core } from "../core.js";
import { unlessGone } from "../errors.js";
import { readVersions, tellVersions } from "../forks/versions.js";
import type { RuntimeEvent } from "../reports/types.js";
import { endTurn, OpenWork } from "../turn/open-work.js";

/** A waiting event may hold a large input and a large result. */
const EVENTS_PER_READ = 20;
/** A header can have 1 Mi characters. */
const ROOTS_PER_PAGE = 100;

export interface ErasureFilter {
  /** Every pair must be in a root's metadata. There must be at least one. */
  metadata: Record<string, string>;
}

/** Deletes a tree if `isDue` says so inside the commit, and says whether it did. */
export async function deleteTree(
  { journal, agents }: Core,
  rootId: string,
  isDue = async (_draft: Draft): Promise<boolean> => true,
): Promise<boolean> {
  // A session that is damaged must still be deletable.
  const root = await journal.store.readHeader(rootId).catch(() => undefined);
  const tellAgent = root && agents.beforeDeletion(root);
  const gone = await journal.commit(rootId, async (draft) => {
    if (!(await isDue(draft))) return false;
    if (draft.tree.reported) await cancelTurns(draft);
    draft.updateTree({ deleted: true });
    return true;
  });
  if (gone) tellAgent?.();
  if (gone && root) await tellVersions(journal, root);
  return gone;
}

/** The store keeps none of this, but `onEvent` hears how each ask, call and turn has ended. */
async function cancelTurns(draft: Draft): Promise<void> {
  try {
    for (const session of (await draft.sessions()).toReversed()) {
      if (!session.turn) continue;
      const open = await OpenWork.read(session, (seq) => draft.events(session.id, seq));
      session.turn.cancelled = true;
      await endTurn(draft, session, open.closing("stopped"), { type: "turn_cancelled" });
    }
  } catch (error) {
    if (!(error instanceof StoreDamagedError)) throw error;
  }
}

export async function deleteIdleTrees(core: Core, before: Date): Promise<string[]> {
  if (Number.isNaN(before.getTime())) throw new RangeError("cleanup needs a valid date");
  const isStale = ({ status, updatedAt }: SessionHeader): boolean =>
    status === "idle" && new Date(updatedAt) < before;
  const isDue = async (draft: Draft): Promise<boolean> => (await draft.sessions()).every(isStale);
  const deleted: string[] = [];
  for await (const root of rootsToDelete(core.journal.store, {})) {
    if (!isStale(root)) continue;
    await unlessGone(deleteTree(core, root.id, isDue).then((did) => did && deleted.push(root.id)));
  }
  return deleted;
}

/** Returns how many trees it deleted. */
export async function erase(core: Core, filter: ErasureFilter): Promise<number> {
  const metadata = checkedMetadata(filter);
  const { store } = core.journal;
  const deleted = new Set<string>();
  const remove = (id: string): Promise<unknown> =>
    unlessGone(deleteTree(core, id).then(() => deleted.add(id)));
  // It goes round until it finds nothing, since a session may be made or forked meanwhile.
  for (let found = true; found;) {
    found = false;
    for await (const root of rootsToDelete(store, metadata)) {
      found = true;
      // A colleague's version of this chat is a copy of it. It goes first, or a retry could not find it.
      const isOriginal = root.conversationId === undefined && root.versionChanges;
      for (const { id } of isOriginal ? await readVersions(store, root) : [])
        if (id !== root.id) await remove(id);
      await remove(root.id);
    }
  }
  await core.files.discardUploadsOf(metadata);
  await eraseWaitingEvents(
    store.events,
    (event) => deleted.has(event.rootId) || matchesAny(event, [metadata]),
  );
  return deleted.size;
}

/** A filter that has lost a part by mistake would match more than was meant, or all. */
function checkedMetadata(filter: ErasureFilter | undefined): Record<string, string> {
  const { metadata, ...others } = filter ?? {};
  const isRecord = typeof metadata === "object" && metadata !== null && !Array.isArray(metadata);
  const pairs = isRecord ? Object.entries(metadata) : [];
  if (pairs.length === 0 || Object.keys(others).length > 0)
    throw new TypeError(
      "erase takes only `metadata`, with at least one pair: { metadata: { owner: userId } }",
    );
  const [blank] = pairs.find(([, value]) => typeof value !== "string" || value === "") ?? [];
  if (blank !== undefined)
    throw new TypeError(`erase needs a string that is not empty for metadata.${blank}`);
  return Object.fromEntries(pairs);
}

/** The next page is read before this one is handed out, because a deleted root is no longer a cursor. */
async function* rootsToDelete(
  store: Store,
  metadata: Record<string, string>,
): AsyncGenerator<SessionHeader> {
  const read = (beforeId?: string): Promise<SessionHeader[]> =>
    store.listRoots({ metadata, beforeId, limit: ROOTS_PER_PAGE });
  for (let page = await read(); page.length > 0;) {
    const next = await read(page.at(-1)!.id);
    for (const root of page) {
      yield root;
      // A local store answers at once, so without this pause no socket would be served.
      await nextTask();
    }
    page = next;
  }
}

const EMPTY_REQUESTS: { [Kind in AskRequest["kind"]]: AskRequest & { kind: Kind } } = {
  approval: { kind: "approval", title: "" },
  choice: { kind: "choice", title: "", options: [] },
  free_text: { kind: "free_text", prompt: "" },
  form: { kind: "form", title: "", schema: { type: "object", properties: {} } },
  link: { kind: "link", title: "", url: "" },
};

/**
 * The events that `onEvent` has not heard yet still come, so that an audit trail and a bill have no
 * gap. They say only who did what, and when.
 */
async function eraseWaitingEvents(
  queue: EventQueue,
  isErased: (event: RuntimeEvent) => boolean,
): Promise<void> {
  for (let after: string | undefined = ""; after !== undefined;) {
    const page = (await queue.list(after, EVENTS_PER_READ)) as RuntimeEvent[];
    const emptied = page.filter(isErased).flatMap((event) => withoutWords(event) ?? []);
    if (emptied.length > 0) await queue.replace(emptied);
    after = page[EVENTS_PER_READ - 1]?.id;
    // A local store answers at once, so without this pause no socket would be served.
    await nextTask();
  }
}

/** Nothing, if it has none. It keeps its shape, since a handler that threw at it would get it for ever. */
function withoutWords(event: RuntimeEvent): RuntimeEvent | undefined {
  if (event.type === "turn_ended" || event.type === "session_deleted" || event.erased)
    return undefined;
  const call = event.call && { name: event.call.name, input: {} };
  if (event.type === "call_ended") return { ...event, call: call!, result: {}, erased: true };
  const request = EMPTY_REQUESTS[event.request.kind];
  if (event.type === "ask_raised") return { ...event, call, request, erased: true };
  const { response: given } = event;
  const response =
    given?.kind === "approval" ? { kind: given.kind, allow: given.allow } : undefined;
  return { ...event, call, request, response, erased: true };
}
