import { describe, expect, onTestFinished, test } from "vitest";
import { call, chatWith, result, say } from "./endpoint.js";

const snapshot = (...messages) => ({ type: "MESSAGES_SNAPSHOT", messages });
const prompt = { id: "theirs", role: "user", content: "Go" };
const reply = (id, content) => ({ id, role: "assistant", content });
const think = (messageId, delta) => [
  { type: "REASONING_MESSAGE_START", messageId, role: "reasoning" },
  { type: "REASONING_MESSAGE_CONTENT", messageId, delta },
  { type: "REASONING_MESSAGE_END", messageId },
];
const encrypted = (subtype, entityId, encryptedValue) => ({
  type: "REASONING_ENCRYPTED_VALUE",
  subtype,
  entityId,
  encryptedValue,
});

/** Plays a run, and gives its entries and the messages that the next run is sent for it. */
async function play(...events) {
  const { chat, runs } = await chatWith([events, [say("last", "Bye.")]]);
  chat.send("Go");
  chat.send("Thanks");
  await chat.untilSaid("Bye.");
  const { entries } = chat.now();
  const end = entries.findLastIndex(({ kind }) => kind === "user");
  return { chat, runs, shown: entries.slice(1, end), sentBack: runs[1].messages.slice(1, -1) };
}

describe("a snapshot of the messages", () => {
  test("shows the replies and calls that only it has, and nothing from before the prompt", async () => {
    const find = { id: "c1", type: "function", function: { name: "find", arguments: '{"id":7}' } };
    const news = [
      { ...reply("m1", "Looking."), toolCalls: [find] },
      { id: "t1", role: "tool", toolCallId: "c1", content: "late" },
      reply("m2", "It is late."),
    ];
    const whole = snapshot(reply("old", "Earlier."), prompt, ...news);
    const { shown, sentBack } = await play(whole, whole);
    expect(shown).toMatchObject([
      { text: "Looking." },
      { name: "find", rawInput: { id: 7 }, rawOutput: "late", status: "completed" },
      { text: "It is late." },
    ]);
    expect(sentBack).toEqual(news);
  });

  test.each([
    ["under the same id", [reply("m1", "One. Two.")], ["One. Two."], ["m1"]],
    ["under another id", [reply("x", "One. Two.")], ["One. Two."], ["x"]],
    ["in two messages", [reply("m1", "One. "), reply("x", "Two.")], ["One. Two."], ["m1"]],
    [
      "and adds a reply with the same text",
      [reply("x", "One. Two."), reply("m1", "One. Two.")],
      ["One. Two.", "One. Two."],
      ["m1", "x"],
    ],
  ])("repeats nothing that was streamed %s", async (_name, replies, texts, ids) => {
    const { shown, sentBack } = await play(
      say("m1", "One. ", "Two."),
      snapshot(prompt, ...replies),
    );
    expect(shown.map(({ text }) => text)).toEqual(texts);
    expect(sentBack.map(({ id }) => id)).toEqual(ids);
  });
});

describe("two messages that stream at once", () => {
  const [paris, rome] = [say("a", "Paris ", "is wet."), say("b", "Rome ", "is dry.")];
  const mixed = paris.flatMap((event, index) => [event, rome[index]]);

  test("are two replies", async () => {
    const { shown, sentBack } = await play(mixed);
    expect(shown).toMatchObject([{ text: "Paris is wet." }, { text: "Rome is dry." }]);
    expect(sentBack).toEqual([reply("a", "Paris is wet."), reply("b", "Rome is dry.")]);
  });

  test("both show if the run fails before they end", async () => {
    const { chat } = await play(mixed.slice(0, 4), { type: "RUN_ERROR", message: "No" });
    expect(chat.said()).toEqual(["Paris ", "Rome ", "Bye."]);
  });
});

test("a state that comes within a reply does not cut it in two", async () => {
  const state = { type: "STATE_SNAPSHOT", snapshot: { step: 1 } };
  const { shown } = await play(say("m1", "Hel", "lo").toSpliced(2, 0, state));
  expect(shown).toMatchObject([{ text: "Hello" }, { part: { data: { step: 1 } } }]);
});

test("encrypted values go back with their reasoning, call or reply, and to no page", async () => {
  const { chat, sentBack } = await play(
    think("r1", "Hm."),
    call("c1", "find", {}),
    encrypted("message", "r1", "SEALED-1"),
    encrypted("tool-call", "c1", "SEALED-2"),
    result("c1", "late"),
    think("r2", "Not encrypted."),
    say("m1", "Late."),
    encrypted("message", "m1", "SEALED-3"),
  );
  expect(sentBack).toMatchObject([
    { id: "r1", role: "reasoning", content: "Hm.", encryptedValue: "SEALED-1" },
    { toolCalls: [{ id: "c1", encryptedValue: "SEALED-2" }] },
    { role: "tool" },
    { id: "m1", encryptedValue: "SEALED-3" },
  ]);
  expect(JSON.stringify(chat.now().entries)).not.toContain("SEALED");
});

test("a run's usage is that of all its models", async () => {
  const usage = [{ totalTokens: 15 }, { inputTokens: 4, outputTokens: 1 }];
  const { chat } = await play(say("m1", "Hi."), { type: "RUN_FINISHED", usage });
  expect(chat.now().usage).toEqual({ used: 20, size: 0 });
});

test("a state keeps all but LangGraph's copy of the chat", async () => {
  const stateWith = (messages) => ({ type: "STATE_SNAPSHOT", snapshot: { messages, step: 1 } });
  const copy = await play(stateWith([{ type: "human", content: "Go", additional_kwargs: {} }]));
  expect(copy.shown.map(({ part }) => part.data)).toEqual([{ step: 1 }]);
  const own = await play(stateWith([{ subject: "An email" }]));
  expect(own.runs[1].state).toEqual({ messages: [{ subject: "An email" }], step: 1 });
});

test("comments keep a silent run alive", async () => {
  const idleTimeoutMs = 1000;
  const frame = (event) => `data: ${JSON.stringify({ threadId: "t", runId: "r", ...event })}\n\n`;
  function pings(response) {
    response.writeHead(200, { "Content-Type": "text/event-stream" });
    response.write(frame({ type: "RUN_STARTED" }));
    let left = 15;
    const timer = setInterval(() => {
      if (left-- > 0) return void response.write(": ping\n\n");
      clearInterval(timer);
      response.end(frame({ type: "RUN_FINISHED" }));
    }, idleTimeoutMs / 10);
    onTestFinished(() => clearInterval(timer));
  }
  const { chat } = await chatWith([pings], { idleTimeoutMs });
  chat.send("Go");
  await chat.until({ state: { stopReason: "end_turn" } });
});
