import { createStore } from "zustand/vanilla";
import { TantraAcpClient } from "tantra-acp/client";
import { newCommandId } from "#protocol";
import { sessionActions } from "./actions.js";
import { createAsks } from "./asks.js";
import { connectionOf, createUplink, differsBeyondCursors, DISCONNECTED } from "./connection.js";
import { slotOf, type Core } from "./core.js";
import { inboundHandlers } from "./inbound.js";
import { createList, UNLOADED } from "./list.js";
import { createOutbox } from "./outbox.js";
import { watchPage } from "./page.js";
import { createPublisher, nextFrame } from "./publisher.js";
import { createRetention } from "./retention.js";
import { ROWS } from "./rows.js";
import { keep, summarize } from "./snapshot.js";
import { reconcileStop } from "./stop.js";
import { createTabStorage, type Stored } from "./storage.js";
import type { AcpState, AcpStore, AcpStoreOptions, StoreTiming } from "./types.js";
import { reconcileWriter } from "./writer.js";

const TIMING: StoreTiming = {
  sessionGraceMs: 30_000,
  connectionGraceMs: 1000,
  settleMs: 2000,
  answerMs: 10_000,
};

const orphans = new WeakSet<AcpStore>();

/**
 * Ties a store to its owner until the result is called. An orphan does not stay connected for its
 * prompts: the next store takes them from the storage, and the user may discard them there.
 */
export function adopt(store: AcpStore): () => void {
  orphans.delete(store);
  return () => {
    orphans.add(store);
    // A release makes the store look again at what keeps it connected.
    store.retain()();
  };
}

/**
 * Makes a store, which does nothing until it is retained or given work.
 *
 * @example
 * const store = createAcpStore({ url: "ws://localhost:4780/acp" });
 * const id = await store.list.create();
 * const release = store.retain(id);
 * store.subscribe(({ sessions }) => console.log(sessions.get(id)?.entries));
 * store.session(id).send("hello");
 */
export function createAcpStore(options: AcpStoreOptions): AcpStore {
  const { url, cwd, webSocketFactory, timing, scheduler = nextFrame } = options;
  const { setState, ...state } = createStore<AcpState>(() => ({
    connection: connectionOf(DISCONNECTED),
    sessions: new Map(),
    list: UNLOADED,
  }));

  let client: TantraAcpClient | undefined;
  let clientId: string | undefined;

  let reconcileDue = false;
  let summariesDue = false;
  let publishDue = false;

  const core: Core = {
    get client() {
      return (client ??= makeClient());
    },
    state: DISCONNECTED,
    timing: { ...TIMING, ...timing },
    slots: new Map(),
    roots: new Map(),
    changed() {
      if (!reconcileDue) queueMicrotask(reconcile);
      reconcileDue = true;
    },
    // Later, so that a handler that throws or acts finds no part halfway through its work.
    report: (error) => queueMicrotask(() => options.onError?.(error)),
  };
  const storage = createTabStorage(options, core.report);
  const retention = createRetention(core);
  const outbox = createOutbox(core, storage, options.newCommandId);
  const asks = createAsks(core);
  const uplink = createUplink(core, start);
  const list = createList(core, uplink, retention);
  const publisher = createPublisher(core);

  const takeClientId = (): Stored => storage(() => ({ clientId: undefined }));
  const leaveClientId = (): void => void storage(() => ({ clientId }));

  function makeClient(): TantraAcpClient {
    const stored = takeClientId();
    clientId = stored.clientId ?? newCommandId();
    outbox.restore(stored.prompts);
    return new TantraAcpClient({
      ...inboundHandlers(core, asks, list, (entryId) => {
        publisher.touch(entryId);
        schedulePublish();
      }),
      url,
      cwd,
      webSocketFactory,
      timing,
      clientId,
      onState(next) {
        if (differsBeyondCursors(core.state, next)) core.changed();
        core.state = next;
      },
    });
  }

  function start(): () => void {
    if (client) takeClientId();
    const unwatch = watchPage({
      wake() {
        uplink.retry();
        list.invalidate();
      },
      leave: leaveClientId,
      resume: takeClientId,
    });
    return () => {
      unwatch();
      if (orphans.has(store)) leaveClientId();
      retention.dropAll();
    };
  }

  function reconcile(): void {
    if (!reconcileDue) return;
    reconcileDue = false;
    for (const slot of core.slots.values()) outbox.settle(slot);
    asks.reconcile();
    const prompting = outbox.waitingSessions();
    retention.reconcile([...prompting, ...asks.busySessions()]);
    let busy = prompting.length > 0;
    for (const slot of core.slots.values()) {
      if (!core.roots.has(slot.id)) reconcileWriter(core, slot, prompting.includes(slot.id));
      reconcileStop(slot);
      outbox.sendNext(slot);
      busy ||= slot.tasks.length > 0;
    }
    uplink.reconcile(busy && !orphans.has(store));
    list.reconcile();
    summariesDue = true;
    schedulePublish();
  }

  function schedulePublish(): void {
    if (publishDue) return;
    publishDue = true;
    scheduler(publish);
  }

  function publish(): void {
    reconcile();
    const whole = summariesDue;
    publishDue = summariesDue = false;
    publisher.publish(
      (sessions) => {
        const old = state.getState();
        const next = {
          sessions: sessions ?? old.sessions,
          connection: whole ? keep(old.connection, connectionOf(core.state)) : old.connection,
          list: whole ? keep(old.list, list.state()) : old.list,
        };
        setState(sessions ? next : keep(old, next), true);
      },
      whole ? (slot, old) => summarize(core, slot, outbox, asks, old) : undefined,
    );
  }

  function retain(sessionId?: string): () => void {
    const slot = sessionId ? slotOf(core, sessionId) : undefined;
    const releaseUplink = uplink.retain();
    if (slot && slot.retainers++ === 0) core.changed();
    let retained = true;
    return () => {
      if (!retained) return;
      retained = false;
      releaseUplink();
      if (slot && --slot.retainers === 0) core.changed();
    };
  }

  const store: AcpStore = {
    ...state,
    retain,
    session: (sessionId) => sessionActions(core, uplink, outbox, sessionId),
    list: list.actions,
    retry: () => uplink.retry(),
    close() {
      if (client) leaveClientId();
      uplink.close();
    },
  };
  return Object.assign(store, { [ROWS]: publisher.rows });
}
