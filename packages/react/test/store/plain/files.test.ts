import { expect, test } from "vitest";
import { text } from "../../../../../e2e/support/plain-agent.js";
import { until } from "../../support/paging.js";
import { plainAgent, plainChat, storeOn, watch } from "../../support/plain.js";

const taking = (...kinds) => ({
  capabilities: { prompt: Object.fromEntries(kinds.map((kind) => [kind, {}])) },
});
const picture = (size) => new File([Buffer.alloc(size, 7)], "a.png", { type: "image/png" });
const image = (size) => ({
  type: "image",
  mimeType: "image/png",
  data: Buffer.alloc(size, 7).toString("base64"),
});
const promptsOf = (agent) => agent.heard("session/prompt").map(({ prompt }) => prompt);
const ends = (session) => session.end();

test.each([
  [[], undefined],
  [["image"], ["image/*"]],
  [["audio", "embeddedContext"], ["*/*"]],
])("an agent that advertises %j is offered %j", async (kinds, accepts) => {
  const { store } = await plainChat(ends, taking(...kinds));
  expect(store.files.getState().limits?.accepts).toEqual(accepts);
});

test("files go inside their prompt, up to the largest that is offered", async () => {
  const { agent, chat, store } = await plainChat(ends, taking("image", "embeddedContext"));
  const { maxFileBytes } = store.files.getState().limits;
  chat.send("look", { files: [picture(maxFileBytes), new File(["é"], "my notes.md")] });
  await until(() => chat.now().entries.length > 0);
  const resource = { uri: "attachment:///my%20notes.md", mimeType: expect.any(String), text: "é" };
  const prompt = [text("look"), image(maxFileBytes), { type: "resource", resource }];
  expect(promptsOf(agent)).toEqual([prompt]);
  expect(chat.now()).toMatchObject({ entries: [{ content: prompt }], outbox: [] });
});

test.each(["before", "after"])(
  "a prompt whose socket drops %s it is taken runs once, with its file",
  async (when) => {
    const { agent, chat, reconnect } = await plainChat(ends, taking("image"));
    agent.once(`${when} session/prompt`, () => new Promise(() => {}));
    chat.send("look", { files: [picture(9)] });
    await until(() => promptsOf(agent).length === 1);
    await reconnect();
    await until(() => agent.prompts.length === 1 && chat.now().outbox.length === 0);
    expect(promptsOf(agent).at(-1)).toEqual([text("look"), image(9)]);
    expect([agent.prompts, chat.rows()]).toEqual([["look"], ["look"]]);
  },
);

test("a refused prompt is retried with its file", async () => {
  const { agent, chat } = await plainChat(ends, taking("image"));
  agent.once("before session/prompt", () => Promise.reject(new Error("Busy")));
  const commandId = chat.send("look", { files: [picture(9)] });
  await until(() => chat.now().outbox[0]?.status === "failed");
  chat.retry(commandId);
  await until(() => agent.prompts.length === 1);
  expect(promptsOf(agent)[1]).toEqual([text("look"), image(9)]);
});

test.each([
  [[picture(800_000)], "a.png is too large: the limit is 700 KB."],
  [[picture(600_000), picture(600_000)], "The message is over the limit of 1 MiB"],
])("files that do not fit in a frame fail their prompt, and say so", async (files, message) => {
  const { agent, chat } = await plainChat(ends, taking("image"));
  chat.send("look", { files });
  await until(() => chat.now().outbox[0]?.status === "failed");
  expect([chat.now().outbox[0].error.message, promptsOf(agent)]).toEqual([message, []]);
});

test("with the app's own storage, a file of any type goes as a link", async () => {
  const agent = await plainAgent(ends, taking("image"));
  const link = { type: "resource_link", uri: "https://files.example/1", name: "a.pdf" };
  const chat = await watch(storeOn(agent, { upload: async () => link }));
  chat.send("read", { files: [new File(["%PDF"], "a.pdf", { type: "application/pdf" })] });
  await until(() => agent.prompts.length === 1);
  expect(promptsOf(agent)).toMatchObject([[text("read"), link]]);
});
