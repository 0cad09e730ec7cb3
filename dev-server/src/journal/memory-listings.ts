import type { SessionHeader } from "./header.js";
import type { Listing, ListingChange, ListingQuery, ListingStore, ListPlace } from "./listings.js";
import type { Commit, TreeRecord } from "./store.js";

type Row = Required<ListingChange> & ListPlace & { rootId: string };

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
  readonly #rows = new Map<string, Row>();
  #positions = 0;

  constructor(trees: Trees) {
    this.#trees = trees;
  }

  async query(query: ListingQuery): Promise<Listing[]> {
    const { agent, metadata = {}, searchKey = "", status, rootIds, before, limit } = query;
    const candidates = rootIds
      ? [...new Set(rootIds)].flatMap((id) => this.#rows.get(id) ?? [])
      : [...this.#rows.values()];
    const rows = candidates
      .filter((row) => row.searchKey.includes(searchKey) && row.status === (status ?? row.status))
      .filter((row) => !before || compare(row, before) < 0)
      .toSorted((a, b) => compare(b, a));
    const found: Listing[] = [];
    for (const { rootId, activeAt, position } of rows) {
      if (found.length === limit) break;
      const root = this.#trees.header(rootId);
      if (!root || root.agent !== (agent ?? root.agent)) continue;
      if (Object.entries(metadata).some(([key, value]) => root.metadata[key] !== value)) continue;
      found.push({ root, activity: this.#trees.tree(rootId)?.activity, activeAt, position });
    }
    return found;
  }

  write({ tree: { rootId, deleted }, listing }: Commit): void {
    if (deleted) return void this.#rows.delete(rootId);
    if (!listing) return;
    const known = this.#rows.get(rootId);
    this.#rows.set(rootId, {
      rootId,
      position: known?.position ?? ++this.#positions,
      status: listing.status,
      activeAt: listing.activeAt ?? known?.activeAt ?? "",
      searchKey: listing.searchKey ?? known?.searchKey ?? "",
    });
  }
}
