import { RequestError } from "@agentclientprotocol/sdk/experimental/v2";
import { expect, test } from "vitest";
import { text, YES_OR_NO } from "../../../../../e2e/support/plain-agent.js";
import { malformedMessages, watchConsole } from "../../support/malformed.js";
import { until } from "../../support/paging.js";
import { plainAgent, plainChat, storeOn, watch } from "../../support/plain.js";

const PICTURE = { type: "image", mimeType: "image/png", data: "AAAA" };
const base64 = (bytes) => Buffer.from(bytes).toString("base64");

/** Plays a turn, and holds `check` against the session live and again after a replay. */
async function shows(turn, check) {
  const { chat, reconnect } = await plainChat((session) => {
    turn(session);
    session.end();
  });
  chat.send("go");
  await until(() => chat.now().state?.stopReason);
  check(chat.now());
  await reconnect();
  check(chat.now());
}

async function running() {
  const world = await plainChat(() => {});
  world.chat.send("go");
  await until(() => world.chat.now().running);
  return { ...world, call: () => world.chat.now().entries[1] };
}

test("chunked user and session messages", () =>
  shows(
    (it) => {
      it.send("user_message", { messageId: "other", content: [] });
      for (const content of [text("From "), text("elsewhere"), PICTURE])
        it.send("user_message_chunk", { messageId: "other", content });
      it.send("session_message_chunk", { messageId: "m", content: text("Rev") });
      it.send("session_message", { messageId: "m", senderSessionId: "s1" });
      it.send("session_message_chunk", { messageId: "m", content: text("iew") });
      it.send("agent_thought", { messageId: "t", content: [] });
      it.send("agent_thought_chunk", { messageId: "t", content: text("Hm") });
    },
    ({ entries }) =>
      expect(entries.slice(1)).toMatchObject([
        { kind: "user", content: [text("From elsewhere"), PICTURE] },
        { kind: "message", sender: "s1", text: "Review" },
        { kind: "thought", text: "Hm", final: true },
      ]),
  ));

test("a picture parts the texts around it, streamed or whole, and a link does not", () =>
  shows(
    (it) => {
      const link = { type: "resource_link", uri: "file:///a.csv", name: "a.csv" };
      const blocks = [PICTURE, text("Look:"), PICTURE, text("It "), link, text("rose.")];
      for (const content of blocks) {
        it.send("agent_thought_chunk", { messageId: "a", content });
        it.send("agent_message_chunk", { messageId: "a", content });
      }
      it.send("agent_message_chunk", { messageId: "b", content: text("Draft") });
      it.send("agent_message", { messageId: "b", content: blocks });
    },
    ({ entries }) =>
      expect(entries.slice(1).map((entry) => [entry.text, entry.files.length])).toEqual(
        Array(3).fill(["Look:\n\nIt rose.", 3]),
      ),
  ));

test("a terminal's output is its call's, whichever comes first and wherever a character is cut", () =>
  shows(
    (it) => {
      const bytes = Buffer.from("één");
      it.send("terminal_update", {
        terminalId: "t",
        command: "make",
        output: { data: base64("x") },
      });
      const content = [{ type: "terminal", terminalId: "t" }];
      it.send("tool_call_update", { toolCallId: "c", status: "completed", content });
      it.send("terminal_update", { terminalId: "t", output: { data: base64("$ ") } });
      for (const piece of [bytes.subarray(0, 1), bytes.subarray(1)])
        it.send("terminal_output_chunk", { terminalId: "t", data: base64(piece) });
      it.send("terminal_update", { terminalId: "t", exitStatus: { exitCode: 2 } });
      it.send("terminal_update", { terminalId: "alone", output: { data: base64("ok") } });
      it.send("terminal_update", { terminalId: "alone", exitStatus: { exitCode: 0 } });
    },
    ({ entries }) =>
      expect(entries.slice(1)).toMatchObject([
        { progress: ["$ ", "één"], terminal: { command: "make", exitCode: 2 } },
        { progress: ["ok"], status: "completed" },
      ]),
  ));

test("a call's content replaces its chunks", () =>
  shows(
    (it) => {
      const item = (words) => ({ type: "content", content: text(words) });
      it.send("tool_call_content_chunk", { toolCallId: "c", content: item("Found") });
      it.send("tool_call_update", { toolCallId: "c", content: [item("Found 3")] });
    },
    ({ entries }) => expect(entries[1]).toMatchObject({ progress: [], content: [{}] }),
  ));

test("a message that names only another session as its recipient is outgoing", () =>
  shows(
    (it) => it.send("session_message", { messageId: "m", recipientSessionId: "kid" }),
    ({ entries }) => expect(entries[1]).toMatchObject({ sender: "s1", recipient: "kid" }),
  ));

test("every plan shows, as steps or as Markdown, until it is removed", () =>
  shows(
    (it) => {
      for (const planId of ["a", "b", "c"]) {
        const entries = [{ content: planId, priority: "low", status: "pending" }];
        it.send("plan_update", { plan: { type: "items", planId, entries } });
      }
      it.send("plan_update", { plan: { type: "markdown", planId: "m", content: "# Plan" } });
      it.send("plan_removed", { planId: "b" });
    },
    ({ plan, planText }) =>
      expect([plan.map(({ content }) => content), planText]).toEqual([["a", "c"], "# Plan"]),
  ));

test("a compaction that failed leaves no mark", () =>
  shows(
    (it) => {
      it.send("compaction_update", {
        compactionId: "1",
        status: "completed",
        summary: [text("So far")],
      });
      it.send("compaction_update", { compactionId: "2" });
      it.send("compaction_update", { compactionId: "2", status: "failed" });
    },
    ({ compactions }) => expect(compactions).toMatchObject([{ summary: "So far" }]),
  ));

test("the options and commands of a response are the session's", async () => {
  const opened = {
    configOptions: [{ configId: "fast", name: "Fast", type: "boolean", currentValue: true }],
    availableCommands: [{ type: "command", name: "init", description: "Start" }],
  };
  const { chat } = await plainChat(() => {}, { opened });
  expect(chat.now()).toMatchObject({
    configOptions: [{ name: "Fast" }],
    commands: [{ name: "init" }],
  });
});

test("subagents are in the roster, open with no request, ask, and are stopped", async () => {
  const { agent, chat, session, store, reconnect } = await running();
  session.send("subagent_update", {
    sessionId: "kid",
    title: "Scout",
    capabilities: { cancel: {} },
  });
  session.send("subagent_update", { sessionId: "grandkid" }, "kid");
  session.say("k", "Found it", "kid");
  await until(() => chat.now().roster.length === 2);
  const kid = await watch(store, "kid");
  await reconnect();
  await until(() => kid.now().phase === "live");
  expect(kid.rows()).toEqual(["Found it"]);

  session.send("subagent_update", { sessionId: "kid", capabilities: { cancel: {} } });
  session.send("state_update", { state: "running" }, "kid");
  void session.ask("session/request_permission", {
    sessionId: "kid",
    title: "?",
    options: YES_OR_NO,
  });
  await until(() => chat.now().ask);
  expect(chat.now()).toMatchObject({
    ask: { sessionId: "kid" },
    roster: [{ title: "Scout", state: { state: "running" } }, { parentId: "kid" }],
  });
  chat.cancel();
  await until(() => agent.heard("session/cancel").length === 2);
  expect(agent.heard("session/cancel")).toEqual([{ sessionId: chat.id }, { sessionId: "kid" }]);
  expect(agent.heard("session/resume")).toMatchObject([{ sessionId: chat.id }]);
});

test("one call can be cancelled, and only while the agent offers that", async () => {
  const { agent, chat, session, call } = await running();
  session.send("tool_call_update", { toolCallId: "c", status: "in_progress" });
  await until(call);
  chat.cancelTool("c");
  session.send("tool_call_update", { toolCallId: "c", capabilities: { cancel: {} } });
  await until(() => call().cancellable);
  expect(agent.heard("tool_call/cancel")).toEqual([]);
  chat.cancelTool("c");
  await until(() => call().status === "cancelled");
  expect([call().cancellable, chat.now().running]).toEqual([undefined, true]);
});

test("a terminal in the background goes on after the turn, and can be cancelled", async () => {
  const { chat, session, call } = await running();
  session.send("terminal_update", { terminalId: "t", capabilities: { cancel: {} } });
  session.send("state_update", {
    state: "idle",
    background: [{ type: "terminal", terminalId: "t" }],
  });
  await until(() => !chat.now().running);
  expect(call()).toMatchObject({ status: "in_progress", background: true, cancellable: true });
  chat.cancelTool(call().id);
  await until(() => call().terminal.signal === "SIGTERM");
});

test("a state of unknown is not shown as running, and nor are its calls", async () => {
  const { chat, session, call } = await running();
  session.send("tool_call_update", { toolCallId: "c", status: "in_progress" });
  session.send("state_update", { state: "unknown" });
  await until(() => chat.now().state.state === "unknown");
  expect([chat.now().running, call().unconfirmed]).toEqual([false, true]);
  session.send("state_update", { state: "running" });
  await until(() => chat.now().running);
  expect(call().unconfirmed).toBeUndefined();
});

test("what a replay says of a subagent's work and controls is only history", async () => {
  const { agent, chat, session, reconnect } = await running();
  const busy = { state: { state: "running" }, capabilities: { cancel: {} } };
  session.send("subagent_update", { sessionId: "kid", ...busy });
  await reconnect();
  expect(chat.now().roster).toMatchObject([{ state: { state: "unknown" } }]);
  chat.cancel();
  await until(() => !chat.now().running && chat.now().pending.length === 0);
  expect(agent.heard("session/cancel")).toEqual([{ sessionId: chat.id }]);
});

test("a subagent opens although it was asked for before its root", async () => {
  const { agent, chat, session } = await running();
  session.send("subagent_update", { sessionId: "kid" });
  session.say("k", "Found it", "kid");
  const store = storeOn(agent);
  agent.once("before session/resume", () => Promise.reject(RequestError.invalidParams()));
  const opening = watch(store, "kid");
  await until(() => store.getState().sessions.get("kid")?.phase === "not_found");
  await watch(store, chat.id);
  expect((await opening).rows()).toEqual(["Found it"]);
});

test("a subagent that speaks and asks before it is announced loses nothing", async () => {
  const { chat, session, store } = await running();
  session.say("k", "Early", "kid");
  const params = { sessionId: "kid", title: "?", options: YES_OR_NO };
  void session.ask("session/request_permission", params);
  session.send("subagent_update", { sessionId: "kid" });
  await until(() => chat.now().ask?.sessionId === "kid");
  expect((await watch(store, "kid")).rows()).toEqual(["Early"]);
});

test("a subagent that the next replay leaves out is not found, and its root goes on", async () => {
  const { chat, session, store, reconnect } = await running();
  session.send("subagent_update", { sessionId: "kid" });
  await until(() => chat.now().roster.length === 1);
  const kid = await watch(store, "kid");
  session.history.pop();
  await reconnect();
  expect([kid.now().phase, chat.now().roster]).toEqual(["not_found", []]);
});

test("no malformed update or request ends the connection, and what is skipped is reported", async () => {
  const logged = watchConsole();
  const agent = await plainAgent(() => {});
  const errors = new Set();
  const store = storeOn(agent, { onError: ({ message }) => errors.add(message.split(":")[0]) });
  const chat = await watch(store);
  for (const message of malformedMessages(chat.id).flat()) {
    agent.raw(message);
    if (message.id) agent.raw({ method: "$/cancel_request", params: { requestId: message.id } });
  }
  agent.sessions.get(chat.id).say("last", "Still here");
  await until(() => chat.rows().includes("Still here"));
  expect([[...errors], logged()]).toEqual([["Skipped a malformed frame"], []]);
  expect(agent.heard("initialize")).toHaveLength(1);
});

test("an agent cannot pose as a tantra server, in an update or in its `_meta`", async () => {
  const { chat, session } = await running();
  session.send("_tantra_notice", { level: "warning", code: "session_deleted", message: "Gone" });
  const _meta = { tantra: { cursor: "0.0" } };
  session.send("agent_message", { messageId: "a", content: [text("Kept")], _meta });
  await until(() => chat.rows().includes("Kept"));
  expect(chat.now()).toMatchObject({ phase: "live", notices: [] });
});
