import { searchKey, type ListFilter, type ListRow } from "#protocol";
import type { ListedSession } from "../../store/types.js";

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
  view(
    { filter, generation, floor }: Window,
    open: Set<string>,
    seen: Set<string>,
  ): ListedSession[] {
    const key = searchKey(filter.query ?? "");
    const conversations = new Map<string, ListRow[]>();
    const rows = [...this.#known.values()]
      .filter(({ row, ...known }) => {
        const loaded = known.generation >= generation && row.order >= (floor ?? "");
        if (!loaded && !open.has(row.sessionId)) return false;
        if (filter.status && row.status !== filter.status) return false;
        return !key || searchKey(row.title ?? "").includes(key);
      })
      .map(({ row }) => row)
      .toSorted((a, b) => (a.order < b.order ? 1 : -1));
    for (const row of rows)
      conversations.set(row.conversationId, [
        ...(conversations.get(row.conversationId) ?? []),
        row,
      ]);

    return [...conversations.values()].map((versions) => {
      const { sessionId, cwd, title, updatedAt, status, unread, shared, can } =
        versions.find((row) => open.has(row.sessionId)) ??
        versions.find((row) => row.status === "requires_action") ??
        versions[0]!;
      const shown = { sessionId, cwd, updatedAt, status, unread: unread && !seen.has(sessionId) };
      const versionIds = versions.length > 1 && versions.map((row) => row.sessionId);
      return {
        ...shown,
        ...(title !== undefined && { title }),
        ...(versionIds && { versionIds }),
        ...(shared && { shared }),
        ...(can && { can }),
      };
    });
  }
}
