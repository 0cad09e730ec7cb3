import { expect, test } from "vitest";
import { nextTask } from "../../src/support/timing.js";
import { violationsOf } from "./support/schema.js";
import { CANCELLED, drained, INTERNAL, latch, serve } from "./support/serve.js";

const call = (id, method, params?) => ({ jsonrpc: "2.0", id, method, params });
const refusal = (id, code, message) => ({ jsonrpc: "2.0", id, error: { code, message } });
const INVALID = (id) => refusal(id, -32600, "Invalid request");

test.each([
  ["text that is not JSON", "{", refusal(null, -32700, "Parse error")],
  ["a number", "1", INVALID(null)],
  ["another version", '{"jsonrpc":"1.0","id":7,"method":"x"}', INVALID(7)],
  ["a method that is no string", '{"jsonrpc":"2.0","id":7,"method":5}', INVALID(7)],
  ["params that are a number", JSON.stringify(call(7, "session/list", 5)), INVALID(7)],
  ["a fractional id", JSON.stringify(call(1.5, "session/list")), INVALID(null)],
  ["an id that JSON cannot carry back", '{"jsonrpc":"2.0","id":1e999,"method":"x"}', INVALID(null)],
  ["an empty batch", "[]", INVALID(null)],
  ["a batch of 1,001", JSON.stringify(Array(1001).fill(1)), INVALID(null)],
  ["an unknown method", JSON.stringify(call(7, "x")), refusal(7, -32601, "Method not found")],
  [
    "a method named like a built-in",
    JSON.stringify(call(7, "constructor")),
    refusal(7, -32601, "Method not found"),
  ],
  [
    "params by position",
    JSON.stringify(call(7, "session/list", [])),
    refusal(7, -32602, "Invalid params"),
  ],
])("%s is refused, and the connection lives on", async (_name, frame, expected) => {
  const client = await (await serve()).connect("plain");
  client.sendText(frame);
  expect(await client.frame({})).toEqual(expected);
  expect(await client.request("session/list")).toEqual({ sessions: [] });
});

test("a batch gets one array, with an entry for each request and each invalid member", async () => {
  const client = await (await serve()).connect("plain");
  client.send([call(1, "session/list"), call(undefined, "x"), 5, call("b", "x")]);
  expect(await client.frame({})).toEqual([
    { jsonrpc: "2.0", id: 1, result: { sessions: [] } },
    INVALID(null),
    refusal("b", -32601, "Method not found"),
  ]);
});

test("a batch of 1,000 is answered", async () => {
  const client = await (await serve()).connect("plain");
  client.send(Array.from({ length: 1000 }, (_, id) => call(id, "session/list")));
  expect(await client.frame({})).toHaveLength(1000);
});

test("a batch whose answer grows too large has its remaining requests refused", async () => {
  const { runtime, connect } = await serve();
  const metadata = { acp_cwd: "/".repeat(4000) };
  for (let count = 0; count < 20; count++) await runtime.create({ agent: "assistant", metadata });
  const client = await connect("plain");
  client.send(Array.from({ length: 1000 }, (_, id) => call(id, "session/list")));
  const answers = await client.frame({});
  expect(answers.map(({ id }) => id)).toEqual([...Array(1000).keys()]);
  expect(answers[99].result.sessions).toHaveLength(20);
  expect(answers[200]).toEqual(refusal(200, -32600, "The answer to the batch is too large"));
});

test("another client is served in the midst of a long batch", async () => {
  let served = 0;
  const { connect } = await serve({ scope: () => (served++, {}) });
  const [greedy, other] = [await connect("plain"), await connect("plain")];
  greedy.send(Array.from({ length: 1000 }, (_, id) => call(id, "session/list")));
  await nextTask();
  await other.request("session/list");
  expect(served).toBeLessThan(100);
});

test("a client that reads no answers is served no further, until it does", async () => {
  const client = await (await serve()).connect("plain");
  const reading = latch();
  client.backlog = reading.pass();
  for (let id = 0; id < 100; id++) client.send(call(id, "session/list"));
  await client.frame({ id: 15 });
  for (let tasks = 0; tasks < 5; tasks++) await nextTask();
  expect(client.frames).toHaveLength(16);
  reading.open();
  await client.frame({ id: 99 });
});

test("params nested 30,000 deep are refused", async () => {
  const client = await (await serve()).connect("plain");
  const deep = "[".repeat(30_000) + "]".repeat(30_000);
  client.sendText(`{"jsonrpc":"2.0","id":1,"method":"session/list","params":{"_meta":${deep}}}`);
  expect(await client.frame({})).toEqual(refusal(1, -32600, "Params are nested too deeply"));
});

test("the snapshot of a session made in a batch follows the batch's response", async () => {
  const client = await (await serve()).connect("plain");
  client.send([call(1, "session/new", { cwd: "/" })]);
  await client.update({ state: "idle" });
  expect(client.outline).toEqual(["result", "session_info_update", "state_update"]);
});

test("notifications and stray responses are never answered", async () => {
  const client = await (await serve()).connect("plain");
  client.notify("x", {});
  client.notify("session/cancel", {});
  client.notify("session/list", {});
  client.notify("$/cancel_request", { requestId: 99 });
  client.send([call(undefined, "x")]);
  client.respond({ id: 99 }, {});
  await drained();
  expect(client.frames).toEqual([]);
});

test("a method sent as a notification still runs", async () => {
  const { open, runtime } = await serve();
  const { client, id } = await open();
  client.notify("session/delete", { sessionId: id });
  await drained();
  expect(await runtime.header(id)).toBeUndefined();
});

test("a slow request holds up no other, and can be cancelled", async () => {
  const slow = latch();
  const { connect, runtime } = await serve({ policy: () => slow.pass().then(() => true) });
  const client = await connect();
  const creating = client.request("session/new", { cwd: "/" });
  expect(await client.request("session/list")).toEqual({ sessions: [] });

  creating.cancel();
  await expect(creating).rejects.toEqual(CANCELLED);
  slow.open();
  await drained();
  expect(client.outline).toEqual(["result", "error"]);
  expect(await runtime.listRoots({ limit: 1 })).toEqual([]);
});

test("a prompt that is cancelled before its acceptance never runs", async () => {
  const slow = latch();
  const { open, events } = await serve({ encodePrompt: () => slow.pass().then(() => "hi") });
  const { client, id } = await open();
  const prompting = client.prompt(id, "hi");
  await slow.reached;
  prompting.cancel();
  await expect(prompting).rejects.toEqual(CANCELLED);
  slow.open();
  await drained();
  expect(await events(id, "input_queued")).toEqual([]);
});

test("a prompt whose acceptance has begun is answered, cancelled or not", async () => {
  const slow = latch();
  const { open, store } = await serve();
  const { client, id } = await open();
  store.beforeCommit = slow.pass;
  const prompting = client.prompt(id, "hi");
  await slow.reached;
  prompting.cancel();
  await drained();
  slow.open();
  expect(await prompting).toHaveProperty("messageId");
});

test("an unexpected error is logged, and the client learns nothing of it", async () => {
  const { connect, logs } = await serve({ scope: () => Promise.reject(new Error("db password")) });
  await expect((await connect()).request("session/list")).rejects.toEqual(INTERNAL);
  expect(logs).toEqual([expect.stringContaining("db password")]);
});

test("the schema check that guards these tests catches bad frames", () => {
  const update = (fields) => call(undefined, "session/update", { sessionId: "s", update: fields });
  const check = (message, method?) => violationsOf(JSON.parse(JSON.stringify(message)), method);
  expect(check(update({ sessionUpdate: "state_update", state: "idle" }))).toEqual([]);
  expect(check(update({ sessionUpdate: "agent_message_chunk" }))).not.toEqual([]);
  expect(check(update({ sessionUpdate: "state_updaet" }))).not.toEqual([]);
  expect(check({ jsonrpc: "2.0", id: 1, result: {} }, "session/new")).not.toEqual([]);
});
