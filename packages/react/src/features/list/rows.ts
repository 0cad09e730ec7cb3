import { searchKey, type ListFilter, type ListRow } from "#protocol";
import type { ListedSession } from "./api.js";

/** A row, and the generation of the list in which the server last vouched for it. */
interface Known {
  row: ListRow;
  generation: number;
}

/** The part of the list that has been loaded for one filter. */
export interface Window {
  filter: ListFilter;
  /** Rows from before this generation were not in its last load, and so are gone. */
  generation: number;
  /** The order below which nothing has been loaded. */
  floor: string | undefined;
}

/** Sessions, by what this tab has done with them. */
export interface Shown {
  /** The page shows them. */
  open: Set<string>;
  /** The user can be looking at them. */
  seen: Set<string>;
  /** Of their conversation's versions, they were open last. */
  chosen: Set<string>;
}

/**
 * All that is known of the list, from pages and pushes alike. Each filter is a view of it. A new
 * generation begins when changes may have been missed; old rows show until it has been loaded.
 */
export class Rows {
  readonly #known = new Map<string, Known>();
  /** A page that was read before a deletion can arrive after the news of it. */
  readonly #removed = new Set<string>();
  generation = 0;
  /** Counts the changes. */
  version = 0;

  get(sessionId: string): ListRow | undefined {
    return this.#known.get(sessionId)?.row;
  }

  get all(): ListRow[] {
    return [...this.#known.values()].map(({ row }) => row);
  }

  isCurrent(sessionId: string): boolean {
    return this.#known.get(sessionId)?.generation === this.generation;
  }

  nextGeneration(): void {
    this.generation++;
    this.#removed.clear();
  }

  addPage(rows: ListRow[]): void {
    for (const row of rows) if (!this.#removed.has(row.sessionId)) this.add(row);
  }

  add(row: ListRow): void {
    const { sessionId, revision } = row;
    this.#removed.delete(sessionId);
    if (this.isCurrent(sessionId) && this.get(sessionId)!.revision > revision) return;
    this.#known.set(sessionId, { row, generation: this.generation });
    this.version++;
  }

  retitle(sessionId: string, title: string): void {
    const known = this.#known.get(sessionId);
    if (!known || known.row.title === title) return;
    known.row = { ...known.row, title };
    this.version++;
  }

  remove(sessionId: string): void {
    this.#removed.add(sessionId);
    if (this.#known.delete(sessionId)) this.version++;
  }

  /** Drops the rows that no window shows any more. */
  dropBefore(generation: number): void {
    for (const [id, known] of this.#known)
      if (known.generation < generation) this.#known.delete(id);
  }

  /** One row for each conversation. An open session is there however far down it is. */
  view({ filter, generation, floor }: Window, shown: Shown): ListedSession[] {
    const key = searchKey(filter.query ?? "");
    const conversations = new Map<string, ListRow[]>();
    const matches = new Set<string>();
    for (const known of [...this.#known.values()].toSorted(latestFirst)) {
      const { row } = known;
      const { sessionId, conversationId: id } = row;
      const isOpen = shown.open.has(sessionId);
      if (known.generation < generation && !isOpen) continue;
      if (!conversations.get(id)?.push(row)) conversations.set(id, [row]);
      if (row.order < (floor ?? "") && !isOpen) continue;
      if (filter.status && row.status !== filter.status) continue;
      if (!key || searchKey(row.title ?? "").includes(key)) matches.add(id);
    }
    return [...matches]
      .map((id) => listed(conversations.get(id)!, shown))
      .filter(({ unread }) => unread || !filter.unread);
  }
}

function latestFirst(a: Known, b: Known): number {
  return a.row.order < b.row.order ? 1 : -1;
}

/** The row of a conversation, from those of its versions, latest first. */
function listed(versions: ListRow[], { open, seen, chosen }: Shown): ListedSession {
  const waiting = versions.find((row) => row.status === "requires_action");
  const busy = versions.filter((row) => row.status !== "idle");
  const news = idsOf(versions).some((id) => seen.has(id))
    ? undefined
    : versions.find((row) => row.unread);
  const { sessionId, cwd, title, shared, can, versioned } =
    versions.find((row) => open.has(row.sessionId)) ??
    waiting ??
    news ??
    versions.find((row) => chosen.has(row.sessionId)) ??
    versions[0]!;
  const several = versions.length > 1;
  return {
    sessionId,
    cwd,
    updatedAt: versions[0]!.updatedAt,
    status: (waiting ?? busy[0])?.status ?? "idle",
    unread: news !== undefined,
    ...(title !== undefined && { title }),
    ...((versioned || several) && { versioned: true }),
    ...(several && { versionIds: idsOf(versions), busyIds: idsOf(busy) }),
    ...(shared && { shared }),
    ...(can && { can }),
  };
}

function idsOf(rows: ListRow[]): string[] {
  return rows.map(({ sessionId }) => sessionId);
}
