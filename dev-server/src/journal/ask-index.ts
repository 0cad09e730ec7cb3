import type { SessionHeader } from "./header.js";

/** An ask's place among all that are pending. They are in ascending order of these fields. */
export interface AskPlace {
  /** In ISO 8601, as `toISOString` writes it. */
  raisedAt: string;
  /** The session that asks, and the event in its journal that raised the ask. */
  sessionId: string;
  seq: number;
}

/** Where a pending ask is. What it asks is only in the journal. */
export interface IndexedAsk extends AskPlace {
  askId: string;
  rootId: string;
  expiresAt?: string;
}

/** What a commit does to the index. */
export interface AskChanges {
  raised: IndexedAsk[];
  endedIds: string[];
}

export interface AskIndexQuery {
  /** The root's agent. */
  agent?: string;
  /** The root's metadata must have every pair of one of these. */
  filters?: Record<string, string>[];
  rootId?: string;
  askId?: string;
  /** Only asks whose deadline is at or before this time. */
  expiredBy?: string;
  after?: AskPlace;
  limit: number;
}

/** The asks that can be answered now. A store keeps it up from each commit's `asks`. */
export interface AskIndex {
  /** Oldest first. */
  query(query: AskIndexQuery): Promise<IndexedAsk[]>;
}

/** The asks of a cancelled turn stay in its header until its worker ends it, and take no answer. */
export function answerableAsks({ turn, pendingAsks }: SessionHeader): SessionHeader["pendingAsks"] {
  return turn?.cancelled ? [] : pendingAsks;
}

export function compareAskPlaces(a: AskPlace, b: AskPlace): number {
  if (a.raisedAt !== b.raisedAt) return a.raisedAt < b.raisedAt ? -1 : 1;
  if (a.sessionId !== b.sessionId) return a.sessionId < b.sessionId ? -1 : 1;
  return a.seq - b.seq;
}

/** A query's filters, or nothing if they rule out no root. */
export function narrowingFilters({
  filters,
}: Pick<AskIndexQuery, "filters">): AskIndexQuery["filters"] {
  return filters?.every((filter) => Object.keys(filter).length > 0) ? filters : undefined;
}

/** The asks of a session that was stored with no index. Its last commit stands in for their time. */
export function earlierAsks(header: SessionHeader): IndexedAsk[] {
  const { id: sessionId, rootId, updatedAt: raisedAt } = header;
  return answerableAsks(header).map(({ askId, seq }) => ({
    askId,
    rootId,
    sessionId,
    seq,
    raisedAt,
  }));
}

/** Whether a commit can change which asks a query finds. A new listing may stand for new metadata. */
export function touchesAsks(commit: { asks?: AskChanges; listing?: { status: string } }): boolean {
  return commit.asks !== undefined || commit.listing?.status === "requires_action";
}
