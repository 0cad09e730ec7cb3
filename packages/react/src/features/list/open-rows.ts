import type { ListPage, ListRow, SessionInfo } from "#protocol";
import type { Core } from "../../store/feature.js";
import { conversationOf } from "../../store/storage.js";
import { plainRow, WATCH_LIST } from "./pager.js";
import type { Rows, Shown } from "./rows.js";

/** Far enough to be before or after every row that a plain list can have loaded. */
const OUTSIDE = 1e14;

/** Keeps the sessions on the page in the list, and marks them as read. */
export class OpenRows {
  readonly #core: Core;
  readonly #rows: Rows;
  readonly #requested = new Set<string>();
  /** The revision up to which each session has been marked. */
  readonly #marked = new Map<string, number>();
  /** The version that was open last, by conversation. */
  readonly #chosen = new Map<string, string>();
  #notedAt = "";
  #generation = 0;

  constructor(core: Core, rows: Rows) {
    this.#core = core;
    this.#rows = rows;
  }

  get shown(): Shown {
    const { sessions } = this.#core.engine;
    const open = this.#core.retainedIds().map((id) => sessions.rootIdOf(id));
    const seen = this.#core.pageIsHidden() ? [] : open.filter((id) => sessions.get(id)?.isLive);
    return { open: new Set(open), seen: new Set(seen), chosen: new Set(this.#chosen.values()) };
  }

  /** Notes the versions that are open, for their rows to lead back to them. */
  noteChoices(): void {
    const { notes } = this.#core;
    const { open } = this.shown;
    const state = `${this.#rows.version} ${[...open].join()}`;
    if (state === this.#notedAt) return;
    this.#notedAt = state;
    for (const { sessionId, conversationId, versioned } of this.#rows.all) {
      const name = `version:${conversationId}`;
      const hasVersions = versioned || conversationOf(notes, sessionId);
      if (hasVersions && open.has(sessionId)) notes.set(name, sessionId, false);
      if (hasVersions && notes.get(name)) this.#chosen.set(conversationId, notes.get(name));
    }
  }

  /**
   * Where the server pushes no rows, an open session owns its title. A page of the list may have
   * been read before that title was set, or may give none.
   */
  takeTitles(): void {
    for (const { id, isLive, feed } of this.#core.engine.sessions.all())
      if (isLive && feed.view?.title) this.#rows.retitle(id, feed.view.title);
  }

  /** Call it once the first page is in. `hasMore` says whether a session can be further down. */
  update(live: boolean, hasMore: boolean): void {
    if (this.#generation !== this.#rows.generation) {
      this.#generation = this.#rows.generation;
      this.#requested.clear();
      this.#marked.clear();
    }
    const { open, seen, chosen } = this.shown;
    const missing = [...new Set([...open, ...chosen])].filter((id) => !this.#rows.isCurrent(id));
    if (live) {
      this.#request(missing.filter((id) => !this.#requested.has(id)));
      const read = [...seen].map((id) => this.#rows.get(id)?.conversationId);
      for (const row of this.#rows.all) if (read.includes(row.conversationId)) this.#markRead(row);
    } else {
      const loaded = missing.flatMap((id) => this.#ownInfo(id) ?? []);
      this.#rows.addPage(loaded.map((info) => plainRow(info, hasMore ? OUTSIDE : -OUTSIDE)));
    }
  }

  /** What an open session says of itself, for a server that cannot be asked for its row. */
  #ownInfo(sessionId: string): SessionInfo | undefined {
    const { sessions, lifecycle } = this.#core.engine;
    const session = sessions.get(sessionId);
    const view = session?.isLive ? session.feed.view : undefined;
    if (!view?.updatedAt) return undefined;
    const { title, updatedAt } = view;
    return { sessionId, cwd: lifecycle.cwd, title: title ?? undefined, updatedAt };
  }

  #request(sessionIds: string[]): void {
    if (sessionIds.length === 0) return;
    for (const id of sessionIds) this.#requested.add(id);
    this.#call<ListPage>(WATCH_LIST, { sessionIds }, ({ sessions }) => {
      this.#rows.addPage(sessions);
      this.#core.changed();
    });
  }

  #markRead({ sessionId, unread, revision }: ListRow): void {
    if (!unread || this.#marked.get(sessionId) === revision) return;
    this.#marked.set(sessionId, revision);
    this.#call("_tantra_acp/session/mark_read", { sessionId, revision });
  }

  /** Neither call is worth an error on the page, and the next connection makes it again. */
  #call<Result>(
    method: string,
    params: Record<string, unknown>,
    apply?: (result: Result) => void,
  ): void {
    this.#core.engine.openPeer?.call(method, params, apply).catch(() => {});
  }
}
