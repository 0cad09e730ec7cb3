import type { ListChanged, ListRow } from "#protocol";
import { notificationFrame } from "#rpc";
import { matchesAny, UnavailableError, type Listing } from "../../runtime/index.js";
import { retryDelay, sleep } from "../../support/timing.js";
import { AccessDeniedError, type Filter, type RequestMeta } from "../hooks.js";
import type { Peer } from "../peer.js";
import { rowOf } from "./rows.js";

const LIST_CHANGED = "_tantra_acp/session/list_changed";
const ROWS_PER_FRAME = 100;

/**
 * Pushes the changes of the session list to one connection. Changes that come during a send are
 * merged into the next, so a slow client holds one listing for each session.
 */
export class ListWatch {
  readonly #peer: Peer;
  /** The revision of each row that the client has. Only of those is it told that they are gone. */
  readonly #told = new Map<string, number>();
  readonly #pending = new Map<string, Listing | undefined>();
  #asked: { filters: Filter[]; meta: RequestMeta } | undefined;
  /** The filters behind the rows that the client has, as JSON. */
  #loadedWith: string | undefined;
  #unwatch: (() => void) | undefined;
  #pagesUnderWay = 0;
  #pushing = false;

  constructor(peer: Peer) {
    this.#peer = peer;
  }

  /** Reads a page, and pushes changes from before that read on, so that none is missed. */
  async page(
    filters: Filter[],
    meta: RequestMeta,
    read: () => Promise<ListRow[]>,
  ): Promise<ListRow[]> {
    this.#asked = { filters, meta };
    this.#loadedWith ??= JSON.stringify(filters);
    if (this.#peer.connected)
      this.#unwatch ??= this.#peer.host.runtime.watchListings((...change) => this.#note(...change));
    this.#pagesUnderWay++;
    try {
      const rows = await read();
      for (const row of rows) this.#remember(row);
      return rows;
    } finally {
      this.#pagesUnderWay--;
      void this.#push();
    }
  }

  /** What is `shared` with a user can change with no commit. */
  async recheck(): Promise<void> {
    if (!this.#asked) return;
    const filters = JSON.stringify(await this.#currentFilters(this.#asked.meta));
    if (filters === this.#loadedWith) return;
    this.#loadedWith = filters;
    const changed: ListChanged = { sessions: [], removed: [], reload: true };
    void this.#peer.send([notificationFrame(LIST_CHANGED, changed)]);
  }

  close(): void {
    this.#unwatch?.();
    this.#pending.clear();
  }

  #remember({ sessionId, revision }: ListRow): void {
    this.#told.set(sessionId, Math.max(revision, this.#told.get(sessionId) ?? 0));
  }

  /** Most changes are other users'. The last filters sort those out with no call of a hook. */
  #note(rootId: string, listing: Listing | undefined): void {
    const own =
      listing && this.#peer.owns(listing.root) && matchesAny(listing.root, this.#asked!.filters);
    // A page that is being read may yet hold a row that is gone by now.
    if (!own && !this.#told.has(rootId) && this.#pagesUnderWay === 0) return;
    this.#pending.set(rootId, own ? listing : undefined);
    void this.#push();
  }

  async #push(): Promise<void> {
    if (this.#pushing) return;
    this.#pushing = true;
    for (let failures = 0; this.#pending.size > 0 && this.#pagesUnderWay === 0;) {
      const changes = [...this.#pending].slice(0, ROWS_PER_FRAME);
      try {
        await this.#send(changes.filter((change) => this.#isNews(...change)));
        failures = 0;
        for (const [rootId, listing] of changes)
          if (this.#pending.get(rootId) === listing) this.#pending.delete(rootId);
      } catch (error) {
        if (error instanceof UnavailableError) await sleep(retryDelay(failures++));
        else this.#peer.fail(error);
        if (!this.#peer.connected) break;
      }
    }
    this.#pushing = false;
  }

  #isNews(rootId: string, listing: Listing | undefined): boolean {
    const told = this.#told.get(rootId);
    return listing ? (listing.activity?.revision ?? 0) > (told ?? -1) : told !== undefined;
  }

  async #send(changes: [string, Listing | undefined][]): Promise<void> {
    if (changes.length === 0) return;
    const { meta } = this.#asked!;
    const filters = await this.#currentFilters(meta);
    const changed: ListChanged = { sessions: [], removed: [] };
    for (const [rootId, listing] of changes) {
      const row =
        listing &&
        matchesAny(listing.root, filters) &&
        (await rowOf(this.#peer, listing, filters, meta));
      if (row) changed.sessions.push(row);
      else if (this.#told.has(rootId)) changed.removed.push(rootId);
    }
    for (const row of changed.sessions) this.#remember(row);
    for (const rootId of changed.removed) this.#told.delete(rootId);
    if (changed.sessions.length + changed.removed.length > 0)
      await this.#peer.send([notificationFrame(LIST_CHANGED, changed)]);
  }

  /** Asked anew for each push, because a user's rights can end while their socket stays open. */
  async #currentFilters(meta: RequestMeta): Promise<Filter[]> {
    try {
      return await this.#peer.filters(meta);
    } catch (error) {
      if (error instanceof AccessDeniedError) return [];
      throw error;
    }
  }
}
