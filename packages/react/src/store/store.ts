import { createStore } from "zustand/vanilla";
import { TantraAcpError } from "tantra-acp/client";
import { Asks, Conversation, Engine, keep, NewChat, restore } from "#engine";
import { REVIVERS, sessionActions, takeSnapshot } from "#engine";
import type { Reviver, SavedCommand } from "#engine";
import { newCommandId } from "#protocol";
import { ACTION_NAMES, BLANK_STATE } from "../features/additions.js";
import type { Core, Feature, Plugin } from "./feature.js";
import { onDemand, type AnyAction } from "./on-demand.js";
import { pageIsHidden, watchPage } from "./page.js";
import { BLANK_SNAPSHOT, frameScheduler, Publisher, stateIn } from "./publisher.js";
import { Retention, Uplink } from "./retention.js";
import { draftName, type TabStorage } from "./storage.js";
import type { AcpState, AcpStoreOptions, CoreStore, SessionActions, StoreTiming } from "./types.js";

const TIMING: StoreTiming = {
  sessionGraceMs: 30_000,
  connectionGraceMs: 1000,
  settleMs: 2000,
  answerMs: 10_000,
};

/** What the hooks use of a store, and an app does not. */
interface Internals extends Pick<Core, "notes" | "install"> {
  publisher: Publisher;
  /** A feature has work that must end even if the provider has gone. */
  mustFinish: () => boolean;
  /** Takes over the commands that an earlier page left. */
  restore: (saved: SavedCommand[]) => void;
}

export const internals = new WeakMap<CoreStore["getState"], Internals>();

/** Found by a member, so that a copy of a store with an action replaced still works. */
export function internalsOf(store: CoreStore): Internals {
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
): CoreStore {
  const { scheduler = frameScheduler(), history = "all" } = options;
  if (history !== "all" && history !== "recent")
    throw new TypeError(`history must be "all" or "recent", not ${JSON.stringify(history)}`);
  const timing = { ...options.timing, ...TIMING };
  for (const name of Object.keys(TIMING) as (keyof StoreTiming)[])
    timing[name] = options.timing?.[name] ?? TIMING[name];
  const plugins = new Map<Feature, Plugin>();
  let clientId = "";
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
    get history() {
      return find((plugin) => plugin.history) ?? "all";
    },
    cursorMoved: () => engine.connection.noteProgress(),
    clientId: () => clientId,
    greeted,
    createSession(id) {
      const session = new Conversation(id, core);
      session.part(Asks);
      for (const { Part } of plugins.values()) if (Part) session.part(Part);
      return session;
    },
    onRequest: (request) =>
      engine.sessions.get(engine.sessions.rootIdOf(request.sessionId))?.part(Asks).receive(request),
    publish: changed,
    notified: (method, params) => plugins.forEach((plugin) => plugin.notified?.(method, params)),
    report: (error) => core.report(error),
  });
  const core: Core = {
    engine,
    options,
    timing,
    notes: storage,
    get attachments() {
      return find((plugin) => plugin.attachments)!;
    },
    get newChat() {
      return newChat;
    },
    offers: () => newChat.offers,
    pageIsHidden,
    changed,
    conversation,
    conversations,
    install,
    find,
    isClosed: () => uplink.closed,
    retainedIds: () => retention.retainedIds,
    newPromptId: options.newCommandId ?? newCommandId,
    save(commandId, command) {
      // What is stored when a store closes is the next one's.
      if (!uplink.closed) storage.saveCommand(commandId, command);
    },
    heard(update, entryId) {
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
  const retention = new Retention(core, timing.sessionGraceMs);
  const uplink = new Uplink(engine, timing.connectionGraceMs, start);
  const newChat: NewChat = new NewChat(core, async (peer, creation) => {
    const { sessionId } = await retention.create(() => engine.lifecycle.create(peer, creation));
    return conversation(sessionId);
  });
  let newChatSnapshot = BLANK_SNAPSHOT;
  const standIn = install(onDemand);
  const publisher = new Publisher();
  const { setState, ...state } = createStore<AcpState>(() => ({
    connection: connectionState(),
    sessions: new Map(),
    newSession: stateIn(BLANK_SNAPSHOT),
    ...BLANK_STATE,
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
      canRename: dialect.renames,
    };
  }

  function conversation(sessionId: string): Conversation {
    return sessionId ? engine.sessions.obtain(sessionId) : newChat;
  }

  function conversations(): Conversation[] {
    return [newChat, ...engine.sessions.all()];
  }

  function install<Made extends Plugin>(feature: Feature<Made>): Made {
    if (!plugins.has(feature)) {
      const plugin = feature(core);
      plugins.set(feature, plugin);
      for (const session of engine.sessions.all()) if (plugin.Part) session.part(plugin.Part);
      // A hook installs while it renders, which must start nothing on a server.
      if (engine.connection.status !== "closed") changed();
    }
    return plugins.get(feature) as Made;
  }

  function find<Value>(pick: (plugin: Plugin) => Value | undefined): Value | undefined {
    return [...plugins.values()].map(pick).findLast((value) => value !== undefined);
  }

  function actionsOf(sessionId: string | null | undefined): SessionActions {
    const session = (): Conversation => conversation(sessionId ?? "");
    const actions: Record<string, unknown> = { ...sessionActions(session) };
    for (const name of ACTION_NAMES) {
      actions[name] = (...args: unknown[]) => {
        const action = find<unknown>((plugin) => plugin.actions?.[name]) as AnyAction;
        return action(session(), ...args);
      };
    }
    return actions as unknown as SessionActions;
  }

  /**
   * If one command needs a feature that is not loaded, all wait for it, so that they keep their order.
   * A command whose kind is still unknown then stays saved, for a later page.
   */
  function takeOver(saved: SavedCommand[]): void {
    const reviverOf = ({ kind = "prompt" }: SavedCommand): Reviver | undefined =>
      REVIVERS[kind] ?? find((plugin) => plugin.revivers?.[kind]);
    function revive(loadFailure?: TantraAcpError): void {
      for (const id of new Set(saved.map(({ sessionId }) => sessionId))) {
        const own = saved.filter(({ sessionId }) => sessionId === id);
        if (loadFailure && !own.every(reviverOf)) conversation(id).showFailure(loadFailure);
        restore(
          conversation(id),
          own.filter(reviverOf).map((record) => [record, reviverOf(record)!]),
        );
      }
    }
    if (saved.every(reviverOf)) revive();
    else standIn.loadFirst(revive);
  }

  function start(): () => void {
    const left = storage.takeClientId();
    clientId ||= left || newCommandId();
    const unwatch = watchPage({
      wake() {
        engine.connection.retryNow();
        for (const plugin of plugins.values()) plugin.woken?.();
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
    const busy = conversations().filter(({ unanswered }) => unanswered.length > 0);
    if (!uplink.closed && !standIn.delaysSessions) retention.update();
    for (const { id: sessionId, unanswered } of uplink.closed ? busy : []) {
      const error = new TantraAcpError("closed", "The store is closed", { sessionId });
      for (const command of unanswered) command.abandoned?.(error);
    }
    const pluginIsBusy = [...plugins.values()].some((plugin) => plugin.busy || plugin.mustFinish);
    uplink.update(retainers > 0 || busy.length > 0 || pluginIsBusy);
    newChat.follow();
    for (const plugin of plugins.values()) plugin.update?.();
    schedulePublish();
  }

  function schedulePublish(): void {
    if (publishDue) return;
    publishDue = true;
    scheduler(publish);
  }

  function publish(): void {
    for (const session of conversations()) session.advance();
    update();
    const textAlone = onlyText;
    publishDue = false;
    onlyText = true;
    publisher.publish(retention.sessions, textAlone, (sessions) => {
      const old = state.getState();
      const next = { ...old, sessions: sessions ?? old.sessions };
      if (!textAlone) {
        newChatSnapshot = takeSnapshot(newChat, newChatSnapshot, false);
        next.newSession = stateIn(newChatSnapshot);
        next.connection = keep(old.connection, connectionState());
        for (const plugin of plugins.values()) Object.assign(next, plugin.state?.(old));
      }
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
    install,
    restore: takeOver,
    mustFinish: () => [...plugins.values()].some((plugin) => plugin.mustFinish),
  });
  return {
    ...state,
    retain,
    session: actionsOf,
    retry: () => engine.connection.retryNow(),
    close() {
      if (clientId) storage.leaveClientId(clientId);
      uplink.close();
      changed();
    },
  };
}
