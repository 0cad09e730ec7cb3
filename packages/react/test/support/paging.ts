import { setImmediate } from "node:timers/promises";
import { createAcpStore } from "tantra-acp/react";
import { AcpServer, MemoryStore, Runtime } from "tantra-acp/server";
import { onTestFinished } from "vitest";
import { MemorySocket } from "../../../../dev-server/src/transports/memory.js";
import { entryInfoReader } from "../../src/hooks/entry.js";
import { internalsOf } from "../../src/store/store.js";

/** A server with small pages. Other options are the server's. */
export async function pagedServer(agent, options = {}) {
  const logger = { warn() {}, error() {} };
  const runtime = new Runtime({
    store: new MemoryStore(),
    agents: { agent },
    logger,
    pacing: { wordMs: 0 },
  });
  await runtime.start();
  onTestFinished(() => runtime.close());
  const hooks = { scope: () => ({}), policy: () => true };
  const server = new AcpServer(runtime, {
    agent: "agent",
    name: "test",
    pageEntries: 3,
    ...hooks,
    ...options,
  });
  const { id } = await runtime.create({ agent: "agent" });

  /** With no `history`, it is a tab that lacks the feature, and is sent every chunk. */
  function openTab(history?) {
    let socket;
    let held;
    const errors = [];
    const store = createAcpStore({
      url: "ws://test/acp",
      history,
      storage: false,
      scheduler: queueMicrotask,
      timing: { reconnectBaseMs: 1, reconnectCapMs: 1, reconnectStableMs: 0 },
      onError: (error) => errors.push(error),
      webSocketFactory() {
        const opened = new MemorySocket((link) => server.connect(link, { principal: "ada" }));
        const send = opened.send.bind(opened);
        opened.send = (frame) => {
          if (held && frame.includes("load_earlier")) held.push(() => send(frame));
          else send(history ? frame : frame.replace('"history"', '"none"'));
        };
        return (socket = opened);
      },
    });
    onTestFinished(() => store.close());

    function watch(sessionId) {
      const now = () => store.getState().sessions.get(sessionId);
      const actions = store.session(sessionId);
      store.retain(sessionId);
      return {
        ...actions,
        now,
        live: () => until(() => now()?.phase === "live"),
        async loadAll() {
          while (now().hasEarlier) await actions.loadEarlier();
        },
        /** All that a page shows of it. */
        shown() {
          const { entries, entryKeys, compactions, usage, plan, commands, roster } = now();
          const snapshot = internalsOf(store).publisher.snapshotOf(sessionId);
          const infos = entryKeys.map((key) => entryInfoReader(store)(snapshot, key));
          const shown = { entries, infos, compactions, usage, plan, commands, roster };
          return JSON.parse(JSON.stringify(shown));
        },
      };
    }

    return {
      ...watch(id),
      watch,
      errors,
      close: () => store.close(),
      drop: () => socket?.close(1006),
      /** Requests for pages wait, so that live updates overtake them. */
      holdPages: () => void (held ??= []),
      releasePages() {
        for (const release of held ?? []) release();
        held = undefined;
      },
    };
  }

  const rested = async () => {
    await until(async () =>
      (await runtime.readTree(id)).headers.every(({ status }) => status === "idle"),
    );
    await setImmediate();
  };
  return { runtime, id, openTab, rested };
}

export async function until(holds) {
  const deadline = Date.now() + 15_000;
  do {
    if (Date.now() > deadline) throw new Error(`Never held: ${holds}`);
    await setImmediate();
  } while (!(await holds()));
}
