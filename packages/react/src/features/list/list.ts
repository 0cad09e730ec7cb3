import type { TantraAcpError } from "tantra-acp/client";
import { discard, keep, keepEach, renameCommand, requestCommand } from "#engine";
import type { Conversation, CreateOptions, Caller, Peer, SessionPart, UserCommand } from "#engine";
import { searchKey, type ListChanged, type ListFilter } from "#protocol";
import type { Core, Plugin } from "../../store/feature.js";
import { UNLOADED } from "./api.js";
import type { ListedSession, SessionListActions, SessionListState } from "./api.js";
import type { ListAction } from "./api.js";
import { OpenRows } from "./open-rows.js";
import { Pager } from "./pager.js";
import { Rows } from "./rows.js";

export interface List extends Plugin {
  readonly members: { list: SessionListActions };
  /** Keeps a filter's list loaded, until the result is called. */
  retain(filter: ListFilter): () => void;
  loadMore(filter: ListFilter): void;
}

/** The same for filters that find the same. It is empty for one that finds everything. */
export function filterKey({ query = "", status, unread }: ListFilter): string {
  const key = searchKey(query);
  return key || status || unread ? `${status ?? "any"} ${!!unread} ${key}` : "";
}

/** The user's sessions, a page at a time. Nothing is loaded until the first `refresh`. */
export default function list(core: Core): List {
  const rows = new Rows();
  const openRows = new OpenRows(core, rows);
  const all = new Pager({});
  /** Loaded whole, because it is counted. */
  const waiting = new Pager({ status: "requires_action" }, true);
  const filters = new Map<string, { pager: Pager; retainers: number }>();
  const views = new WeakMap<Pager, { inputs: string; sessions: readonly ListedSession[] }>();
  let { error, pending } = UNLOADED;
  let published: Record<string, SessionListState> = {};
  let inUse = false;
  let loadFailure: TantraAcpError | undefined;
  /** The connection that the current generation of rows came over. */
  let peer: Peer | undefined;

  const isLive = (): boolean => core.engine.dialect.extensions;
  /** A server with no live list cannot filter, so filters apply to the pages that are loaded. */
  const loaderOf = (pager: Pager): Pager => (isLive() ? pager : all);
  const pagers = (): Pager[] => [all, waiting, ...[...filters.values()].map(({ pager }) => pager)];

  function update(): void {
    const actions = core.engine.sessions.all().flatMap((session) => session.pending);
    pending = keepEach(
      pending,
      actions.filter(({ kind }) => kind === "rename" || kind === "delete") as typeof pending,
    );
    openRows.noteChoices();
    if (!isLive()) openRows.takeTitles();
    if (peer !== core.engine.openPeer) rows.nextGeneration();
    peer = core.engine.openPeer;
    if (!peer || !inUse) return;
    for (const pager of isLive() ? pagers() : [all])
      if (!pager.busy && pager.isDue(rows)) load(pager);
    if (all.generation === rows.generation) openRows.update(isLive(), all.hasMore);
  }

  function load(pager: Pager): void {
    const pagingPlainly = !isLive() && pager.generation === rows.generation;
    const loaded = (): void => {
      rows.dropBefore(Math.min(...pagers().map((each) => loaderOf(each).generation)));
      // A rename or a deletion that was refused stays undone, and so its error stays.
      if (error === loadFailure) error = null;
    };
    void pager
      .load(peer!, rows, isLive())
      .then(loaded, (failure: TantraAcpError) => {
        if (pagingPlainly && failure.code === "invalid_params") pager.startOver(rows);
        else if (failure.code !== "closed") fail((loadFailure = failure));
      })
      .finally(() => core.changed());
  }

  /** It is asked for at each publication, and worked out only when something has changed. */
  function sessionsOf(pager: Pager): readonly ListedSession[] {
    const { generation, floor } = loaderOf(pager);
    const { shown } = openRows;
    const ids = [shown.open, shown.seen, shown.chosen].map((set) => [...set]);
    const inputs = JSON.stringify([rows.version, generation, floor, ids]);
    const last = views.get(pager);
    if (last?.inputs === inputs) return last.sessions;
    const before = new Map(last?.sessions.map((session) => [session.sessionId, session]));
    const next = rows
      .view({ filter: pager.filter, generation, floor }, shown)
      .map((session) => keep(before.get(session.sessionId)!, session));
    const sessions = keep(last?.sessions ?? UNLOADED.sessions, next);
    views.set(pager, { inputs, sessions });
    return sessions;
  }

  function stateOf(pager: Pager): SessionListState {
    const loader = loaderOf(pager);
    const unsettled = !peer || !inUse || loader.busy || loader.isDue(rows);
    return {
      sessions: sessionsOf(pager),
      loading: core.engine.connection.status !== "failed" && unsettled,
      error,
      pending,
      hasMore: loader.hasMore,
      waitingCount: sessionsOf(waiting).length,
    };
  }

  function filtered(): Record<string, SessionListState> {
    const lists = [...filters].map(([key, { pager }]) => [
      key,
      keep(published[key]!, stateOf(pager)),
    ]);
    return (published = keep(published, Object.fromEntries(lists)));
  }

  function retain(filter: ListFilter): () => void {
    const key = filterKey(filter);
    if (!key) return () => {};
    // The server looks for unread sessions page by page, so most pages would be empty.
    const entry = filters.get(key) ?? { pager: new Pager(filter, filter.unread), retainers: 0 };
    filters.set(key, entry);
    entry.retainers++;
    core.changed();
    return () => {
      if (--entry.retainers === 0) filters.delete(key);
      core.changed();
    };
  }

  function loadMore(filter: ListFilter): void {
    loaderOf(filters.get(filterKey(filter))?.pager ?? all).wantMore();
    error = null;
    core.changed();
  }

  function fail(failure: TantraAcpError): void {
    error = failure;
    core.changed();
    core.report(failure);
  }

  /** Loads the list again, if anyone has asked for it and the server does not push its changes. */
  function invalidate(): void {
    if (isLive()) for (const pager of pagers()) pager.retry();
    else rows.nextGeneration();
    core.changed();
  }

  /** The result has a handler, so a caller may ignore it. */
  function mutate<Result>(result: Promise<Result>): Promise<Result> {
    error = null;
    void result
      .catch((failure: TantraAcpError) => {
        // Its user took it back, or closed the store.
        if (failure.code !== "closed" || !failure.sessionId) fail(failure);
      })
      .finally(invalidate);
    return result;
  }

  function submit(
    sessionId: string,
    commandFor: (session: Conversation, caller: Caller) => UserCommand,
  ): Promise<void> {
    const session = core.conversation(sessionId);
    return new Promise((resolve, reject) =>
      session.submit(commandFor(session, { resolve: () => resolve(), reject })),
    );
  }

  /** The new title shows without a gap, unless a push has already brought it or a later one. */
  async function rename(sessionId: string, title: string): Promise<void> {
    const before = rows.get(sessionId)?.revision;
    await submit(sessionId, (session, caller) =>
      renameCommand(session, { kind: "rename", title }, caller),
    );
    if (rows.get(sessionId)?.revision === before) rows.retitle(sessionId, title);
  }

  /** Removes the row of a session that is gone, which not every server pushes. */
  class RowKeeper implements SessionPart {
    constructor(readonly session: Conversation) {}

    reset(): void {
      if (this.session.phase === "missing") rows.remove(this.session.id);
    }
  }

  const actions: SessionListActions = {
    refresh() {
      inUse = true;
      error = null;
      invalidate();
    },
    loadMore: () => loadMore({}),
    discard(commandId) {
      for (const session of core.conversations()) discard(session, commandId);
    },
    create: (options?: CreateOptions) => mutate(core.newChat.create(options?.metadata, false)),
    rename: (sessionId, title) => mutate(rename(sessionId, title)),
    delete: (sessionId) =>
      mutate(
        submit(sessionId, (session, caller) => deleteCommand(session, { kind: "delete" }, caller)),
      ),
  };

  return {
    Part: RowKeeper,
    members: { list: actions },
    revivers: { delete: deleteCommand },
    update,
    retain,
    loadMore,
    woken: invalidate,
    state: (old) => ({ list: keep(old.list, stateOf(all)), filteredLists: filtered() }),
    notified(method, { sessions = [], removed = [], reload }: Partial<ListChanged>) {
      if (method !== "_tantra_acp/session/list_changed") return;
      if (reload) rows.nextGeneration();
      for (const row of sessions) rows.add(row);
      for (const sessionId of removed) rows.remove(sessionId);
      core.changed();
    },
  };
}

function deleteCommand(session: Conversation, given: ListAction, caller?: Caller): UserCommand {
  const { id, host } = session;
  const { lifecycle } = host.engine;
  const command = requestCommand(session, given, (peer) => lifecycle.delete(peer, id), caller);
  return {
    ...command,
    refused(error, isRetry) {
      if (!isRetry || error.code !== "not_found") return command.refused(error, isRetry);
      // The first attempt deleted the session, and only its answer was lost.
      lifecycle.markMissing(id);
      caller?.resolve({});
      return "gone";
    },
  };
}
