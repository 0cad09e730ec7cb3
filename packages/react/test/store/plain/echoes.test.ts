import { RequestError } from "@agentclientprotocol/sdk/experimental/v2";
import { expect, test } from "vitest";
import { text } from "../../../../../e2e/support/plain-agent.js";
import { until } from "../../support/paging.js";
import { plainAgent, plainChat, storeOn, watch } from "../../support/plain.js";

const NO_ECHO = { echo: () => undefined };
const never = () => new Promise(() => {});

function reply(session, words) {
  session.say(`re ${session.history.length}`, `You said ${words}`);
  session.end();
}

test("a prompt that is echoed after its response, in chunks, is one row with its text once", async () => {
  const { chat, session } = await plainChat(() => {}, NO_ECHO);
  const commandId = chat.send("hello");
  await until(() => chat.now().entries.length === 1);
  for (const piece of ["hel", "lo"])
    session.send("user_message_chunk", { messageId: "u1", content: text(piece) });
  session.say("a", "Hi");
  await until(() => chat.rows().includes("Hi"));
  expect([chat.rows(), chat.now().entryKeys[0]]).toEqual([["hello", "Hi"], `user:${commandId}`]);
});

test("prompts that are never echoed, and answered at the turn's end, stand above their replies", async () => {
  const { chat } = await plainChat(reply, NO_ECHO);
  for (const [index, words] of ["one", "two"].entries()) {
    chat.send(words);
    await until(() => chat.now().entries.length === 2 * (index + 1));
  }
  expect(chat.rows()).toEqual(["one", "You said one", "two", "You said two"]);
});

test("a response that names no message leaves its prompt one row", async () => {
  const { agent, chat, session } = await plainChat(reply);
  agent.once("after session/prompt", never);
  const commandId = chat.send("hi");
  await until(() => chat.rows().length === 2);
  agent.raw({ id: agent.lastRequestId(), result: { stopReason: "end_turn" } });
  session.say("later", "Done");
  await until(() => chat.rows().includes("Done"));
  expect(chat.now().entryKeys[0]).toBe(`user:${commandId}`);
  expect(chat.rows()).toEqual(["hi", "You said hi", "Done"]);
});

test("a refusal that comes after the echo is shown", async () => {
  const { agent, chat } = await plainChat(reply);
  agent.once("after session/prompt", () => Promise.reject(new RequestError(-32603, "No credit")));
  chat.send("hi");
  await until(() => chat.now().notices.length > 0);
  expect(chat.now().notices).toMatchObject([
    { level: "error", message: "No credit", description: expect.stringContaining("“hi”") },
  ]);
});

test("a prompt that is refused while a turn runs keeps its text, and can be retried", async () => {
  const { agent, chat } = await plainChat(() => {});
  chat.send("one");
  await until(() => chat.now().running);
  agent.once("before session/prompt", () => Promise.reject(new RequestError(-32600, "Busy")));
  const commandId = chat.send("two");
  await until(() => chat.now().outbox[0]?.status === "failed");
  chat.retry(commandId);
  await until(() => chat.now().entries.length === 2);
  expect([chat.rows(), chat.now().notices]).toEqual([["one", "two"], []]);
});

test("a turn that fails before it runs is marked, and a repeat of that state is not", async () => {
  const failure = { code: -32603, message: "Overloaded" };
  const { chat, session } = await plainChat((it) => it.end("error", failure), {
    skipsRunning: true,
  });
  chat.send("one");
  await until(() => chat.now().state?.error);
  session.send("user_message", { messageId: "other", content: [text("two")] });
  session.end("error", failure);
  session.send("state_update", { state: "running" });
  await until(() => chat.now().running);
  expect(chat.rows()).toEqual(["one", "error", "two"]);
});

test("two tabs that send the same words each end with both, under the right ids", async () => {
  const { agent, chat } = await plainChat(reply);
  const other = await watch(storeOn(agent), chat.id);
  let goOn;
  agent.once("before session/prompt", () => new Promise((resolve) => (goOn = resolve)));
  const second = chat.send("yes");
  await until(() => goOn);
  const first = other.send("yes");
  await until(() => chat.rows().includes("You said yes"));
  goOn();
  await until(() => chat.now().entryKeys[2] === `user:${second}` && other.rows().length === 4);
  expect(chat.rows()).toEqual(["yes", "You said yes", "yes", "You said yes"]);
  expect([other.rows(), other.now().entryKeys[0]]).toEqual([chat.rows(), `user:${first}`]);
});

test("a prompt that a reload finds unanswered runs once, and never shows twice", async () => {
  const items = new Map();
  const storage = {
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => items.set(key, value),
    removeItem: (key) => items.delete(key),
  };
  const agent = await plainAgent(reply);
  const store = storeOn(agent, { storage });
  const before = await watch(store);
  agent.once("before session/prompt", () => store.close());
  const commandId = before.send("hi");
  await until(() => agent.prompts.length === 1);

  let answer;
  agent.once("after session/prompt", () => new Promise((resolve) => (answer = resolve)));
  const after = await watch(storeOn(agent, { storage }), before.id);
  await until(() => answer);
  answer();
  await until(() => after.now().entryKeys[0] === `user:${commandId}`);
  expect([agent.prompts, after.rows()]).toEqual([["hi"], ["hi", "You said hi"]]);
  expect(after.drawn.filter((rows) => rows.lastIndexOf("hi") > 0)).toEqual([]);
});
