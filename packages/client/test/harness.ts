import { apply, empty, TantraAcpClient } from "tantra-acp/client";
import { createTestServer, scenario } from "tantra-acp/server";
import { onTestFinished, vi } from "vitest";
import { Wire } from "./wire.js";

export const text = (text) => [{ type: "text", text }];

/** Says "Hel", waits at the gate "middle", and says "lo". */
export const interruptible = scenario(async (t) => {
  await t.say("Hel");
  await t.gate("middle");
  await t.say("lo");
});

/** Moves the fake clock, and lets the client and the server do all that they can by then. */
export const advance = (ms) => vi.advanceTimersByTimeAsync(ms);
export const settle = () => advance(0);

/** Watches a promise, so that a test can say that it is still pending. */
export function track(promise) {
  const outcome = { status: "pending" };
  promise.then(
    (value) => Object.assign(outcome, { status: "resolved", value }),
    (error) => Object.assign(outcome, { status: error.code, error }),
  );
  return outcome;
}

export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { opened, open };
}

/** The server yields through a message, which a fake clock would not wait for. */
class InstantChannel {
  port1 = Object.assign(new EventTarget(), { start() {}, close() {} });
  port2 = {
    postMessage: () => queueMicrotask(() => this.port1.dispatchEvent(new Event("message"))),
  };
}

/** The real server, in memory, on a fake clock. */
export async function startServer(options) {
  vi.useFakeTimers();
  vi.stubGlobal("MessageChannel", InstantChannel);
  const acp = await createTestServer(options);
  onTestFinished(async () => {
    await acp.close();
    vi.useRealTimers();
    vi.restoreAllMocks();
    vi.unstubAllGlobals();
  });
  return acp;
}

/** A client, with a record of all that it sends and is told. */
export function createApp(acp, { onWire, onUpdate, ...options } = {}) {
  const app = {
    wires: [],
    updates: [],
    requests: [],
    states: [],
    errors: [],
    transcript: empty(),
    get wire() {
      return app.wires.at(-1);
    },
    /** Each entry of a session, as one line. */
    lines: (id) =>
      (app.transcript.sessions[id]?.entries ?? []).map(
        (entry) =>
          `${entry.kind}: ${entry.text ?? entry.name ?? entry.stopReason ?? entry.content[0].text}`,
      ),
    cursors: (id) =>
      app.updates.flatMap(
        ([sessionId, update]) => (sessionId === id && update._meta?.tantra?.cursor) || [],
      ),
    /** Drops the socket, and skips the wait for the next. */
    async reconnect() {
      app.wire.drop();
      app.client.retryNow();
      await settle();
    },
  };
  const record = (sessionId, update) => {
    app.updates.push([sessionId, update]);
    app.transcript = apply(app.transcript, sessionId, update);
  };
  app.client = new TantraAcpClient({
    url: "ws://test/acp",
    webSocketFactory(url) {
      app.wires.push(new Wire(acp.webSocketFactory(url)));
      onWire?.(app.wire, app.wires.length - 1);
      return app.wire;
    },
    onUpdate(sessionId, update) {
      const pending = onUpdate?.(sessionId, update);
      return pending ? pending.then(() => record(sessionId, update)) : record(sessionId, update);
    },
    onRequest: (request) => app.requests.push(request),
    onState: (state) => app.states.push(state),
    onError: (error) => app.errors.push(error),
    ...options,
  });
  onTestFinished(() => app.client.disconnect());
  return app;
}

export async function connectApp(acp, options) {
  const app = createApp(acp, options);
  await app.client.connect();
  return app;
}

/** A server, and a client that writes a new session on it. */
export async function startSession(serverOptions, clientOptions) {
  const acp = await startServer(serverOptions);
  const app = await connectApp(acp, clientOptions);
  const { sessionId: id } = await app.client.newSession();
  await settle();
  return { acp, app, client: app.client, id };
}

/** Runs the demo's team, and returns the ids of a child and of that child's own child. */
export async function runTeam(app, id) {
  await app.client.prompt(id, text("team"));
  await advance(5_000);
  const [grandchild, { parentId: child }] = Object.entries(app.transcript.roster).find(
    ([, { parentId }]) => parentId !== id,
  );
  return { child, grandchild };
}
