import type { AskChanges, AskIndex } from "./ask-index.js";
import type { EventQueue, QueuedEvent } from "./event-queue.js";
import type { LoggedEvent } from "./events.js";
import type { FileHold, FileStore } from "./files.js";
import { isDue, type SessionHeader } from "./header.js";
import type { ListingChange, ListingStore, TreeActivity } from "./listings.js";
import { outlineKeyOf, type OutlineKey, type OutlineQuery } from "./outline.js";

/** Who may prompt, answer and cancel. Each claim and each release raises the epoch. */
export interface WriterFence {
  epoch: number;
  holder: { claimId: string; workerId: string; clientId?: string } | null;
}

/** Which worker runs a tree. A lease holds for as long as that worker lives. */
export interface Lease {
  workerId: string;
  /** Tells the worker, after a lost reply, whether its last commit landed. */
  lastCommit: number;
}

/** What a root and its descendants share. */
export interface TreeRecord {
  rootId: string;
  /** Counts the tree's commits. */
  revision: number;
  writer: WriterFence;
  lease: Lease | null;
  /** The record outlives a deletion, so that the ids are never used again. */
  deleted: boolean;
  /** Absent until the first commit after format 1. */
  activity?: TreeActivity;
  /** A Runtime with `onEvent` has committed to it. From then on every Runtime stores its events. */
  reported?: true;
}

export interface CommandRecord {
  commandId: string;
  fingerprint: string;
}

/**
 * Events that a store copies by itself, so that they need not fit in memory. Those of `from` after
 * its first, up to `toSeq`, go to the same seqs of `to`, which the same commit creates.
 */
export interface JournalCopy {
  from: string;
  to: string;
  toSeq: number;
  /** Session ids to replace in the copies of these events. */
  renames: { from: string; to: string; seqs: number[] }[];
}

/** Stored whole or not at all. With `tree.deleted`, all else that the tree holds is removed. */
export interface Commit {
  tree: TreeRecord;
  headers: SessionHeader[];
  events: LoggedEvent[];
  /** Those of the events that are no part of the outline. */
  chunks?: ReadonlySet<LoggedEvent>;
  /** All from one other tree, its root first. A store throws `MissingSourceError` if that is deleted. */
  copies?: JournalCopy[];
  commands: CommandRecord[];
  /** Files that sessions of the tree hold from now on. */
  files?: FileHold[];
  /** Present if the commit changes the root's row in the list. */
  listing?: ListingChange;
  /** Present if the commit raises or ends an ask. It then has a `listing` too. */
  asks?: AskChanges;
  /** The events for `onEvent`. They are stored with a deletion too. */
  reports?: QueuedEvent[];
}

/**
 * Up to `limit` events after `afterSeq`. Together they take about `maxBytes` at most, unless the
 * first alone is larger: so only an empty page says that a journal has ended.
 */
export type EventRange = [afterSeq: number, limit: number, maxBytes?: number];

/** Reads one tree while nobody else can commit to it. */
export interface TreeReader {
  readonly tree: TreeRecord | undefined;
  header(sessionId: string): Promise<SessionHeader | undefined>;
  headers(): Promise<SessionHeader[]>;
  events(sessionId: string, ...range: EventRange): Promise<LoggedEvent[]>;
  outline(sessionId: string, query: OutlineQuery): Promise<LoggedEvent[]>;
  command(commandId: string): Promise<CommandRecord | undefined>;
  isAlive(workerId: string): Promise<boolean>;
}

/** A tree at one instant: its record, and the headers that changed after a given revision. */
export interface TreeChange {
  tree: TreeRecord;
  headers: SessionHeader[];
}

/** All that a commit of streamed output changed. */
export interface StreamedChange extends TreeChange {
  events: LoggedEvent[];
}

export interface RootQuery {
  agent?: string;
  /** Every pair must match. */
  metadata?: Record<string, string>;
  /** @internal So must every pair of one of these. */
  filters?: Record<string, string>[];
  /** Only roots created before this one. */
  beforeId?: string;
  limit: number;
}

export interface SessionRef {
  rootId: string;
  sessionId: string;
}

/** Says that a commit was made. A hint may come late, twice or never: it only saves waiting for the next sweep. */
export interface CommitHint {
  rootId: string;
  /** The sessions that got an input, or what their suspended turn was waiting for. */
  queued: string[];
  /** The root's row in the list has changed, or gone. */
  listed?: true;
  /** It has events for `onEvent`. */
  reported?: true;
  /** Only in the process that made the commit, whose readers then need not read it back. */
  streamed?: StreamedChange;
}

/**
 * Where journals live. A store only keeps and locks: the rules are the Runtime's.
 * What it returns belongs to the caller. While it is out of reach, it throws `UnavailableError`.
 */
export interface Store {
  /** Whether workers in other processes can share it. */
  readonly coordinated: boolean;
  /** Whether each commit is synced to a disk, so that it pays to make fewer. */
  readonly syncs: boolean;
  readonly files: FileStore;
  readonly listings: ListingStore;
  readonly asks: AskIndex;
  readonly events: EventQueue;

  /**
   * Locks a tree, also one that does not exist yet, and stores the commit that `plan` returns.
   *
   * With `streaming`, the plan only adds text and memos to a session of the tree's own worker, and
   * can be made twice. It is the tree and that session as last seen, which may be out of date.
   * A store can write many such commits at once.
   */
  transact(
    rootId: string,
    plan: (reader: TreeReader) => Promise<Commit | undefined>,
    streaming?: TreeChange,
  ): Promise<void>;

  readTree(rootId: string, afterRevision: number): Promise<TreeChange | undefined>;
  readHeader(sessionId: string): Promise<SessionHeader | undefined>;
  readEvents(sessionId: string, ...range: EventRange): Promise<LoggedEvent[]>;
  /** Events of a journal's outline. */
  readOutline(sessionId: string, query: OutlineQuery): Promise<LoggedEvent[]>;
  /** Newest first. */
  listRoots(query: RootQuery): Promise<SessionHeader[]>;
  /** The current revision of each of these trees that exists. */
  revisions(rootIds: string[]): Promise<Map<string, number>>;
  /** The sessions with work to do, in trees that no other living worker runs. */
  dueSessions(workerId: string): Promise<SessionRef[]>;
  watch(listener: (hint: CommitHint) => void): () => void;

  /** A worker lives until it retires or, in a coordinated store, goes `ttlMs` without renewing. */
  enlist(workerId: string, ttlMs: number): Promise<void>;
  /** False if the worker's lease has run out. Such a worker can never renew again. */
  renew(workerId: string, ttlMs: number): Promise<boolean>;
  retire(workerId: string): Promise<void>;

  close(): Promise<void>;
}

/** The store cannot be reached for now. A commit that fails this way may still have landed. */
export class UnavailableError extends Error {
  override readonly name: string = "UnavailableError";
}

/** Part of the store cannot be read, and trying again will not help. The rest of it still works. */
export class StoreDamagedError extends Error {
  override readonly name: string = "StoreDamagedError";
}

export class MissingSourceError extends Error {
  override readonly name = "MissingSourceError";
  override readonly message = "The session to copy has been deleted";
}

export function hintOf({ tree, events, headers, listing, reports = [] }: Commit): CommitHint {
  const inputs = events.filter(({ event }) => event.type === "input_queued");
  const queued = new Set(inputs.map(({ sessionId }) => sessionId));
  for (const header of headers) {
    const state = header.turn?.durable?.state ?? "running";
    if (state !== "running" && isDue(header)) queued.add(header.id);
  }
  return {
    rootId: tree.rootId,
    queued: [...queued],
    ...((listing || tree.deleted) && { listed: true }),
    ...(reports.length > 0 && { reported: true }),
  };
}

/** The hint of a commit of streamed output that is known to be stored. */
export function streamedHintOf(commit: Commit): CommitHint {
  const { tree, headers, events } = commit;
  // An event can hold an object that its agent still has.
  const streamed = { tree, headers, events: JSON.parse(JSON.stringify(events)) };
  return { ...hintOf(commit), streamed };
}

/** How each of a commit's events is indexed, if it is. */
export function outlineKeysOf({ events, chunks }: Commit): (OutlineKey | undefined)[] {
  return events.map((logged) => (chunks?.has(logged) ? undefined : outlineKeyOf(logged.event)));
}

/** Whether a root's metadata has every pair of one of the filters. An empty one matches every root. */
export function matchesAny(
  { metadata }: Pick<SessionHeader, "metadata">,
  filters: readonly Record<string, string>[] = [{}],
): boolean {
  return filters.some((filter) =>
    Object.keys(filter).every((key) => metadata[key] === filter[key]),
  );
}

/** Metadata as strings that any database can hold and compare, whatever characters it has. */
export function labelsOf(metadata: Record<string, string> = {}): string[] {
  return Object.entries(metadata).map((pair) => JSON.stringify(pair));
}
