import { room } from "tantra-acp/server";
import { expect, test } from "vitest";
import { openChat, silent, startServer } from "../testing/support.js";
import { chatWith } from "./chat.js";
import { call, permit, puppet, say, script, selected, stop, text } from "./support.js";

const scout = (state, fields = {}) => ({
  sessionUpdate: "subagent_update",
  sessionId: "s1",
  title: "Scout",
  state,
  ...fields,
});
const running = (fields?) => scout({ state: "running" }, fields);
const idle = scout({ state: "idle", stopReason: "end_turn" });
const inChild = (update) => ({ child: "s1", update });

/** Opens the first child in the roster. */
async function childOf(chat) {
  await expect.poll(() => chat.now().roster.length).toBeGreaterThan(0);
  const [{ sessionId }] = chat.now().roster;
  chat.store.retain(sessionId);
  return () => chat.store.getState().sessions.get(sessionId);
}

async function stopBackgroundWork(fields?) {
  const fake = await chatWith();
  fake.begin(running(fields));
  await fake.chat.until({
    state: { stopReason: "end_turn" },
    roster: [{ state: { state: "running" } }],
  });
  fake.chat.cancel();
  await fake.chat.until({ running: false });
  return fake;
}

test("Stop reaches a subagent that has outlasted its parent's prompt", async () => {
  const { heard, chat } = await stopBackgroundWork({ capabilities: { cancel: {} } });
  await expect.poll(() => heard("session/cancel")).toEqual([{ sessionId: "s1" }]);
  expect(chat.now().notices).toEqual([]);
});

test("one that cannot be cancelled is sent nothing, and the page says that it may go on", async () => {
  const { heard, chat } = await stopBackgroundWork();
  await chat.until({ notices: [{ message: expect.stringContaining("no way to stop Scout") }] });
  expect(heard("session/cancel")).toEqual([]);
});

test("a subagent that fails says why", async () => {
  const { chat, begin } = await chatWith();
  const error = { code: -32603, message: "Out of credit" };
  begin(running(), scout({ state: "idle", stopReason: "error", error }));
  await chat.until({ roster: [{ state: { stopReason: "error", error } }] });
});

test("one that the agent has lost sight of neither runs nor has failed, and its request stands", async () => {
  const { chat, begin, answers } = await chatWith({ permissions: "ask" });
  const asks = permit({ toolCallId: "c2", title: "rm" });
  begin(
    running(),
    inChild(call({ status: "in_progress" })),
    { ...asks, params: { ...asks.params, sessionId: "s1" }, unawaited: true },
    stop(),
    scout({ state: "unknown" }),
  );
  await chat.until({ notices: [{ message: expect.stringContaining("lost sight") }] });
  await chat.answer("rm", "once");
  await chat.until({ running: false, roster: [{ state: { stopReason: "end_turn" } }] });
  await expect.poll(answers).toEqual([selected("once")]);
  const child = await childOf(chat);
  await expect.poll(() => child()?.entries[1]).toMatchObject({ title: "ls", outcome: "unknown" });
});

test("a subagent's transcript has what it was told, and its own usage", async () => {
  const { chat, begin } = await chatWith();
  const told = { messageId: "m1", senderSessionId: "parent" };
  begin(
    running(),
    inChild({ sessionUpdate: "session_message", ...told, content: [text("Find ")] }),
    inChild({ sessionUpdate: "session_message_chunk", messageId: "m1", content: text("the bug") }),
    inChild({ sessionUpdate: "usage_update", used: 5, size: 10 }),
    { until: "cancel" },
  );
  const child = await childOf(chat);
  await expect.poll(child).toMatchObject({
    usage: { used: 5 },
    entries: [
      {},
      { title: "Message between agents", content: [{ content: text("Find the bug") }] },
    ],
  });
  expect(chat.now().usage).toBeNull();
});

test("what a subagent says after it has gone idle is kept", async () => {
  const { chat, begin, release } = await chatWith();
  begin(running(), idle, { until: "later" }, inChild(say("One more thing.")));
  await chat.until({ roster: [{ state: { stopReason: "_tantra_finished" } }] });
  release("later");
  const child = await childOf(chat);
  await expect.poll(() => child()?.entries.at(-1)).toMatchObject({ text: "One more thing." });
});

test.each(["end_turn", "error"])(
  "a task whose subagent ends with %s gives the room its result, once",
  async (stopReason) => {
    const scenario = room({ members: { coder: puppet().agent } });
    const chat = await openChat(await startServer({ scenario, logger: silent }));
    const steps = script(running(), scout({ state: "idle", stopReason }), say("All done."));
    chat.send(`/task @coder ${steps}`);
    const results = () => chat.now().entries.filter(({ recipient }) => recipient === chat.id);
    await expect.poll(results).not.toEqual([]);
    await chat.until({ running: false });
    expect(results()).toMatchObject([{ text: expect.stringContaining("All done.") }]);
  },
);
