import { reset } from "tantra-acp/client";
import { describe, expect, test } from "vitest";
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

const lifecycle = (wire) =>
  wire.sent.map(({ method }) => method).filter((method) => /resume|close/.test(method));
const openIds = (client) => Object.keys(client.state.sessions);

/** A writer that has streamed "Hel", and a second client that has opened nothing yet. */
async function startStreaming() {
  const { acp, app: writer, id } = await startSession({ scenario: interruptible });
  await writer.client.prompt(id, text("go"));
  await advance(100);
  const app = await connectApp(acp);
  const finish = async () => {
    await acp.release("middle");
    await advance(100);
  };
  return { writer, app, client: app.client, id, finish };
}

describe("resuming", () => {
  test("a second resume, while live updates are in flight, repeats none", async () => {
    const { writer, app, client, id, finish } = await startStreaming();
    await client.resume(id);
    app.wire.hold();
    await finish();
    const again = client.resume(id, { mode: "write" });
    await settle();
    app.wire.release();
    await again;
    expect(app.cursors(id)).toEqual(writer.cursors(id));
  });

  test("an unknown session is refused, and is not left open", async () => {
    const { app, client } = await startStreaming();
    const sessionId = "00000000-0000-4000-8000-000000000000";
    await expect(client.resume(sessionId)).rejects.toMatchObject({ code: "not_found", sessionId });
    await settle();
    expect(openIds(client)).toEqual([]);
    expect(lifecycle(app.wire)).toEqual(["session/resume"]);
  });

  test("a failed second resume closes the session on both sides", async () => {
    const { app, client, id } = await startStreaming();
    await client.resume(id);
    await expect(client.resume(id, { mode: "admin" })).rejects.toMatchObject({
      code: "invalid_params",
    });
    await settle();
    expect(openIds(client)).toEqual([]);
    expect(lifecycle(app.wire)).toEqual(["session/resume", "session/resume", "session/close"]);
  });

  test("at the limit, a close makes room for the resume that is called right after it", async () => {
    const { client, id } = await startStreaming();
    for (let n = 0; n < 8; n++) await client.newSession();
    await expect(client.resume(id)).rejects.toThrow("Too many open sessions");
    await Promise.all([client.close(openIds(client)[0]), client.resume(id)]);
    expect(openIds(client)).toContain(id);
  });
});

describe("closing", () => {
  test("no update arrives after close(), not even one that was in flight", async () => {
    const { app, client, id, finish } = await startStreaming();
    await client.resume(id);
    app.wire.hold();
    await finish();
    const closed = client.close(id);
    expect(openIds(client)).toEqual([]);
    app.wire.release();
    expect(await closed).toEqual({});
    expect(app.lines(id)).toEqual(["user: go", "agent: Hel"]);
    expect(lifecycle(app.wire)).toEqual(["session/resume", "session/close"]);
  });

  test("offline, it resolves at once and the session is not resumed", async () => {
    const { app, client, id } = await startSession();
    app.wire.drop();
    expect(await client.close(id)).toEqual({});
    await advance(1_000);
    expect(app.wires.flatMap(lifecycle)).toEqual([]);
  });

  test("a reconnect's resume that is in flight is closed once it returns", async () => {
    const { app, client, id } = await startSession(
      {},
      { onWire: (wire, n) => n === 1 && wire.hold() },
    );
    await app.reconnect();
    app.wire.release(1);
    await settle();
    expect(await client.close(id)).toEqual({});
    expect(lifecycle(app.wire)).toEqual(["session/resume"]);
    app.wire.release();
    await settle();
    expect(lifecycle(app.wire)).toEqual(["session/resume", "session/close"]);
    expect(client.state.connection).toBe("open");
    expect(openIds(client)).toEqual([]);
  });

  test("during resumes it resolves at once, is sent after them, and they reject", async () => {
    const { app, client, id } = await startStreaming();
    app.wire.hold();
    const resumes = [client.resume(id), client.resume(id)].map(track);
    expect(await client.close(id)).toEqual({});
    await settle();
    expect(lifecycle(app.wire)).toEqual(["session/resume"]);
    app.wire.release();
    await settle();
    expect(resumes).toMatchObject([{ status: "closed" }, { status: "closed" }]);
    expect(lifecycle(app.wire)).toEqual(["session/resume", "session/close"]);
    expect(app.updates).toEqual([]);
  });

  test("a newer resume keeps the session open, and gets all of it though the old stream runs on", async () => {
    const { writer, app, client, id, finish } = await startStreaming();
    app.wire.hold();
    const superseded = track(client.resume(id));
    await client.close(id);
    const newer = track(client.resume(id));
    await settle();
    const untilSnapshotEnds = app.wire.received.length - 1;
    await finish();
    app.wire.release(untilSnapshotEnds);
    await settle();
    app.wire.release();
    await settle();
    expect([superseded.status, newer.status]).toEqual(["closed", "resolved"]);
    expect(lifecycle(app.wire)).toEqual(["session/resume", "session/resume"]);
    expect(app.cursors(id)).toEqual(writer.cursors(id));
  });

  test("close and resume at once replay everything, though live updates are in flight", async () => {
    const { app, client, id, finish } = await startStreaming();
    await client.resume(id);
    app.wire.hold();
    await finish();
    app.transcript = reset(app.transcript, id);
    const reopened = Promise.all([client.close(id), client.resume(id)]);
    app.wire.release();
    await reopened;
    expect(app.lines(id)).toEqual(["user: go", "agent: Hello"]);
  });

  test("a session that is closed and resumed in mid-reply doubles no text", async () => {
    const { writer, app, client, id } = await startStreaming();
    await client.resume(id);
    for (const each of [app, writer]) {
      await each.client.close(id);
      await each.client.resume(id);
      expect(each.lines(id)).toEqual(["user: go", "agent: Hel"]);
    }
  });
});

describe("children", () => {
  async function openTeam(options) {
    const started = await startSession({}, options);
    const team = await runTeam(started.app, started.id);
    expect(openIds(started.client)).toEqual([started.id]);
    await started.client.resume(team.child);
    await started.client.resume(team.grandchild);
    return { ...started, ...team };
  }

  test("a child closes alone, and a root closes with its descendants", async () => {
    const { app, client, id, child, grandchild } = await openTeam();
    expect(app.lines(child)).not.toEqual([]);
    await client.close(child);
    expect(openIds(client)).toEqual([id, grandchild]);
    await client.close(id);
    expect(openIds(client)).toEqual([]);
    expect(app.wire.calls("session/close").map(({ params }) => params.sessionId)).toEqual([
      child,
      id,
    ]);
  });

  test("they stay open, on both sides, when their root is resumed again", async () => {
    const { app, client, id, child, grandchild } = await openTeam();
    const before = app.cursors(child);
    await client.resume(id, { mode: "write" });
    expect(openIds(client)).toEqual([id, child, grandchild]);
    expect(app.cursors(child)).toEqual(before);
    await client.close(child);
    expect(app.wire.received.filter(({ error }) => error)).toEqual([]);
  });

  test("a deletion elsewhere drops the tree, and is reported before its notice is handled", async () => {
    let atNotice;
    const onUpdate = (_, update) => {
      if (update.code === "session_deleted") atNotice = [openIds(client), [...app.errors]];
    };
    const { acp, app, client, id } = await openTeam({ onUpdate });
    await acp.deleteSession(id);
    await advance(1_000);
    expect(atNotice).toMatchObject([[], [{ code: "not_found", sessionId: id }]]);
    expect(app.wire.calls("session/close")).toEqual([]);
  });

  test("a deletion elsewhere rejects held prompts", async () => {
    const { acp, app, client, id } = await startSession();
    await app.reconnect();
    const held = track(client.prompt(id, text("hi")));
    await acp.deleteSession(id);
    await advance(1_000);
    expect(held.status).toBe("closed");
  });

  test("this client's own delete drops the tree, and reports nothing", async () => {
    const { app, client, id } = await openTeam();
    await client.delete(id);
    await advance(1_000);
    expect(openIds(client)).toEqual([]);
    expect(app.errors).toEqual([]);
    expect((await client.listSessions()).sessions).toEqual([]);
  });
});
