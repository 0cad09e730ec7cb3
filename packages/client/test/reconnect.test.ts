import { reset } from "tantra-acp/client";
import { expect, test, vi } from "vitest";
import {
  advance,
  connectApp,
  interruptible,
  runTeam,
  settle,
  startSession,
  text,
  track,
} from "./harness.js";

const resumes = (wire) => wire.calls("session/resume").map(({ params }) => params);
const beyondTheEnd = { sessionUpdate: "usage_update", _meta: { tantra: { cursor: "9999.0" } } };

test("a drop in the middle of a word loses and doubles nothing", async () => {
  const { acp, app, client, id } = await startSession({ scenario: interruptible });
  await client.prompt(id, text("go"));
  await advance(100);
  const { cursor } = client.state.sessions[id];
  await acp.dropSockets();
  await acp.release("middle");
  await advance(1_000);

  expect(resumes(app.wire)).toEqual([
    {
      sessionId: id,
      cwd: "/",
      replayFrom: { type: "_tantra_after", cursor },
      _meta: { tantra: { mode: "read" } },
    },
  ]);
  const chunks = app.updates.filter(([, update]) => update.sessionUpdate === "agent_message_chunk");
  expect(chunks.map(([, update]) => update.content.text).join("")).toBe("Hello");
  expect(app.lines(id)).toEqual(["user: go", "agent: Hello"]);
  expect(app.errors).toEqual([]);
});

test("a resume during the second turn shows the first answer once", async () => {
  const { acp, client, id } = await startSession();
  await client.prompt(id, text("echo"));
  await advance(100);
  await acp.use(interruptible);
  await client.prompt(id, text("go"));
  await acp.reached("middle");
  const late = await connectApp(acp);
  await late.client.resume(id);
  await late.reconnect();
  await acp.release("middle");
  await advance(100);
  expect(late.lines(id)).toEqual([
    "user: echo",
    expect.stringMatching(/^agent: /),
    "user: go",
    "agent: Hello",
  ]);
});

test("wherever a replay is cut, the reconnect finishes it", async () => {
  const { acp, app, client, id } = await startSession();
  await client.prompt(id, text("stream 5"));
  await advance(100);
  for (let delivered = 0; delivered <= app.cursors(id).length; delivered++) {
    const late = await connectApp(acp);
    late.wire.hold();
    const resumed = track(late.client.resume(id));
    await settle();
    late.wire.release(delivered);
    await late.reconnect();
    expect(resumed.status).toBe("closed");
    expect(late.cursors(id)).toEqual(app.cursors(id));
  }
});

test("sessions resume in the order they were opened, and from the start if they have no cursor", async () => {
  const { app, client, id } = await startSession();
  const { child } = await runTeam(app, id);
  await client.resume(child);
  const { sessionId: blank } = await client.newSession();
  client.disconnect();
  await client.connect();
  expect(
    resumes(app.wire).map(({ sessionId, replayFrom }) => [sessionId, replayFrom.type]),
  ).toEqual([
    [id, "_tantra_after"],
    [child, "_tantra_after"],
    [blank, "start"],
  ]);
});

test("a session that was deleted meanwhile is dropped and reported, and the others resume", async () => {
  const { acp, app, client, id } = await startSession();
  const { sessionId: kept } = await client.newSession();
  app.wire.drop();
  const held = track(client.prompt(id, text("hi")));
  await acp.deleteSession(id);
  await advance(1_000);
  expect(app.errors).toMatchObject([{ code: "not_found", sessionId: id }]);
  expect(held.status).toBe("closed");
  expect(client.state.connection).toBe("open");
  expect(Object.keys(client.state.sessions)).toEqual([kept]);
});

test("any other failure to resume fails the dial, and keeps the session", async () => {
  const onWire = (wire, n) =>
    n === 1 && wire.refuse("session/resume", { code: -32603, message: "No" });
  const { app, client, id } = await startSession({}, { onWire });
  await app.reconnect();
  expect(app.wire.closedWith).toBe(1000);
  expect(client.state).toMatchObject({
    connection: "connecting",
    attempt: 2,
    error: { code: "internal" },
  });
  await advance(2_000);
  expect(client.state).toMatchObject({ connection: "open", sessions: { [id]: {} } });
});

test("a rejected cursor fails every dial, unless onReset is given", async () => {
  const { app, client, id } = await startSession();
  app.wire.injectUpdate(id, beyondTheEnd);
  app.wire.drop();
  await advance(600_000);
  expect(client.state).toMatchObject({
    connection: "failed",
    error: { cause: { code: "invalid_params" } },
  });
});

test("with onReset, that one session replays from its start", async () => {
  const onReset = vi.fn((id) => (app.transcript = reset(app.transcript, id)));
  const { app, client, id } = await startSession({ scenario: interruptible }, { onReset });
  await client.newSession();
  await client.prompt(id, text("go"));
  await advance(100);
  app.wire.injectUpdate(id, beyondTheEnd);
  await app.reconnect();
  expect(onReset.mock.calls).toEqual([[id]]);
  expect(app.lines(id)).toEqual(["user: go", "agent: Hel"]);
  expect(client.state.connection).toBe("open");
  expect(app.errors).toEqual([]);
});

test("if onReset throws, nothing is replayed", async () => {
  const onReset = () => {
    throw new Error("bug");
  };
  const { app, client, id } = await startSession({}, { onReset });
  app.wire.injectUpdate(id, beyondTheEnd);
  await app.reconnect();
  expect(resumes(app.wire)).toHaveLength(1);
  expect(client.state).toMatchObject({ connection: "failed", error: { code: "handler_failed" } });
});

test("every call in flight settles when the socket dies", async () => {
  const { app, client, id } = await startSession({ models: ["a"] });
  const { sessionId: other } = await client.newSession();
  app.wire.hold();
  const calls = [
    client.listSessions(),
    client.setModel(id, "a"),
    client.claimWriter(id),
    client.resume(id),
    client.newSession(),
  ].map(track);
  const closed = track(client.close(other));
  const prompt = track(client.prompt(id, text("hi")));
  await app.reconnect();
  expect(calls.map(({ status }) => status)).toEqual(Array(5).fill("closed"));
  expect([closed.status, prompt.status]).toEqual(["resolved", "pending"]);
  expect(Object.keys(client.state.sessions)).toEqual([id]);
});

test("frames from a socket that was given up have no effect", async () => {
  const { app, client, id } = await startSession();
  await app.reconnect();
  app.wires[0].injectUpdate(id, beyondTheEnd);
  app.wires[0].drop();
  expect(client.state).toMatchObject({ connection: "open", sessions: { [id]: { cursor: null } } });
});

test("after a reset to an empty session, live updates flow", async () => {
  const { app, client, id } = await startSession({ scenario: interruptible }, { onReset() {} });
  app.wire.injectUpdate(id, { ...beyondTheEnd, _meta: { tantra: { cursor: "2.0" } } });
  await client.resume(id, { mode: "write" });
  await client.prompt(id, text("go"));
  await advance(100);
  expect(resumes(app.wire).map(({ replayFrom }) => replayFrom.type)).toEqual([
    "_tantra_after",
    "start",
  ]);
  expect(app.lines(id)).toEqual(["user: go", "agent: Hel"]);
});
