import type { TantraAcpError } from "tantra-acp/client";
import type { SessionInfo } from "#protocol";
import type { Uplink } from "./connection.js";
import { isOpen, wasCutOff, type Core } from "./core.js";
import { markMissing, type Retention } from "./retention.js";
import type { SessionListActions, SessionListState } from "./types.js";

export interface List {
  actions: SessionListActions;
  state(): SessionListState;
  /** Loads the list again, if anyone has asked for it. */
  invalidate(): void;
  retitle(sessionId: string, title: string): void;
  remove(sessionId: string): void;
  reconcile(): void;
}

export const UNLOADED: SessionListState = {
  sessions: [],
  loading: true,
  error: null,
  hasMore: false,
};

export function createList(core: Core, uplink: Uplink, retention: Retention): List {
  let { sessions, error } = UNLOADED;
  let nextCursor: string | undefined;
  let inUse = false;
  let outdated = true;
  let wantsMore = false;
  let busy = false;
  let loadFailure: TantraAcpError | undefined;

  /** A refresh reads as many sessions as were shown, so that the list does not shrink. */
  async function load(): Promise<void> {
    const found = new Map<string, SessionInfo>();
    const count = sessions.length + (wantsMore ? 1 : 0);
    let cursor = outdated ? undefined : nextCursor;
    let page = outdated ? [] : sessions;
    outdated = wantsMore = false;
    for (const info of page) found.set(info.sessionId, info);
    do {
      ({ sessions: page, nextCursor: cursor } = await core.client.listSessions(cursor));
      for (const info of page) found.set(info.sessionId, info);
    } while (cursor && page.length && found.size < count);
    sessions = [...found.values()];
    nextCursor = cursor;
    if (error === loadFailure || error?.code === "dial_failed") error = null;
  }

  function reconcile(): void {
    if (!isOpen(core)) outdated = true;
    else if (inUse && !busy && (outdated || wantsMore)) {
      const paging = !outdated;
      busy = true;
      void load()
        .catch((failure: TantraAcpError) => {
          // A cursor is rejected once the session that it points at is deleted.
          if (paging && failure.code === "invalid_params") outdated = wantsMore = true;
          else if (!wasCutOff(failure)) fail((loadFailure = failure));
        })
        .finally(() => {
          busy = false;
          core.changed();
        });
    }
  }

  function fail(failure: TantraAcpError): void {
    error = failure;
    core.changed();
    core.report(failure);
  }

  function invalidate(): void {
    outdated = true;
    core.changed();
  }

  /** The result has a handler, so a caller may ignore it. */
  function mutate<Result>(call: () => Promise<Result>): Promise<Result> {
    error = null;
    const result = uplink.whenOpen(call);
    void result.catch(fail).finally(invalidate);
    return result;
  }

  function retitle(sessionId: string, title: string): void {
    const index = sessions.findIndex((info) => info.sessionId === sessionId);
    const info = sessions[index];
    if (info && info.title !== title) sessions = sessions.with(index, { ...info, title });
  }

  function remove(sessionId: string): void {
    const others = sessions.filter((info) => info.sessionId !== sessionId);
    if (others.length < sessions.length) sessions = others;
  }

  return {
    reconcile,
    invalidate,
    retitle,
    remove,
    state: () => ({
      sessions,
      loading: core.state.connection !== "failed" && (busy || outdated || wantsMore),
      error,
      hasMore: nextCursor !== undefined,
    }),
    actions: {
      refresh() {
        inUse = true;
        error = null;
        invalidate();
      },
      loadMore() {
        wantsMore = nextCursor !== undefined;
        error = null;
        core.changed();
      },
      create: () => mutate(() => retention.create()),
      rename: (sessionId, title) =>
        mutate(async () => {
          await core.client.rename(sessionId, title);
          retitle(sessionId, title);
        }),
      delete: (sessionId) =>
        mutate(async () => {
          await core.client.delete(sessionId);
          remove(sessionId);
          markMissing(core, sessionId);
        }),
    },
  };
}
