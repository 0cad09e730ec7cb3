import { createStore } from "zustand/vanilla";
import { TantraAcpError } from "tantra-acp/client";
import {
  BLANK_SNAPSHOT,
  Conversation,
  Engine,
  InitialOffers,
  keep,
  sessionActions,
  Transfers,
  withoutSession,
} from "#engine";
import type { ClientToolHandler, SavedPrompt } from "#engine";
import { newCommandId } from "#protocol";
import { createList, UNLOADED, type List, type ListHost } from "./list/list.js";
import { pageIsHidden, watchPage } from "./page.js";
import { frameScheduler, Publisher } from "./publisher.js";
import { Retention } from "./retention.js";
import { draftName, type TabStorage } from "./storage.js";
import type { AcpState, AcpStore, AcpStoreOptions, StoreTiming } from "./types.js";
import { createUploadStorage } from "./upload-storage.js";
import { Uplink } from "./uplink.js";

const TIMING: StoreTiming = {
  sessionGraceMs: 30_000,
  connectionGraceMs: 1000,
  settleMs: 2000,
  answerMs: 10_000,
};

/** What the hooks use of a store, and an app does not. */
interface Internals {
  publisher: Publisher;
  notes: TabStorage;
  list: List;
  /** Takes over prompts that an earlier page left. They go ahead of what was sent since. */
  restore: (prompts: SavedPrompt[]) => void;
  runsTool: () => boolean;
  /** Runs a tool's calls until the result is called. The last handler for a name wins. */
  handleTool(name: string, handler: ClientToolHandler): () => void;
}

export const internals = new WeakMap<AcpStore["getState"], Internals>();

/** Found by a member, so that a copy of a store with an action replaced still works. */
export function internalsOf(store: AcpStore): Internals {
  return internals.get(store.getState)!;
}

/**
 * The store of one user, for its whole life. `greeted` hears at each handshake, before anything is
 * sent, whom the server names, and closes this store if that is another user.
 */
export function createUserStore(
  options: AcpStoreOptions,
  storage: TabStorage,
  greeted: (userKey: string) => void,
): AcpStore {
  const { scheduler = frameScheduler(), history = "all" } = options;
  if (history !== "all" && history !== "recent")
    throw new TypeError(`history must be "all" or "recent", not ${JSON.stringify(history)}`);
  const timing = { ...TIMING, ...options.timing };
  let clientId = "";
  const tools = new Set<{ name: string; handler: ClientToolHandler }>();
  let retainers = 0;
  let updateDue = false;
  let publishDue = false;
  let onlyText = true;
  const awaitingPublication: (() => void)[] = [];

  const engine: Engine<Conversation> = new Engine({
    ...options,
    // A connection that has lasted a second was sound, so its end is not backed off from.
    timing: { ...timing, reconnectStableMs: timing.reconnectStableMs ?? 1000 },
    persistent: true,
    acceptPlain: true,
    resets: true,
    history,
    cursorMoved: () => engine.connection.noteProgress(),
    clientId: () => clientId,
    greeted,
    createSession: (id) => new Conversation(id, host),
    onRequest: (request) =>
      engine.sessions.get(engine.sessions.rootIdOf(request.sessionId))?.asks.receive(request),
    publish: changed,
    listChanged: (change) => list.receive(change),
    report(error) {
      if (error.code === "not_found" && error.sessionId) list.remove(error.sessionId);
      host.report(error);
    },
  });
  const files = new Transfers({
    connection: engine.connection,
    storage: createUploadStorage(options, storage),
    upload: options.upload,
    wake: changed,
    uploadsMoved() {
      for (const session of engine.sessions.all()) session.changed();
      changed();
    },
  });
  const host: ListHost = {
    files,
    notes: storage,
    initialOffers: () => offers.current,
    engine,
    timing,
    pageIsHidden,
    clientTool: (name) => [...tools].findLast((tool) => tool.name === name)?.handler,
    changed,
    conversation,
    create,
    retainedIds: () => retention.retainedIds,
    newPromptId: options.newCommandId ?? newCommandId,
    savePrompt: (commandId, prompt) => storage.savePrompt(commandId, prompt),
    heard(sessionId, update, entryId) {
      if (update.sessionUpdate === "session_info_update") list.describe(sessionId, update);
      const { ask } = update._meta?.tantra ?? {};
      if (ask?.state === "answered") storage.set(draftName(ask.askId), "");
      if (entryId === undefined) return;
      publisher.touch(entryId);
      schedulePublish();
    },
    afterPublishing(callback) {
      awaitingPublication.push(callback);
      changed();
    },
    // Later, so that a handler that throws or acts finds no part halfway through its work.
    report: (error) => queueMicrotask(() => options.onError?.(error)),
  };
  const offers = new InitialOffers(host, options.cwd);
  const retention = new Retention(host, timing.sessionGraceMs);
  const uplink = new Uplink(engine, timing.connectionGraceMs, start);
  const list = createList(host, options.cwd);
  const publisher = new Publisher();
  const { setState, ...state } = createStore<AcpState>(() => ({
    connection: connectionState(),
    sessions: new Map(),
    list: UNLOADED,
    filteredLists: {},
    newSession: BLANK_SNAPSHOT.state,
  }));

  function connectionState(): AcpState["connection"] {
    const { connection: status, signIn = null, ...rest } = engine.connection.state;
    const { catchingUp, dialect } = engine.connection;
    return {
      status,
      ...rest,
      catchingUp,
      signIn,
      canDelete: dialect.deletes,
    };
  }

  function conversation(sessionId: string): Conversation {
    return engine.sessions.obtain(sessionId);
  }

  function restore(prompts: SavedPrompt[]): void {
    for (const sessionId of new Set(prompts.map((saved) => saved.sessionId))) {
      const session = conversation(sessionId);
      const newer = session.outbox.items.filter(({ stage }) => stage === "waiting");
      for (const saved of prompts)
        if (saved.sessionId === sessionId) session.prompts.restore(saved);
      for (const { command } of newer) session.outbox.add(command);
    }
  }

  async function create(metadata?: Record<string, string>): Promise<string> {
    const release = retain();
    const creation = { metadata, commandId: newCommandId() };
    if (engine.connection.status === "failed") engine.connection.retryNow();
    try {
      for (;;) {
        changed();
        const peer = await uplink.whenOpen();
        try {
          const { sessionId } = await retention.create(() =>
            engine.lifecycle.create(peer, { ...creation, options: offers.picks }),
          );
          offers.handOverTo(conversation(sessionId));
          return sessionId;
        } catch (error) {
          // A lost socket says nothing of the server's mind, so the next one asks again.
          if ((error as TantraAcpError).code !== "closed") throw error;
        }
      }
    } finally {
      release();
    }
  }

  function start(): () => void {
    const left = storage.takeClientId();
    clientId ||= left || newCommandId();
    const unwatch = watchPage({
      wake() {
        engine.connection.retryNow();
        list.invalidate();
        // A page that is shown again may take a writer that it had left alone.
        for (const session of engine.sessions.all()) session.changed();
      },
      leave: () => storage.leaveClientId(clientId),
      resume: () => storage.takeClientId(),
    });
    return () => {
      unwatch();
      retention.releaseAll();
    };
  }

  function changed(): void {
    if (!updateDue) queueMicrotask(update);
    updateDue = true;
  }

  function update(): void {
    if (!updateDue) return;
    updateDue = onlyText = false;
    const busy = engine.sessions.all().filter(({ unanswered }) => unanswered.length > 0);
    if (!uplink.closed) retention.update();
    for (const session of uplink.closed ? busy : []) {
      session.giveUp(new TantraAcpError("closed", "The store is closed"), () => true);
    }
    uplink.update(retainers > 0 || runsTool() || busy.length > 0 || files.busy);
    files.update(uplink.closed);
    list.update();
    offers.update();
    schedulePublish();
  }

  function runsTool(): boolean {
    return engine.sessions.all().some(({ clientTools }) => clientTools.isBusy);
  }

  function schedulePublish(): void {
    if (publishDue) return;
    publishDue = true;
    scheduler(publish);
  }

  function publish(): void {
    for (const session of engine.sessions.all()) session.advance();
    update();
    const textAlone = onlyText;
    publishDue = false;
    onlyText = true;
    publisher.publish(retention.sessions, textAlone, (sessions) => {
      const old = state.getState();
      const next = {
        sessions: sessions ?? old.sessions,
        connection: textAlone ? old.connection : keep(old.connection, connectionState()),
        list: textAlone ? old.list : keep(old.list, list.state()),
        filteredLists: textAlone ? old.filteredLists : list.filtered(),
        newSession: offers.current
          ? keep(old.newSession, withoutSession(offers.current))
          : old.newSession,
      };
      setState(keep(old, next), true);
    });
    for (const callback of awaitingPublication.splice(0)) callback();
  }

  function retain(sessionId?: string): () => void {
    const count = (change: 1 | -1): void => {
      if (sessionId) retention.count(sessionId, change);
      if ((retainers += change) <= 1) changed();
    };
    let retained = true;
    count(1);
    return () => {
      if (retained) count(-1);
      retained = false;
    };
  }

  internals.set(state.getState, {
    publisher,
    notes: storage,
    restore,
    runsTool,
    list,
    handleTool(name, handler) {
      const tool = { name, handler };
      tools.add(tool);
      for (const session of engine.sessions.all()) session.changed();
      return () => void tools.delete(tool);
    },
  });
  return {
    ...state,
    retain,
    session: (sessionId) =>
      sessionActions(() => (sessionId ? conversation(sessionId) : undefined), offers),
    list: list.actions,
    files,
    retry: () => engine.connection.retryNow(),
    close() {
      if (clientId) storage.leaveClientId(clientId);
      uplink.close();
      changed();
    },
  };
}
