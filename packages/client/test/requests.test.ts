import { askOf } from "tantra-acp/client";
import { expect, test } from "vitest";
import { advance, connectApp, settle, startSession, text } from "./harness.js";

const answers = (wire) => wire.sent.filter((frame) => !frame.method);
const toolOf = (app, id) => app.transcript.sessions[id].entries.find(({ kind }) => kind === "tool");

async function startAsking(options, prompt = "deploy") {
  const started = await startSession({}, options);
  await started.client.prompt(started.id, text(prompt));
  await advance(100);
  return started;
}

test("an approval can be answered later, once, while updates keep flowing", async () => {
  const requests = [];
  const onRequest = (request) => new Promise(() => requests.push(request));
  const { app, client, id } = await startAsking({ onRequest });
  await client.prompt(id, text("next"));
  await advance(100);
  expect(app.transcript.sessions[id].queue).toHaveLength(1);
  expect(requests).toMatchObject([{ method: "session/request_permission", sessionId: id }]);

  askOf(requests[0]).respond(true);
  askOf(requests[0]).respond(false);
  await advance(100);
  expect(answers(app.wire)).toHaveLength(1);
  expect(toolOf(app, id).status).toBe("completed");
});

test("the server accepts a choice and free text as askOf sends them", async () => {
  const { app, id } = await startAsking({}, "survey");
  const choice = askOf(app.requests[0]);
  choice.respond(choice.options[0]);
  await advance(100);
  const freeText = askOf(app.requests[1]);
  expect(() => freeText.respond("x".repeat(2 ** 20))).toThrow(
    expect.objectContaining({ code: "too_large" }),
  );
  freeText.respond("Ada");
  await advance(100);
  expect([choice.kind, freeText.kind]).toEqual(["choice", "free_text"]);
  expect(app.transcript.sessions[id].state).toEqual({ state: "idle", stopReason: "end_turn" });
});

test("a withdrawn request aborts its signal, and can no longer be answered", async () => {
  const { app, client, id } = await startAsking();
  await client.cancel(id);
  await advance(100);
  expect(app.requests[0].signal.aborted).toBe(true);
  askOf(app.requests[0]).respond(true);
  expect(answers(app.wire)).toMatchObject([{ error: { code: -32800 } }]);
});

test("a drop aborts the signal, and a late answer reaches neither socket", async () => {
  const { app, client, id } = await startAsking();
  await app.reconnect();
  await client.claimWriter(id);
  await advance(100);
  const [old, fresh] = app.requests;
  expect([old.signal.aborted, fresh.signal.aborted]).toEqual([true, false]);
  expect(askOf(fresh).askId).toBe(askOf(old).askId);
  askOf(old).respond(true);
  expect(app.wires.flatMap(answers)).toEqual([]);
});

test("after a reload and a claim, new asks arrive and answered ones stay shut", async () => {
  const { acp, app, client, id } = await startAsking();
  askOf(app.requests[0]).respond(true);
  await client.prompt(id, text("survey"));
  client.disconnect();
  const reloaded = await connectApp(acp);
  await reloaded.client.resume(id, { mode: "write" });
  await advance(100);
  expect(reloaded.requests.map((request) => askOf(request).kind)).toEqual(["choice"]);
});

test.each(["a-7", "7", 0])("the answer to request %j has that same id", async (requestId) => {
  const onWire = (wire) =>
    (wire.rewrite = (frame) =>
      frame.method && "id" in frame ? { ...frame, id: requestId } : frame);
  const { app } = await startAsking({ onWire });
  askOf(app.requests[0]).respond(true);
  expect(answers(app.wire).map(({ id }) => id)).toEqual([requestId]);
});

test.each([
  [
    "throws",
    () => {
      throw new Error("bug");
    },
  ],
  ["rejects", () => Promise.reject(new Error("bug"))],
])(
  "a handler that %s is reported and answers -32603, and the client stays open",
  async (_, onRequest) => {
    const { app, client, id } = await startAsking({ onRequest });
    expect(app.errors).toMatchObject([{ code: "handler_failed", sessionId: id }]);
    expect(answers(app.wire)).toMatchObject([{ error: { code: -32603 } }]);
    expect(client.state.connection).toBe("open");
  },
);

test("a handler that rejects with its signal's reason has not failed", async () => {
  const onRequest = ({ signal }) =>
    new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  const { app, client } = await startAsking({ onRequest });
  client.disconnect();
  await settle();
  expect(app.errors).toEqual([]);
});

test("with no handler the answer is -32601", async () => {
  const { app } = await startAsking({ onRequest: undefined });
  expect(answers(app.wire)).toMatchObject([{ error: { code: -32601 } }]);
});

test("an unknown method answers -32601, and an ask without a session -32602", async () => {
  const { app, id } = await startSession();
  app.wire.inject({
    jsonrpc: "2.0",
    id: "a",
    method: "fs/read_text_file",
    params: { sessionId: id },
  });
  app.wire.inject({ jsonrpc: "2.0", id: "b", method: "elicitation/create" });
  expect(answers(app.wire)).toMatchObject([
    { id: "a", error: { code: -32601 } },
    { id: "b", error: { code: -32602 } },
  ]);
  expect(app.requests).toEqual([]);
});
