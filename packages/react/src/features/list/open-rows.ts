import type { ListPage, SessionInfo } from "#protocol";
import type { Core } from "../../store/feature.js";
import { plainRow, WATCH_LIST } from "./pager.js";
import type { Rows } from "./rows.js";

/** Far enough to be before or after every row that a plain list can have loaded. */
const OUTSIDE = 1e14;

/** Keeps the sessions on the page in the list, and marks them as read. */
export class OpenRows {
  readonly #core: Core;
  readonly #rows: Rows;
  /** What each open session has said of itself, for a server that cannot be asked for its row. */
  readonly #infos = new Map<string, SessionInfo>();
  readonly #requested = new Set<string>();
  /** The revision up to which each session has been marked. */
  readonly #marked = new Map<string, number>();
  #generation = 0;

  constructor(core: Core, rows: Rows) {
    this.#core = core;
    this.#rows = rows;
  }

  /** The roots that the page shows. */
  get ids(): Set<string> {
    const { sessions } = this.#core.engine;
    return new Set(this.#core.retainedIds().map((id) => sessions.rootIdOf(id)));
  }

  /** Those of them that the user can be looking at. */
  get seen(): Set<string> {
    const ids = this.#core.pageIsHidden() ? [] : [...this.ids];
    return new Set(ids.filter((id) => this.#core.engine.sessions.get(id)?.isLive));
  }

  describe(info: SessionInfo): void {
    for (const id of this.#infos.keys())
      if (!this.#core.engine.sessions.get(id)) this.#infos.delete(id);
    this.#infos.set(info.sessionId, info);
  }

  /** Call it once the first page is in. `hasMore` says whether a session can be further down. */
  update(live: boolean, hasMore: boolean): void {
    if (this.#generation !== this.#rows.generation) {
      this.#generation = this.#rows.generation;
      this.#requested.clear();
      this.#marked.clear();
    }
    const missing = [...this.ids].filter((id) => !this.#rows.isCurrent(id));
    if (live) {
      this.#request(missing.filter((id) => !this.#requested.has(id)));
      for (const id of this.seen) this.#markRead(id);
    } else {
      const infos = missing.flatMap((id) => this.#infos.get(id) ?? []);
      const open = infos.filter(
        ({ sessionId }) => this.#core.engine.sessions.get(sessionId)?.isLive,
      );
      this.#rows.addPage(open.map((info) => plainRow(info, hasMore ? OUTSIDE : -OUTSIDE)));
    }
  }

  #request(sessionIds: string[]): void {
    if (sessionIds.length === 0) return;
    for (const id of sessionIds) this.#requested.add(id);
    this.#call<ListPage>(WATCH_LIST, { sessionIds }, ({ sessions }) => {
      this.#rows.addPage(sessions);
      this.#core.changed();
    });
  }

  #markRead(sessionId: string): void {
    const row = this.#rows.get(sessionId);
    if (!row?.unread || this.#marked.get(sessionId) === row.revision) return;
    this.#marked.set(sessionId, row.revision);
    this.#call("_tantra_acp/session/mark_read", { sessionId, revision: row.revision });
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
