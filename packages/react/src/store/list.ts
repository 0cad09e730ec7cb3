import type { SessionPage, TantraAcpError } from "tantra-acp/client";
import { deleteCommand, keepEach, renameCommand } from "#engine";
import type { Conversation, ConversationHost, Outcome, UserCommand } from "#engine";
import type { SessionInfo } from "#protocol";
import type { CreateOptions, SessionListActions, SessionListState } from "./types.js";

/** What the list needs of the store. */
export interface ListHost extends ConversationHost {
  conversation(sessionId: string): Conversation;
  /** Makes a session, once connected. */
  create(metadata?: Record<string, string>): Promise<string>;
}

export interface List {
  actions: Required<SessionListActions>;
  state(): Required<SessionListState>;
  /** Loads the list again, if anyone has asked for it. */
  invalidate(): void;
  retitle(sessionId: string, title: string): void;
  remove(sessionId: string): void;
  update(): void;
}

export const UNLOADED: Required<SessionListState> = {
  sessions: [],
  loading: true,
  error: null,
  hasMore: false,
  pending: [],
};

export function createList(host: ListHost): List {
  let { sessions, error, pending } = UNLOADED;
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
    const peer = host.engine.openPeer!;
    let cursor = outdated ? undefined : nextCursor;
    let page = outdated ? [] : sessions;
    outdated = wantsMore = false;
    for (const info of page) found.set(info.sessionId, info);
    do {
      ({ sessions: page, nextCursor: cursor } = await peer.call<SessionPage>("session/list", {
        cursor,
      }));
      for (const info of page) found.set(info.sessionId, info);
    } while (cursor && page.length && found.size < count);
    sessions = [...found.values()];
    nextCursor = cursor;
    // A rename or a deletion that was given up stays undone, and so its error stays.
    if (error === loadFailure || (error?.code === "dial_failed" && !error.sessionId)) error = null;
  }

  function update(): void {
    const actions = host.engine.sessions.all().flatMap((session) => session.pending);
    pending = keepEach(
      pending,
      actions.filter(({ kind }) => kind === "rename" || kind === "delete"),
    );
    if (!host.engine.openPeer) outdated = true;
    else if (inUse && !busy && (outdated || wantsMore)) {
      const paging = !outdated;
      busy = true;
      void load()
        .catch((failure: TantraAcpError) => {
          // A cursor is rejected once the session that it points at is deleted.
          if (paging && failure.code === "invalid_params") outdated = wantsMore = true;
          else if (failure.code !== "closed") fail((loadFailure = failure));
        })
        .finally(() => {
          busy = false;
          host.changed();
        });
    }
  }

  function fail(failure: TantraAcpError): void {
    error = failure;
    host.changed();
    host.report(failure);
  }

  function invalidate(): void {
    outdated = true;
    host.changed();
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
    commandFor: (session: Conversation, outcome: Outcome) => UserCommand,
  ): Promise<void> {
    const session = host.conversation(sessionId);
    return new Promise((resolve, reject) =>
      session.submit(commandFor(session, (failure) => (failure ? reject(failure) : resolve()))),
    );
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
    update,
    invalidate,
    retitle,
    remove,
    state: () => ({
      sessions,
      loading: host.engine.connection.status !== "failed" && (busy || outdated || wantsMore),
      error,
      pending,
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
        host.changed();
      },
      discard(commandId) {
        for (const session of host.engine.sessions.all()) session.discard(commandId);
      },
      create: (options?: CreateOptions) => mutate(host.create(options?.metadata)),
      rename: (sessionId, title) =>
        mutate(
          submit(sessionId, (session, outcome) => renameCommand(session, title, outcome)).then(() =>
            retitle(sessionId, title),
          ),
        ),
      delete: (sessionId) => mutate(submit(sessionId, deleteCommand).then(() => remove(sessionId))),
    },
  };
}
