import { expect, test } from "vitest";
import { advance, connectApp, settle, startSession, text, track } from "./harness.js";

const sent = (wire) => wire.calls("session/prompt").map(({ params }) => params);
const words = (wire) => sent(wire).map(({ prompt }) => prompt[0].text);
const turns = (app, id) => app.lines(id).filter((line) => line.startsWith("user"));

/** The server accepts "one", and its response dies with the socket. */
async function loseResponse({ app, client, id }, blocks = text("one")) {
  app.wire.hold();
  const prompt = client.prompt(id, blocks);
  await settle();
  await app.reconnect();
  return Object.assign(track(prompt), { commandId: prompt.commandId });
}

test("a session sends one prompt at a time, in order, and does not hold up another", async () => {
  const { app, client, id } = await startSession();
  const { sessionId: other } = await client.newSession();
  app.wire.hold();
  const prompts = [
    client.prompt(id, text("one")),
    client.prompt(id, text("two")),
    client.prompt(other, text("apart")),
  ];
  await settle();
  expect(words(app.wire)).toEqual(["one", "apart"]);
  app.wire.release();
  await Promise.all(prompts);
  expect(words(app.wire)).toEqual(["one", "apart", "two"]);
});

test.each([
  ["claimWriter", (client, id) => client.claimWriter(id)],
  ["tryClaimWriter", (client, id) => client.tryClaimWriter(id)],
  ["a resume to write", (client, id) => client.resume(id, { mode: "write" })],
])("a prompt whose response was lost is held until %s, and runs once", async (_, reclaim) => {
  const started = await startSession();
  const { app, client, id } = started;
  const blocks = text("one");
  const first = await loseResponse(started, blocks);
  blocks[0].text = "edited";
  const second = track(client.prompt(id, text("two")));
  await advance(60_000);
  expect(client.state.sessions[id]).toMatchObject({ writer: false, paused: true });
  expect(sent(app.wire)).toEqual([]);

  await reclaim(client, id);
  await advance(100);
  expect(sent(app.wire)[0]).toEqual(sent(app.wires[0])[0]);
  expect([first.value, second.status]).toEqual([{ messageId: first.commandId }, "resolved"]);
  expect(turns(app, id)).toEqual(["user: one", "user: two"]);
  expect(client.state.sessions[id]).toMatchObject({ writer: true, paused: false });
});

test("a claimed update alone releases held prompts", async () => {
  const started = await startSession();
  await loseResponse(started);
  started.app.wire.injectUpdate(started.id, {
    sessionUpdate: "_tantra_writer",
    writer: true,
    reason: "claimed",
  });
  expect(words(started.app.wire)).toEqual(["one"]);
});

test("onResumed can reclaim the writer", async () => {
  let onResumed;
  const started = await startSession({}, { onResumed: (id) => onResumed?.(id) });
  onResumed = (id) => started.client.tryClaimWriter(id);
  const prompt = await loseResponse(started);
  await settle();
  expect(prompt.status).toBe("resolved");
});

test("a retry that finds the writer taken is held again", async () => {
  const started = await startSession();
  const { acp, app, client, id } = started;
  const prompt = await loseResponse(started);
  app.wire.hold();
  track(client.claimWriter(id));
  await settle();
  await acp.stealWriter(id);
  await settle();
  app.wire.release();
  await advance(5_000);
  expect(words(app.wire)).toEqual(["one"]);
  expect(prompt.status).toBe("pending");
  expect(client.state.sessions[id]).toMatchObject({ writer: false, paused: true });

  await client.claimWriter(id);
  await advance(100);
  expect(prompt.status).toBe("resolved");
  expect(turns(app, id)).toEqual(["user: one"]);
});

test("a reader's prompt waits out a reconnect, is refused, and does not block the next", async () => {
  const { acp, id } = await startSession();
  const reader = await connectApp(acp);
  await reader.client.resume(id);
  reader.wire.drop();
  const prompts = ["one", "two"].map((words) => track(reader.client.prompt(id, text(words))));
  expect(reader.client.state.sessions[id].paused).toBe(false);
  await advance(1_000);
  expect(prompts).toMatchObject([{ status: "writer_required" }, { status: "writer_required" }]);
});

test("a prompt made during a resume waits for it", async () => {
  const { acp, id } = await startSession();
  const { client } = await connectApp(acp);
  const calls = [client.resume(id, { mode: "write" }), client.prompt(id, text("hi"))].map(track);
  await settle();
  expect(calls).toMatchObject([{ status: "resolved" }, { status: "resolved" }]);
});

test.each([
  ["close", ({ client, id }) => client.close(id)],
  ["delete", ({ client, id }) => client.delete(id)],
  ["disconnect", ({ client }) => client.disconnect()],
  [
    "failure",
    async ({ acp, app }) => {
      await acp.refuseConnections();
      app.wire.drop();
      await advance(600_000);
    },
  ],
])("%s rejects a sent prompt as uncertain, and an unsent one as closed", async (_, end) => {
  const started = await startSession();
  const first = await loseResponse(started);
  const second = track(started.client.prompt(started.id, text("two")));
  await end(started);
  await settle();
  expect(first.error).toMatchObject({
    code: "uncertain",
    sessionId: started.id,
    commandId: first.commandId,
  });
  expect(second.status).toBe("closed");
});

test("while paused, a prompt that is too large is refused at once", async () => {
  const { app, client, id } = await startSession();
  app.wire.drop();
  await expect(client.prompt(id, text("x".repeat(2 ** 20)))).rejects.toMatchObject({
    code: "too_large",
  });
});

test("a held prompt can be withdrawn offline, unless it was ever sent", async () => {
  const started = await startSession();
  const { app, client, id } = started;
  const first = await loseResponse(started);
  app.wire.drop();
  const second = client.prompt(id, text("two"));
  expect(await client.withdrawPrompt(id, second.commandId)).toBe(true);
  await expect(second).rejects.toMatchObject({ code: "closed" });
  await expect(client.withdrawPrompt(id, first.commandId)).rejects.toMatchObject({
    code: "closed",
  });
  expect(first.status).toBe("pending");
});

test("a retry's refusal that is overtaken by a claim does not hold it again", async () => {
  const { acp, id } = await startSession();
  const app = await connectApp(acp);
  await app.client.resume(id);
  app.wire.hold();
  const prompt = track(app.client.prompt(id, text("one")));
  app.wire.drop();
  app.client.retryNow();
  const { wire } = app;
  let refusal;
  wire.rewrite = (frame) => {
    if (!frame.error) return frame;
    refusal = frame;
    return { jsonrpc: "2.0", method: "_delayed" };
  };
  await settle();
  await app.client.claimWriter(id);
  await settle();
  expect(refusal.error.data.tantra.code).toBe("writer_required");
  wire.inject(refusal);
  await settle();
  expect(prompt.status).toBe("resolved");
});
