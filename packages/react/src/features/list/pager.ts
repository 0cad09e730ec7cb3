import type { SessionPage } from "tantra-acp/client";
import type { Peer } from "#engine";
import { MAX_LIST_ROWS } from "#protocol";
import type { ListFilter, ListPage, ListRow, SessionInfo } from "#protocol";
import type { Rows, Window } from "./rows.js";

export const WATCH_LIST = "_tantra_acp/session/watch_list";

/** A row from a server that has no live list. Those at a lower `index` come first. */
export function plainRow(info: SessionInfo, index: number): ListRow {
  const order = String(2e15 - index);
  const { sessionId: conversationId } = info;
  return { ...info, status: "idle", unread: false, conversationId, order, revision: 0 };
}

/** Loads the pages of one filter. */
export class Pager implements Window {
  readonly filter: ListFilter;
  readonly #whole: boolean;
  generation = 0;
  floor: string | undefined;
  #nextCursor: string | undefined;
  #count = 0;
  /** The generation that it last tried to load, so that a failure is not repeated at once. */
  #tried = 0;
  #wantsMore = false;
  busy = false;

  /** With `whole`, it loads every page. */
  constructor(filter: ListFilter, whole = false) {
    this.filter = filter;
    this.#whole = whole;
  }

  get hasMore(): boolean {
    return this.#nextCursor !== undefined;
  }

  isDue({ generation }: Rows): boolean {
    return this.#tried !== generation || this.#wantsMore;
  }

  wantMore(): void {
    this.#wantsMore = this.hasMore;
  }

  /** Has a load that failed made again. */
  retry(): void {
    this.#tried = this.generation;
  }

  /** A new generation reads as many sessions as were shown, so that the list does not shrink. */
  async load(peer: Peer, rows: Rows, live: boolean): Promise<void> {
    const { generation } = rows;
    const paging = generation === this.generation;
    const wanted = this.#whole ? Infinity : Math.max(1, this.#count + Number(this.#wantsMore));
    const found: ListRow[] = [];
    const first = paging ? this.#count : 0;
    let cursor = paging ? this.#nextCursor : undefined;
    this.#tried = generation;
    this.#wantsMore = false;
    this.busy = true;
    try {
      for (let more = true; more;) {
        const page = await this.#read(peer, live, cursor, first + found.length);
        found.push(...page.sessions);
        cursor = page.nextCursor;
        // Only a live list has empty pages before its end.
        more = !!cursor && (live || page.sessions.length > 0) && first + found.length < wanted;
      }
    } finally {
      this.busy = false;
    }
    if (generation !== rows.generation && live) return;
    rows.addPage(found);
    this.generation = generation;
    this.#count = first + found.length;
    this.#nextCursor = cursor;
    this.floor = live ? cursor : undefined;
  }

  /** After the cursor of a plain list was refused, because its session is deleted. */
  startOver(rows: Rows): void {
    rows.nextGeneration();
    this.#wantsMore = true;
  }

  async #read(
    peer: Peer,
    live: boolean,
    cursor: string | undefined,
    index: number,
  ): Promise<ListPage> {
    const limit = this.#whole ? MAX_LIST_ROWS : undefined;
    if (live) return peer.call<ListPage>(WATCH_LIST, { ...this.filter, cursor, limit });
    const { sessions, nextCursor } = await peer.call<SessionPage>("session/list", { cursor });
    return { sessions: sessions.map((info, at) => plainRow(info, index + at)), nextCursor };
  }
}
