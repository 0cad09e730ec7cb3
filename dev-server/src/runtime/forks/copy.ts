import type { JournalEvent, LoggedEvent } from "../../journal/events.js";
import { newHeader, type SessionHeader } from "../../journal/header.js";
import type { Store } from "../../journal/store.js";
import { deriveId } from "../../support/ids.js";
import { blocksIn, storedFileIds } from "../attachments.js";
import { dropInbox } from "../commands/commands.js";
import { pagedEvents, type Draft } from "../commits/draft.js";
import { SessionNotFoundError } from "../errors.js";
import { endTurn } from "../turn/lifecycle.js";
import { OpenWork } from "../turn/open-work.js";

const UUID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;

/** The start of one session's journal, without its `session_created`. */
export interface Past {
  session: SessionHeader;
  events: LoggedEvent[];
  /** The stored files that those events link to. */
  fileIds: string[];
}

/**
 * Reads a tree as it was at `toSeq` of its root, parents first. Journals share no clock, so a child
 * goes up to the first message between it and its parent that the parent's past does not have.
 */
export async function readPast(
  store: Store,
  [root, ...descendants]: [SessionHeader, ...SessionHeader[]],
  toSeq: number,
): Promise<Past[]> {
  const pasts = new Map([[root.id, await read(store, root, toSeq, () => true)]]);
  const exchanged = new Map<string, number>();
  const count = (route: string | undefined, by: number): number =>
    route === undefined ? 0 : exchanged.set(route, (exchanged.get(route) ?? 0) + by).get(route)!;
  const tally = ({ session, events }: Past): void => {
    for (const { event } of events) count(routeOf(session.id, event), 1);
  };
  tally(pasts.get(root.id)!);

  for (const child of descendants) {
    const [down, up] = [`${child.parentId} ${child.id}`, `${child.id} ${child.parentId}`];
    if (!exchanged.get(down)) continue;
    const past = await read(store, child, child.lastSeq, (event) => {
      const route = routeOf(child.id, event);
      return (route !== down && route !== up) || count(route, -1) >= 0;
    });
    pasts.set(child.id, past);
    tally(past);
  }
  return [...pasts.values()];
}

/** The sender and the recipient, if an event is either end of a message between two agents. */
function routeOf(sessionId: string, event: JournalEvent): string | undefined {
  if (event.type === "child_created") return `${sessionId} ${event.childId}`;
  if (event.type === "message_sent") return `${sessionId} ${event.recipientId}`;
  if (event.type !== "input_queued") return undefined;
  const { senderId, origin } = event.input;
  return senderId && origin !== "turn_ended" ? `${senderId} ${sessionId}` : undefined;
}

async function read(
  store: Store,
  session: SessionHeader,
  toSeq: number,
  goesOn: (event: JournalEvent) => boolean,
): Promise<Past> {
  const events: LoggedEvent[] = [];
  for await (const logged of pagedEvents(
    (...at) => store.readEvents(session.id, ...at),
    1,
    toSeq,
  )) {
    if (!goesOn(logged.event)) return withFiles(store, session, events);
    events.push(logged);
  }
  if (events.length < toSeq - 1) throw new SessionNotFoundError(session.id);
  return withFiles(store, session, events);
}

/** An agent can write a link to any file, and a fork must not come to hold one that its source lacks. */
async function withFiles(
  store: Store,
  session: SessionHeader,
  events: LoggedEvent[],
): Promise<Past> {
  const fileIds: string[] = [];
  for (const fileId of new Set(events.flatMap(({ event }) => storedFileIds(blocksIn(event))))) {
    const heldBy = async (sessionId: string): Promise<boolean | undefined> =>
      store.files?.isHeld({ sessionId, fileId });
    if ((await heldBy(session.id)) || (await heldBy(session.rootId))) fileIds.push(fileId);
  }
  return { session, events, fileIds };
}

/** Writes a past into a new tree, and leaves nothing in it that would run. */
export async function writePast(draft: Draft, pasts: Past[]): Promise<void> {
  const { rootId } = draft.tree;
  const ids = new Map(
    pasts.map(({ session: { id, parentId } }) => [id, parentId ? deriveId(rootId, id) : rootId]),
  );
  for (const { session, events, fileIds } of pasts) {
    const copy = await createCopy(draft, session, ids);
    const open = new OpenWork();
    for (const logged of events) {
      const event = withIds(logged.event, ids);
      draft.copy(copy, { ...logged, event });
      if (!event.late) open.note(event);
      if (event.type === "message_sent" && event.finished) {
        copy.finished = true;
        (await draft.session(event.recipientId)).unfinishedChildren--;
      }
    }
    draft.holdFiles(copy.id, fileIds);
    dropInbox(draft, copy);
    if (!copy.turn) continue;
    // Marked as cancelled, a child's turn ends without waking its parent.
    copy.turn.cancelled = true;
    await endTurn(draft, copy, open.closing("stopped"), { type: "turn_cancelled" });
  }
}

async function createCopy(
  draft: Draft,
  session: SessionHeader,
  ids: Map<string, string>,
): Promise<SessionHeader> {
  const root = await draft.root();
  if (session.parentId === null) return root;
  const { depth, agent, name, title, createdAt, spawnSeq, visibleTo } = session;
  const place = { id: ids.get(session.id)!, rootId: root.id, parentId: ids.get(session.parentId)! };
  const kept = { depth, agent, name, title, createdAt, spawnSeq, visibleTo };
  const { metadata, clientMetadata } = root;
  const child = newHeader({ ...kept, ...place, metadata, clientMetadata });
  draft.create(child);
  return child;
}

/** An event about another session names it in its text too, as `[agent <id>]` or in a result. */
function withIds(event: JournalEvent, ids: Map<string, string>): JournalEvent {
  const holdsInput = event.type === "input_queued" || event.type === "turn_started";
  const namesSession = holdsInput
    ? event.input.senderId !== undefined
    : ["childId", "recipientId", "targetId", "targets"].some((field) => field in event);
  if (!namesSession) return event;
  return JSON.parse(JSON.stringify(event).replaceAll(UUID, (id) => ids.get(id) ?? id));
}
