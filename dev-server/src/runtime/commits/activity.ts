import { searchKey } from "#protocol";
import type { LoggedEvent } from "../../journal/events.js";
import type { SessionHeader } from "../../journal/header.js";
import { listedStatusOf, NO_ACTIVITY } from "../../journal/listings.js";
import type { ListingChange, TreeActivity } from "../../journal/listings.js";
import type { TreeRecord } from "../../journal/store.js";

/** The marks are in the tree's record, which is stored again with each commit. */
const MAX_READERS = 100;

/** The events of a root that move it to the top of the list, and whether each is worth reading. */
const MILESTONES = new Map([
  ["session_created", false],
  ["turn_started", false],
  ["turn_cancelled", false],
  ["turn_completed", true],
  ["turn_failed", true],
  ["turn_interrupted", true],
]);

/** The parts of a header that the list depends on. */
export type Listed = Pick<SessionHeader, "status" | "title" | "metadata">;

export function listedPartsOf({ status, title, metadata }: SessionHeader): Listed {
  return { status, title, metadata };
}

export interface Changes {
  /** Each changed header, and what it was before. */
  headers: [now: SessionHeader, before: Listed][];
  events: LoggedEvent[];
  /** Whether someone has marked the tree as read. */
  read: boolean;
  /** Whether an ask was raised or has ended. Inboxes hear of that through the listing. */
  asked: boolean;
  at: string;
}

/** What a commit means for the list. Most, such as those of streamed text, mean nothing. */
export function activityAfter(
  tree: TreeRecord,
  { headers, events, read, asked, at }: Changes,
): { activity: TreeActivity; listing?: ListingChange } {
  const { rootId, revision, activity: old = NO_ACTIVITY } = tree;
  const activity = { ...old };
  for (const [now, before] of headers) {
    // A tree from format 1 has counted none of its sessions yet.
    const was = tree.activity ? before.status : "idle";
    activity.working += Number(now.status !== "idle") - Number(was !== "idle");
    activity.asking += Number(now.status === "awaiting_input") - Number(was === "awaiting_input");
  }
  activity.working = Math.max(0, activity.working);
  activity.asking = Math.max(0, activity.asking);

  const status = listedStatusOf(activity);
  const milestones = events.flatMap(({ sessionId, event }) =>
    sessionId === rootId ? (MILESTONES.get(event.type) ?? []) : [],
  );
  const statusChanged = status !== listedStatusOf(old);
  const moved = statusChanged || milestones.length > 0;
  const [root, rootBefore] = headers.find(([{ id }]) => id === rootId) ?? [];
  const relabelled = root?.title !== rootBefore?.title || !isSame(root, rootBefore);
  if (!moved && !relabelled && !read && !asked) return { activity };

  activity.revision = revision;
  if (milestones.includes(true) || (statusChanged && status === "requires_action"))
    activity.news = revision;
  const listing = {
    status,
    activeAt: moved ? at : undefined,
    searchKey: root && searchKey(root.title ?? ""),
  };
  return { activity, listing };
}

/** Metadata decides whose list a root is in. A patch replaces the object, changed or not. */
function isSame(a: Listed | undefined, b: Listed | undefined): boolean {
  return a?.metadata === b?.metadata || JSON.stringify(a?.metadata) === JSON.stringify(b?.metadata);
}

export function isUnread({ news, read }: TreeActivity, reader: string): boolean {
  return news > (Object.hasOwn(read, reader) ? read[reader]! : 0);
}

/** Undefined if the reader had nothing unread, or if something has happened since the revision that they saw. */
export function readThrough(
  activity: TreeActivity,
  reader: string,
  revision: number,
): TreeActivity | undefined {
  if (!isUnread(activity, reader) || revision < activity.news) return undefined;
  const current = Object.entries(activity.read).filter(([, seen]) => seen === activity.news);
  const read = Object.fromEntries([...current.slice(1 - MAX_READERS), [reader, activity.news]]);
  return { ...activity, read };
}
