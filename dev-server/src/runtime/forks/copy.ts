import type { JournalEvent } from "../../journal/events.js";
import { advanceHeader, newHeader, type SessionHeader } from "../../journal/header.js";
import type { JournalCopy, Store } from "../../journal/store.js";
import { deriveId } from "../../support/ids.js";
import { nextTask } from "../../support/timing.js";
import { blocksIn, storedFileIds } from "../attachments.js";
import { dropInbox } from "../commands/commands.js";
import { PAGE_BYTES, PAGE_SIZE, pagedEvents, type Draft } from "../commits/draft.js";
import { pagedOutline } from "../../journal/outline.js";
import { endTurn, OpenWork } from "../turn/open-work.js";

const UUID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;

/** What a fork has of one session. The events stay in the store, which copies them. */
export interface CopiedPast {
  copy: JournalCopy;
  /** The new session's header, as the copied events leave it. */
  header: SessionHeader;
  /** The stored files that those events link to. */
  fileIds: string[];
  /** The events that close what the copied events leave open. */
  closing: JournalEvent[];
}

/**
 * Plans a copy of a tree as it was at `toSeq` of its root, parents first. `root` is the new root's
 * header, which is advanced over the copied events.
 */
export async function readPast(
  store: Store,
  tree: [SessionHeader, ...SessionHeader[]],
  toSeq: number,
  root: SessionHeader,
): Promise<CopiedPast[]> {
  const [source, ...descendants] = tree;
  const ids = new Map(
    tree.map(({ id, parentId }) => [id, parentId ? deriveId(root.id, id) : root.id]),
  );
  const reader = new PastReader(store, ids);
  const pasts = [await reader.read(source, toSeq, root)];
  for (const child of descendants) {
    if (reader.wasSpawned(child))
      pasts.push(await reader.read(child, child.lastSeq, childHeader(child, root, ids)));
  }
  return pasts;
}

/** Reads the sessions of one tree, a page of the outline at a time, and keeps none of their events. */
class PastReader {
  readonly #store: Store;
  /** The new id of each session. */
  readonly #ids: Map<string, string>;
  readonly #headers = new Map<string, SessionHeader>();
  /** For each sender and recipient, the messages that the parent's past has and the child's still lacks. */
  readonly #unmatched = new Map<string, number>();

  constructor(store: Store, ids: Map<string, string>) {
    this.#store = store;
    this.#ids = ids;
  }

  wasSpawned({ id, parentId }: SessionHeader): boolean {
    return this.#unmatched.has(`${parentId} ${id}`);
  }

  async read(source: SessionHeader, lastSeq: number, header: SessionHeader): Promise<CopiedPast> {
    this.#headers.set(header.id, header);
    const copy: JournalCopy = { from: source.id, to: header.id, toSeq: lastSeq, renames: [] };
    const mentions = new Map<string, number[]>();
    const linked = new Set<string>();
    for await (const { seq, event: stored } of outlineOf(this.#store, source.id, 1, lastSeq)) {
      if (!this.#belongs(source, stored)) {
        copy.toSeq = seq - 1;
        break;
      }
      const { event, named } = withIds(stored, this.#ids);
      for (const id of named) {
        if (mentions.has(id)) mentions.get(id)!.push(seq);
        else mentions.set(id, [seq]);
      }
      for (const fileId of storedFileIds(blocksIn(event))) linked.add(fileId);
      this.#advance(header, seq, event);
    }
    header.lastSeq = copy.toSeq;
    copy.renames = [...mentions].map(([from, seqs]) => ({ from, to: this.#ids.get(from)!, seqs }));
    const fileIds = await this.#heldBy(source, linked);
    return { copy, header, fileIds, closing: await this.#closing(source.id, header) };
  }

  /**
   * Journals share no clock, so a child's past ends at the first message between it and its parent
   * that the parent's past does not have.
   */
  #belongs({ id, parentId }: SessionHeader, event: JournalEvent): boolean {
    const route = routeOf(id, event);
    if (route === undefined) return true;
    const withParent = route === `${parentId} ${id}` || route === `${id} ${parentId}`;
    const unmatched = (this.#unmatched.get(route) ?? 0) + (withParent ? -1 : 1);
    this.#unmatched.set(route, unmatched);
    return unmatched >= 0;
  }

  #advance(header: SessionHeader, seq: number, event: JournalEvent): void {
    // The outline leaves out chunks, which change nothing else in a header.
    header.lastSeq = seq - 1;
    advanceHeader(header, event);
    if (event.type !== "message_sent" || !event.finished) return;
    header.finished = true;
    if (!event.awaited) this.#headers.get(event.recipientId)!.unfinishedChildren--;
  }

  /** An agent can write a link to any file, and a fork must not come to hold one that its source lacks. */
  async #heldBy({ id, rootId }: SessionHeader, fileIds: Set<string>): Promise<string[]> {
    const held: string[] = [];
    for (const fileId of fileIds) {
      const holds = (sessionId: string): Promise<boolean> =>
        this.#store.files.isHeld({ sessionId, fileId });
      if ((await holds(id)) || (await holds(rootId))) held.push(fileId);
    }
    return held;
  }

  async #closing(sourceId: string, header: SessionHeader): Promise<JournalEvent[]> {
    const open = await OpenWork.read(header, (afterSeq) =>
      pagedEvents(
        (...range) => nextTask().then(() => this.#store.readEvents(sourceId, ...range)),
        afterSeq,
        header.lastSeq,
      ),
    );
    return open.closing("stopped").map((event) => withIds(event, this.#ids).event);
  }
}

/** Other work runs between the pages, because a local store never waits. */
export function outlineOf(
  store: Store,
  sessionId: string,
  afterSeq: number,
  toSeq: number,
): ReturnType<typeof pagedOutline> {
  const range = { afterSeq, toSeq, limit: PAGE_SIZE, maxBytes: PAGE_BYTES };
  return pagedOutline((page) => nextTask().then(() => store.readOutline(sessionId, page)), range);
}

/** The sender and the recipient, if an event is either end of a message between two agents. */
function routeOf(sessionId: string, event: JournalEvent): string | undefined {
  if (event.type === "child_created") return `${sessionId} ${event.childId}`;
  if (event.type === "message_sent" && !event.awaited) return `${sessionId} ${event.recipientId}`;
  if (event.type !== "input_queued") return undefined;
  const { senderId, origin } = event.input;
  return senderId && origin !== "turn_ended" ? `${senderId} ${sessionId}` : undefined;
}

/** A session as it is before its first event. */
export function blankOf(header: SessionHeader): SessionHeader {
  const { id, rootId, parentId, agent, metadata, createdAt } = header;
  return newHeader({ id, rootId, parentId, agent, metadata, createdAt });
}

/**
 * Writes a past into a new tree that has only its root, and leaves nothing in it that would run.
 * A past that ends `atPrompt` has the root's turn open only if that prompt steered it.
 */
export async function writePast(
  draft: Draft,
  pasts: CopiedPast[],
  atPrompt = false,
): Promise<void> {
  for (const { copy, header, fileIds, closing } of pasts) {
    if (header.parentId !== null) draft.create(blankOf(header));
    const session = await draft.session(header.id);
    draft.copyJournal(session, copy, header);
    draft.holdFiles(session.id, fileIds);
    await dropInbox(draft, session);
    if (!session.turn) continue;
    // Marked as cancelled, a child's turn ends without waking its parent.
    session.turn.cancelled = !atPrompt || header.parentId !== null || closing.length > 0;
    await endTurn(draft, session, closing, { type: "turn_completed", stopReason: "completed" });
  }
}

function childHeader(
  source: SessionHeader,
  root: SessionHeader,
  ids: Map<string, string>,
): SessionHeader {
  const { depth, agent, name, title, createdAt, spawnSeq, visibleTo } = source;
  const place = { id: ids.get(source.id)!, rootId: root.id, parentId: ids.get(source.parentId!)! };
  const kept = { depth, agent, name, title, createdAt, spawnSeq, visibleTo };
  const { metadata, clientMetadata } = root;
  return newHeader({ ...kept, ...place, metadata, clientMetadata });
}

/**
 * An event with the new ids of the sessions that it names, and their old ids. An event about another
 * session names it in its text too, as `[agent <id>]` or in a result.
 */
function withIds(
  event: JournalEvent,
  ids: Map<string, string>,
): { event: JournalEvent; named: Set<string> } {
  const named = new Set<string>();
  const holdsInput = event.type === "input_queued" || event.type === "turn_started";
  const namesSession = holdsInput
    ? event.input.senderId !== undefined
    : ["childId", "recipientId", "targetId", "targets"].some((field) => field in event);
  if (!namesSession) return { event, named };
  const json = JSON.stringify(event).replaceAll(UUID, (id) => {
    if (ids.has(id)) named.add(id);
    return ids.get(id) ?? id;
  });
  return { event: JSON.parse(json), named };
}
