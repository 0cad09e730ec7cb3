import { expect, test } from "vitest";
import {
  advance,
  connectApp,
  gate,
  interruptible,
  settle,
  startServer,
  startSession,
  text,
  track,
} from "./harness.js";

const isChunk = (update) => update.sessionUpdate === "agent_message_chunk";

/** An `onUpdate` that is stuck on the first chunk until it is let go. */
function stuckOnChunk() {
  const { opened, open } = gate();
  return { open, onUpdate: (_, update) => (isChunk(update) ? opened : undefined) };
}

test("a running handler holds back the cursor, later updates and responses", async () => {
  const { open, onUpdate } = stuckOnChunk();
  const { acp, app, client, id } = await startSession({ scenario: interruptible }, { onUpdate });
  await client.prompt(id, text("go"));
  await acp.release("middle");
  await advance(100);
  const later = track(client.listSessions());
  await settle();
  expect(app.lines(id)).toEqual(["user: go"]);
  expect(client.state.sessions[id].cursor).toBe(app.cursors(id).at(-1));
  expect(later.status).toBe("pending");

  open();
  await settle();
  expect(app.lines(id)).toEqual(["user: go", "agent: Hello"]);
  expect(later.status).toBe("resolved");
  expect(app.states.at(-1).sessions[id].cursor).toBe(app.cursors(id).at(-1));
});

test("a resume resolves after its replay is handled, and onResumed comes before the snapshot", async () => {
  const acp = await startServer({ models: ["a"] });
  const id = await acp.seed({ prompts: ["hello"] });
  const events = [];
  const app = await connectApp(acp, {
    onUpdate: async (_, update) =>
      events.push(update._meta?.tantra?.cursor ? "replayed" : "snapshot"),
    onResumed: (sessionId, result) => events.push([sessionId, result]),
  });
  const result = await app.client.resume(id);
  expect(app.lines(id).at(-1)).toMatch(/^agent: /);
  await settle();
  expect(result.configOptions).toMatchObject([{ currentValue: "a" }]);
  const resumedAt = events.findIndex(Array.isArray);
  expect(events[resumedAt]).toEqual([id, result]);
  expect(events.lastIndexOf("replayed")).toBeLessThan(resumedAt);
  expect(events[resumedAt + 1]).toBe("snapshot");
});

test.each([
  [
    "throws",
    (error) => {
      throw error;
    },
  ],
  ["rejects", (error) => Promise.reject(error)],
])(
  "a handler that %s fails the client, and connect() goes on from that update",
  async (_, fail) => {
    const cause = new Error("render bug");
    let broken = true;
    const onUpdate = (_, update) => (broken && isChunk(update) ? fail(cause) : undefined);
    const { acp, app, client, id } = await startSession({ scenario: interruptible }, { onUpdate });
    track(client.prompt(id, text("go")));
    await advance(600_000);
    expect(app.errors).toMatchObject([{ code: "handler_failed", sessionId: id, cause }]);
    expect(client.state).toMatchObject({ connection: "failed", error: app.errors[0] });
    expect(app.wires).toMatchObject([{ closedWith: 1000 }]);

    broken = false;
    await client.connect();
    expect(app.lines(id)).toEqual(["user: go", "agent: Hel"]);
    await acp.release("middle");
    await advance(100);
    expect(app.lines(id)).toEqual(["user: go", "agent: Hello"]);
  },
);

test("a handler that outlives its socket is waited for, and its update comes once", async () => {
  const { open, onUpdate } = stuckOnChunk();
  const { app, client, id } = await startSession({ scenario: interruptible }, { onUpdate });
  track(client.prompt(id, text("go")));
  await advance(100);
  await app.reconnect();
  await advance(120_000);
  expect(app.wire.calls("session/resume")).toEqual([]);

  open();
  await settle();
  expect(app.lines(id)).toEqual(["user: go", "agent: Hel"]);
  expect(client.state.connection).toBe("open");
  expect(app.wires).toHaveLength(2);
});

test("a slow handler is not taken for a dead socket", async () => {
  const { onUpdate } = stuckOnChunk();
  const { app, client, id } = await startSession({ scenario: interruptible }, { onUpdate });
  track(client.prompt(id, text("go")));
  await advance(600_000);
  expect(client.state.connection).toBe("open");
  expect(app.wires).toHaveLength(1);
});

test("an update at or before the cursor is dropped, and cursors compare as numbers", async () => {
  const { app, id } = await startSession();
  for (const cursor of ["9.0", "9.0", "8.5", "9.2", "9.10", "9.3", "10.0"]) {
    app.wire.injectUpdate(id, { sessionUpdate: "usage_update", _meta: { tantra: { cursor } } });
  }
  expect(app.cursors(id)).toEqual(["9.0", "9.2", "9.10", "10.0"]);
});

test("a burst of cursors is one change of state", async () => {
  const { app, id } = await startSession();
  app.states.length = 0;
  for (let seq = 1; seq <= 100; seq++) {
    app.wire.injectUpdate(id, {
      sessionUpdate: "usage_update",
      _meta: { tantra: { cursor: `${seq}.0` } },
    });
  }
  await settle();
  expect(app.states).toMatchObject([{ sessions: { [id]: { cursor: "100.0" } } }]);
});

test("each malformed frame is reported and skipped, and unknown ones are not errors", async () => {
  const { app, client, id } = await startSession();
  const update = (params) => ({ jsonrpc: "2.0", method: "session/update", params });
  const cursored = (cursor) =>
    update({ sessionId: id, update: { sessionUpdate: "x", _meta: { tantra: { cursor } } } });
  const malformed = [
    "{",
    "null",
    '"text"',
    "{}",
    new Uint8Array(1),
    update(null),
    update({ sessionId: id }),
    update({ sessionId: id, update: {} }),
    cursored("01.0"),
    cursored(1.5),
  ];
  app.updates.length = 0;
  for (const frame of malformed) app.wire.inject(frame);
  app.wire.inject({ jsonrpc: "2.0", method: "_auth/status_update" });
  app.wire.inject({ jsonrpc: "2.0", id: 999, result: {} });
  app.wire.injectUpdate(id, { sessionUpdate: "from_a_later_release" });

  expect(app.errors.map(({ code }) => code)).toEqual(malformed.map(() => "internal"));
  expect(app.updates).toEqual([[id, { sessionUpdate: "from_a_later_release" }]]);
  await expect(client.prompt(id, text("hi"))).resolves.toBeDefined();
});

test.each(["onState", "onResumed"])(
  "a throwing %s is reported, and harms nothing",
  async (name) => {
    const { app, client, id } = await startSession(
      {},
      {
        [name]: () => {
          throw new Error("bug");
        },
      },
    );
    await client.prompt(id, text("hi"));
    expect(app.errors[0]).toMatchObject({
      code: "handler_failed",
      message: `${name} threw: Error: bug`,
    });
    expect(client.state.connection).toBe("open");
  },
);

test("a handler that fails after disconnect() is reported, and the client stays closed", async () => {
  const { opened, open } = gate();
  const onUpdate = (_, update) => (isChunk(update) ? opened : undefined);
  const { app, client, id } = await startSession({ scenario: interruptible }, { onUpdate });
  track(client.prompt(id, text("go")));
  await advance(100);
  client.disconnect();
  open(Promise.reject(new Error("bug")));
  await settle();
  expect(app.errors).toMatchObject([{ code: "handler_failed" }]);
  expect(client.state.connection).toBe("closed");
});
