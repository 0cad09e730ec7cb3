import { searchKey, type ListedStatus } from "#protocol";
import type { SessionHeader } from "./header.js";

/** What the list shows of a whole tree. It is kept in the tree's record, so no child has to be read. */
export interface TreeActivity {
  /** How many of its sessions are not idle, and how many of those wait for an answer. */
  working: number;
  asking: number;
  /** The tree's revision when its row in the list last changed. */
  revision: number;
  /** The revision at which it last had something to read. */
  news: number;
  /** For each reader, the revision that they have seen. */
  read: Record<string, number>;
}

/** The activity of a new tree, and of one that has not changed since format 1. */
export const NO_ACTIVITY: TreeActivity = { working: 0, asking: 0, revision: 0, news: 0, read: {} };

export function listedStatusOf({ working, asking }: TreeActivity): ListedStatus {
  if (asking > 0) return "requires_action";
  return working > 0 ? "running" : "idle";
}

/** What a store indexes of a root. A field that is absent keeps its value. */
export interface ListingChange {
  status: ListedStatus;
  activeAt?: string;
  /** The title, as `searchKey` gives it. */
  searchKey?: string;
}

/** A root's place in the list. `position` grows with each root, and settles ties. */
export interface ListPlace {
  activeAt: string;
  position: number;
}

export interface Listing extends ListPlace {
  root: SessionHeader;
  activity?: TreeActivity;
}

export interface ListingQuery {
  agent?: string;
  /** The root's metadata must have every pair of one of these. */
  filters?: Record<string, string>[];
  /** A part of the title, as `searchKey` gives it. */
  searchKey?: string;
  status?: ListedStatus;
  rootIds?: string[];
  /** Only roots that were last active before this place. */
  before?: ListPlace;
  limit: number;
}

/** Roots in the order of their activity. A store keeps it up from each commit's `listing`. */
export interface ListingStore {
  /** Most recently active first. */
  query(query: ListingQuery): Promise<Listing[]>;
  /**
   * For a store that can lose hints: at least the roots whose listing has changed, or that were
   * deleted, since the call that returned `token`.
   */
  changedSince?(token: string | undefined): Promise<{ rootIds: string[]; token: string }>;
}

/** The listing of a root that was stored in format 1. Recovery corrects it, if it was not idle. */
export function firstListing({ title, updatedAt }: SessionHeader): Required<ListingChange> {
  return { status: "idle", activeAt: updatedAt, searchKey: searchKey(title ?? "") };
}
