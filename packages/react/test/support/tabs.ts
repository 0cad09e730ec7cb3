import { createAcpStore } from "tantra-acp/react";
import { createTestServer } from "tantra-acp/server";
import { expect, onTestFinished } from "vitest";

const QUICK = { reconnectBaseMs: 1, reconnectCapMs: 4, reconnectStableMs: 0 };

export async function startServer(options = {}) {
  const acp = await createTestServer(options);
  onTestFinished(() => acp.close());
  return acp;
}

/** A tab's `sessionStorage`. Given another's items, it is a duplicated tab's. */
export function tabStorage(copied = new Map()) {
  const items = new Map(copied);
  return {
    items,
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => void items.set(key, value),
    removeItem: (key) => void items.delete(key),
  };
}

/** A store as one page has it, with every state that it published and every error. */
export function openTab(acp, { storage = tabStorage(), timing = {}, ...options } = {}) {
  const errors = [];
  const states = [];
  const store = createAcpStore({
    url: "ws://test/acp",
    webSocketFactory: acp.webSocketFactory,
    timing: { ...QUICK, ...timing },
    storage,
    onError: (error) => errors.push(error),
    ...options,
  });
  store.subscribe((state) => states.push(state));
  onTestFinished(() => store.close());

  function watch(id) {
    const now = () => store.getState().sessions.get(id);
    return {
      id,
      now,
      ...store.session(id),
      release: store.retain(id),
      history: () => states.flatMap(({ sessions }) => sessions.get(id) ?? []),
      until: (expected) => expect.poll(now).toMatchObject(expected),
      untilSaid: (text) => expect.poll(() => said(now())).toContain(text),
    };
  }

  return {
    store,
    storage,
    errors,
    states,
    watch,
    untilConnection: (status) => expect.poll(() => store.getState().connection.status).toBe(status),
    /** Opens a session, a new one by default, and waits until it is live. */
    async open(id?) {
      const session = watch(id ?? (await store.list.create()));
      await session.until({ phase: "live" });
      return session;
    },
    reload() {
      store.close();
      return openTab(acp, { storage, timing, ...options });
    },
  };
}

export function said(session) {
  const replies = session?.entries.filter(({ kind }) => kind === "agent") ?? [];
  return replies.map(({ text }) => text).join("");
}

export function promptsIn(session) {
  return session.entries.flatMap((entry) => (entry.kind === "user" ? entry.content[0].text : []));
}

/** Keeps a tab's frames, and lets a test cut that one tab off or tamper with what it hears. */
export function tapSockets(acp) {
  const tap = {
    sent: [],
    sockets: [],
    /** Frames for which it returns true never reach the server. */
    swallow: (_message) => false,
    /** Frames for which it returns true never reach the client. */
    mute: (_message) => false,
    /** The server never hears that the client has closed a socket. */
    linger: false,
    count: (method) => tap.sent.filter((message) => message.method === method).length,
    hear(sessionId, update) {
      const frame = { jsonrpc: "2.0", method: "session/update", params: { sessionId, update } };
      tap.sockets.at(-1).onMessage({ data: JSON.stringify(frame) });
    },
    /** The client sees its socket close, and the server does not. */
    cut() {
      const socket = tap.sockets.at(-1);
      socket.cut = true;
      socket.onClose({ code: 1006 });
    },
    webSocketFactory: (url) => {
      const real = acp.webSocketFactory(url);
      const socket = {
        cut: false,
        onMessage: (_event) => {},
        onClose: (_event) => {},
        send(frame) {
          const message = JSON.parse(frame);
          tap.sent.push(message);
          if (!tap.swallow(message)) real.send(frame);
        },
        close(code, reason) {
          if (!socket.cut && !tap.linger) real.close(code, reason);
        },
        addEventListener(type, listener) {
          if (type === "message") socket.onMessage = listener;
          if (type === "close") socket.onClose = listener;
          real.addEventListener(type, (event) => {
            if (type !== "message" || !tap.mute(JSON.parse(event.data))) listener(event);
          });
        },
      };
      tap.sockets.push(socket);
      return socket;
    },
  };
  return tap;
}

export function openTappedTab(acp, options = {}) {
  const tap = tapSockets(acp);
  return { ...openTab(acp, { webSocketFactory: tap.webSocketFactory, ...options }), tap };
}

/** Ends the connection and keeps it down. Ten quick dials later it has failed. */
export async function goOffline(acp, tab) {
  await acp.refuseConnections();
  await acp.dropSockets();
  await tab.untilConnection("failed");
}

export async function goOnline(acp, tab) {
  await acp.acceptConnections();
  tab.store.retry();
  await tab.untilConnection("open");
}
