import {
  compareAskPlaces,
  type AskIndex,
  type AskIndexQuery,
  type IndexedAsk,
} from "./ask-index.js";
import type { SessionHeader } from "./header.js";
import type { Listing, ListingChange, ListingQuery, ListingStore, ListPlace } from "./listings.js";
import type { OutlineKey, OutlineQuery } from "./outline.js";
import { matchesAny, type Commit, type TreeRecord } from "./store.js";

type Listed = Required<ListingChange> & ListPlace & { rootId: string };

interface Trees {
  tree(rootId: string): TreeRecord | undefined;
  header(sessionId: string): SessionHeader | undefined;
}

function compare(a: ListPlace, b: ListPlace): number {
  if (a.activeAt === b.activeAt) return a.position - b.position;
  return a.activeAt < b.activeAt ? -1 : 1;
}

export class MemoryListings implements ListingStore {
  readonly #trees: Trees;
  readonly #listed = new Map<string, Listed>();
  #positions = 0;

  constructor(trees: Trees) {
    this.#trees = trees;
  }

  async query(query: ListingQuery): Promise<Listing[]> {
    const { agent, filters, searchKey = "", status, rootIds, before, limit } = query;
    const candidates = rootIds
      ? [...new Set(rootIds)].flatMap((id) => this.#listed.get(id) ?? [])
      : [...this.#listed.values()];
    const matching = candidates
      .filter(
        (listed) =>
          listed.searchKey.includes(searchKey) && listed.status === (status ?? listed.status),
      )
      .filter((listed) => !before || compare(listed, before) < 0)
      .toSorted((a, b) => compare(b, a));
    const found: Listing[] = [];
    for (const { rootId, activeAt, position } of matching) {
      if (found.length === limit) break;
      const root = this.#trees.header(rootId);
      if (!root || root.agent !== (agent ?? root.agent)) continue;
      if (!matchesAny(root, filters)) continue;
      found.push({ root, activity: this.#trees.tree(rootId)?.activity, activeAt, position });
    }
    return found;
  }

  write({ tree: { rootId, deleted }, listing }: Commit): void {
    if (deleted) return void this.#listed.delete(rootId);
    if (!listing) return;
    const known = this.#listed.get(rootId);
    this.#listed.set(rootId, {
      rootId,
      position: known?.position ?? ++this.#positions,
      status: listing.status,
      activeAt: listing.activeAt ?? known?.activeAt ?? "",
      searchKey: listing.searchKey ?? known?.searchKey ?? "",
    });
  }
}

export class MemoryAsks implements AskIndex {
  readonly #trees: Trees;
  readonly #asks = new Map<string, IndexedAsk>();

  constructor(trees: Trees) {
    this.#trees = trees;
  }

  async query(query: AskIndexQuery): Promise<IndexedAsk[]> {
    const { agent, filters, rootId, askId, expiredBy, after, limit } = query;
    const candidates = askId === undefined ? this.#asks.values() : [this.#asks.get(askId) ?? []];
    const matching = [...candidates]
      .flat()
      .filter((ask) => ask.rootId === (rootId ?? ask.rootId))
      .filter(({ expiresAt }) => !expiredBy || (expiresAt !== undefined && expiresAt <= expiredBy))
      .filter((ask) => !after || compareAskPlaces(ask, after) > 0)
      .toSorted(compareAskPlaces);
    const found: IndexedAsk[] = [];
    for (const ask of matching) {
      if (found.length === limit) break;
      const root = this.#trees.header(ask.rootId);
      if (!root || root.agent !== (agent ?? root.agent)) continue;
      if (matchesAny(root, filters)) found.push({ ...ask });
    }
    return found;
  }

  write({ tree: { rootId, deleted }, asks }: Commit): void {
    if (deleted) {
      for (const ask of this.#asks.values())
        if (ask.rootId === rootId) this.#asks.delete(ask.askId);
    } else if (asks) {
      for (const askId of asks.endedIds) this.#asks.delete(askId);
      for (const ask of asks.raised) this.#asks.set(ask.askId, { ...ask });
    }
  }
}

interface Indexed extends OutlineKey {
  seq: number;
}

/** The index of one journal's outline, for the memory store. */
export class MemoryOutline {
  readonly #all: Indexed[] = [];
  readonly #byTopic = new Map<string, Indexed[]>();

  add(seq: number, { topic, followUp }: OutlineKey): void {
    const indexed = { seq, topic, followUp };
    this.#all.push(indexed);
    const sameTopic = this.#byTopic.get(topic);
    if (sameTopic) sameTopic.push(indexed);
    else this.#byTopic.set(topic, [indexed]);
  }

  copy(source: MemoryOutline, afterSeq: number, toSeq: number): void {
    for (const indexed of source.#all) {
      if (indexed.seq > afterSeq && indexed.seq <= toSeq) this.add(indexed.seq, indexed);
    }
  }

  /** The seqs that a query asks for, in its order. */
  find(query: OutlineQuery): number[] {
    const { topics, newestFirst, limit } = query;
    if (!topics) return select(this.#all, query);
    return topics
      .flatMap((topic) => select(this.#byTopic.get(topic) ?? [], query))
      .toSorted((a, b) => (newestFirst ? b - a : a - b))
      .slice(0, limit);
  }
}

function select(events: Indexed[], query: OutlineQuery): number[] {
  const [start, end] = [countUpTo(events, query.afterSeq), countUpTo(events, query.toSeq)];
  const seqs: number[] = [];
  for (let passed = 0; passed < end - start && seqs.length < query.limit; passed++) {
    const { seq, followUp } = events[query.newestFirst ? end - 1 - passed : start + passed]!;
    if (!(query.withoutFollowUps && followUp)) seqs.push(seq);
  }
  return seqs;
}

/** How many events are at or before `seq`, by bisection. */
function countUpTo(events: Indexed[], seq: number): number {
  let [low, high] = [0, events.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (events[middle]!.seq <= seq) low = middle + 1;
    else high = middle;
  }
  return low;
}
