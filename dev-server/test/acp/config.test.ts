import { expect, test } from "vitest";
import { FlakyStore } from "./support/flaky-store.js";
import { coded, drained, invalid, serve, UNKNOWN } from "./support/serve.js";
import { text } from "./support/wire-client.js";

const models = ["a", "b"];
const picker = (currentValue, values = models) => [
  {
    configId: "model",
    name: "Model",
    category: "model",
    type: "select",
    currentValue,
    options: values.map((value) => ({ value, name: value })),
  },
];

test("new and resume offer the models, with the first as the default", async () => {
  const { connect, runtime } = await serve({ models });
  const client = await connect();
  expect((await client.request("session/new", { cwd: "/" })).configOptions).toEqual(picker("a"));
  const { id } = await runtime.create({ agent: "assistant" });
  expect(await client.resume(id)).toEqual({ configOptions: picker("a") });
});

test("a current model that is not on the list comes first, and cannot be chosen", async () => {
  const { connect, runtime } = await serve({ models });
  const { id } = await runtime.create({ agent: "assistant", model: "old" });
  const client = await connect();
  expect(await client.resume(id)).toEqual({ configOptions: picker("old", ["old", "a", "b"]) });
  await expect(client.setModel(id, "old")).rejects.toEqual(invalid());
});

test("a change reaches the other connections as an update, and its author as the result only", async () => {
  const { open, join } = await serve({ models, script: (t) => t.say(t.model) });
  const { client, id } = await open();
  const other = await join(id, {}, "plain");
  expect(await client.setModel(id, "b")).toEqual({ configOptions: picker("b") });
  await client.turn(id, "hi");
  expect(client.ofKind("agent_message")[0].content).toEqual([text("b")]);
  expect(client.ofKind("config_option_update")).toEqual([]);
  expect(other.ofKind("config_option_update")).toEqual([
    { sessionUpdate: "config_option_update", configOptions: picker("b") },
  ]);
});

test("a change needs neither an open session nor the writer, and its type defaults to id", async () => {
  const { open, connect } = await serve({ models });
  const { client, id } = await open();
  await (await connect()).setModel(id, "b", { type: undefined });
  expect((await client.update({ sessionUpdate: "config_option_update" })).configOptions).toEqual(
    picker("b"),
  );
});

test.each([
  { value: "c" },
  { configId: "mode" },
  { type: "boolean", value: true },
  { type: "other" },
])("%j is refused before the session is looked up", async (params) => {
  const client = await (await serve({ models })).connect();
  await expect(client.setModel(UNKNOWN, "a", params)).rejects.toEqual(invalid());
});

test("without models there is nothing to set", async () => {
  const { client, id } = await (await serve()).open();
  expect(await client.resume(id)).toEqual({});
  await expect(client.setModel(id, "a")).rejects.toEqual(invalid());
});

test("the application's changes arrive, and only those to the title and the model", async () => {
  const { open, runtime } = await serve({ models });
  const { client, id } = await open();
  await runtime.patchHeader(id, { metadata: { seen: "yes" } });
  const { updatedAt } = await runtime.patchHeader(id, { title: "Plans", model: "b" });
  await drained();
  await runtime.patchHeader(id, { title: null });
  await drained();
  expect(client.updates()).toEqual([
    { sessionUpdate: "session_info_update", title: "Plans", updatedAt },
    { sessionUpdate: "config_option_update", configOptions: picker("b") },
    { sessionUpdate: "session_info_update", title: null, updatedAt: expect.any(String) },
  ]);
});

test("during a turn, only a coordinated store refuses a change", async () => {
  const local = await (await serve({ models })).open();
  await local.client.prompt(local.id, "hold");
  await local.client.setModel(local.id, "b");

  const { open, gate, rested } = await serve({
    models,
    store: new FlakyStore({ coordinated: true }),
  });
  const { client, id } = await open();
  await client.prompt(id, "hold");
  await expect(client.setModel(id, "b")).rejects.toEqual(coded(-32603, "Model busy", "model_busy"));
  gate().open();
  await rested(id);
  expect(await client.setModel(id, "b")).toEqual({ configOptions: picker("b") });
});
