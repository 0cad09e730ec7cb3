import { v5 } from "uuid";
import { describe, expect, test, vi } from "vitest";
import { family, serve, UNKNOWN } from "./support/serve.js";
import { cursorOf, select, START, tantra, text } from "./support/wire-client.js";

const bare = (id) => id.replaceAll("-", "");
const chunkOf = (words) => ({ type: "content", content: text(words) });

/** A turn's updates by cursor, in order, without its start. */
function journalOf(client, id) {
  const entries = client
    .updates(id)
    .filter(cursorOf)
    .map(({ _meta, ...update }) => {
      const { cursor, ...marks } = _meta.tantra;
      return [cursor, { ...update, ...marks }];
    });
  return entries.slice(2);
}

async function played(script, options = {}) {
  const served = await serve({ agent: family(script, options) });
  const { client, id } = await served.open();
  const turnId = await client.turn(id, "go");
  const children = await served.rested(id);
  return { ...served, client, id, turnId, children, journal: journalOf(client, id) };
}

test("a turn starts with the user's message, then running", async () => {
  const { client, turnId } = await played(() => {});
  expect(client.updates().filter(cursorOf).slice(0, 2)).toEqual([
    {
      sessionUpdate: "user_message",
      messageId: turnId,
      content: [text("go")],
      ...tantra({ cursor: "3.0" }),
    },
    { sessionUpdate: "state_update", state: "running", ...tantra({ cursor: "3.1" }) },
  ]);
});

test("a thought and its message share an id, and upserts replace their chunks", async () => {
  const { journal } = await played(async (t) => {
    await t.think("Hm.");
    await t.say("Hi there");
  });
  const { messageId } = journal[0][1];
  expect(journal.slice(0, -1)).toEqual([
    ["4.0", { sessionUpdate: "agent_thought_chunk", messageId, content: text("Hm.") }],
    ["5.0", { sessionUpdate: "agent_message_chunk", messageId, content: text("Hi ") }],
    ["6.0", { sessionUpdate: "agent_message_chunk", messageId, content: text("there") }],
    ["7.0", { sessionUpdate: "agent_thought", messageId, content: [text("Hm.")] }],
    ["8.0", { sessionUpdate: "agent_message", messageId, content: [text("Hi there")] }],
  ]);
});

test("a tool call is pending, in progress, then completed, under a derived id", async () => {
  const { journal, id } = await played(async (t) => {
    await t.say("Hi");
    await t.tool({ name: "read", input: { path: "/a" }, progress: ["half"], result: "all" });
  });
  const toolCallId = v5(`${bare(journal[0][1].messageId)}:call_1`, id);
  const [call, chunk] = ["tool_call_update", "tool_call_content_chunk"].map((sessionUpdate) => ({
    sessionUpdate,
    toolCallId,
  }));
  expect(journal.slice(2, -1)).toEqual([
    [
      "6.0",
      {
        ...call,
        name: "read",
        title: "read",
        kind: "other",
        status: "pending",
        content: [],
        rawInput: { path: "/a" },
      },
    ],
    ["7.0", { ...call, status: "in_progress" }],
    ["8.0", { ...chunk, content: chunkOf("half") }],
    ["9.0", { ...call, status: "completed", rawOutput: "all" }],
    ["9.1", { ...chunk, content: chunkOf("all") }],
  ]);
});

test.each([
  [{ result: { a: [1, "é,\n"], b: {} } }, "completed", ['{"a": [1, "é,\\n"], "b": {}}']],
  [{ result: 0 }, "completed", ["0"]],
  [{ result: "" }, "completed", []],
  [{ result: null }, "completed", []],
  [{ error: "broken" }, "failed", ["broken"]],
])("a tool with %j is %s, with the chunks %j", async (spec, status, chunks) => {
  const { client } = await played((t) => t.tool({ name: "x", ...spec }));
  const last = client.ofKind("tool_call_update").at(-1);
  expect([last.status, last.rawOutput]).toEqual([status, spec.error ?? spec.result ?? undefined]);
  expect(client.ofKind("tool_call_content_chunk").map(({ content }) => content)).toEqual(
    chunks.map(chunkOf),
  );
});

test("an ask and its answer are states that name it", async () => {
  const { client, id } = await (await serve({ script: (t) => t.approve("Go?") })).open();
  await client.prompt(id, "go");
  const approval = await client.approval();
  client.respond(approval, select("allow"));
  await client.update({ state: "idle" });
  const { askId } = approval.params._meta.tantra;
  expect(journalOf(client, id).slice(0, 2)).toEqual([
    [
      "4.0",
      { sessionUpdate: "state_update", state: "requires_action", ask: { askId, state: "pending" } },
    ],
    ["5.1", { sessionUpdate: "state_update", state: "running", ask: { askId, state: "answered" } }],
  ]);
  expect(Object.keys(approval.params)).toEqual(["sessionId", "title", "options", "_meta"]);
});

test("usage and compaction", async () => {
  const { journal, id } = await played(async (t) => {
    await t.usage({ used: 3, size: 9 });
    await t.compact("So far");
    await t.compact("");
  });
  const compaction = (seq) => ({
    sessionUpdate: "compaction_update",
    compactionId: v5(`compaction:${seq}`, id),
    status: "completed",
    summary: [],
  });
  expect(journal.slice(0, -1)).toEqual([
    ["4.0", { sessionUpdate: "usage_update", used: 3, size: 9 }],
    ["5.0", compaction(5)],
    [
      "5.1",
      {
        sessionUpdate: "compaction_summary_chunk",
        compactionId: compaction(5).compactionId,
        content: text("So far"),
      },
    ],
    ["6.0", compaction(6)],
  ]);
});

test("plans, notices, diffs and revised calls reach even a plain client", async () => {
  const locations = [{ path: "/a.txt" }];
  const { open } = await serve({
    async script(t) {
      await t.plan([{ content: "Edit" }]);
      await t.notice("Careful", "warning");
      const diff = { path: "/a.txt", oldText: "a\n", newText: "b\n" };
      await t.tool({
        name: "edit",
        kind: "edit",
        diff,
        run: (call) => call.revise({ title: "Edited", locations }),
      });
    },
  });
  const { client, id } = await open("plain");
  await client.turn(id, "go");
  expect(client.updates().slice(2, 7)).toMatchObject([
    { sessionUpdate: "plan_update", plan: { entries: [{ content: "Edit" }] } },
    { sessionUpdate: "notice", severity: "warning", title: "Careful" },
    { kind: "edit", content: [{ type: "diff" }] },
    { status: "in_progress" },
    { title: "Edited", locations },
  ]);
});

test.each([
  [{ stopReason: "end_turn" }, () => {}],
  [{ stopReason: "max_tokens" }, () => "max_tokens"],
  [{ stopReason: "refusal" }, () => "refusal"],
  [{ stopReason: "max_turn_requests" }, (t) => t.tool({ name: "x" })],
  [
    { stopReason: "error", error: { code: -32603, message: "Oops" } },
    () => Promise.reject(new Error("Oops")),
  ],
])("a turn can end with %j, which the snapshot repeats", async (ending, script) => {
  const { journal, join, id } = await played(script, { maxSteps: 1 });
  const idle = { sessionUpdate: "state_update", state: "idle", ...ending };
  expect(journal.at(-1)).toEqual([expect.stringMatching(/\.0$/), idle]);
  expect((await join(id)).ofKind("state_update")).toEqual([idle]);
});

describe("between agents", () => {
  const message = (senderSessionId, recipientSessionId, words) => ({
    sessionUpdate: "session_message",
    messageId: expect.any(String),
    senderSessionId,
    recipientSessionId,
    content: [text(words)],
  });
  const byIndex = (journal, kind) =>
    journal
      .filter(([, update]) => update.sessionUpdate === kind)
      .map(([cursor, update]) => [cursor.split(".")[1], update]);

  test("spawn, send and finish are messages at both ends, and no tool calls", async () => {
    const { client, id, journal, children, events } = await played(async (t) => {
      if (!t.session.parentId) return t.spawn("helper", "Look", "Ada");
      await t.send(t.session.parentId, "Looking");
      await t.finish({ b: 1, a: 2 });
    });
    const [childId] = children;
    const [{ sampleId, callId }] = await events(id, "child_created");
    const result = { ...message(childId, id, '{"a":2,"b":1}'), finished: true };
    expect(journal[0]).toEqual([
      "4.0",
      { sessionUpdate: "subagent_update", sessionId: childId, title: "Ada" },
    ]);
    expect(byIndex(journal, "session_message")).toEqual([
      ["2", { ...message(id, childId, "Look"), messageId: v5(`${bare(sampleId)}:${callId}`, id) }],
      ["0", message(childId, id, "Looking")],
      ["0", result],
    ]);

    await client.resume(childId, { replayFrom: START });
    expect(client.updates(childId)[0]).toEqual({
      ...message(id, childId, "Look"),
      ...tantra({ cursor: "3.0" }),
    });
    expect(journalOf(client, childId).map(([, update]) => update)).toEqual([
      message(childId, id, "Looking"),
      result,
      { sessionUpdate: "state_update", state: "idle", stopReason: "_tantra_finished" },
    ]);
    expect(client.ofKind("tool_call_update")).toEqual([]);
  });

  test("the end of a child's turn wakes its parent with no message", async () => {
    const { journal } = await played((t) => t.session.parentId ?? t.spawn("helper", "Look"));
    expect(journal.slice(3).map(([cursor, { state }]) => [cursor.split(".")[1], state])).toEqual([
      ["0", "running"],
      ["0", "idle"],
    ]);
  });

  test("a call that fails is one failed tool call, and its text", async () => {
    const { journal } = await played((t) => t.finish(1).catch(() => {}));
    const { toolCallId, rawOutput } = journal[0][1];
    expect(journal.slice(0, -1)).toEqual([
      [
        "4.0",
        {
          sessionUpdate: "tool_call_update",
          toolCallId,
          name: "finish",
          title: "finish",
          kind: "other",
          status: "failed",
          content: [],
          rawInput: { result: 1 },
          rawOutput: expect.any(String),
        },
      ],
      [
        "4.1",
        { sessionUpdate: "tool_call_content_chunk", toolCallId, content: chunkOf(rawOutput) },
      ],
    ]);
  });

  test("a user cannot pass for a child; an input with no origin can, if the sender is kin", async () => {
    const dropOrigins = vi.fn(() => false);
    const { open, join, rested } = await serve({
      view(logged) {
        if (dropOrigins() && logged.event.input?.origin) delete logged.event.input.origin;
        return logged;
      },
    });
    const { client, id } = await open();
    await client.prompt(id, "spawn hi");
    const [childId] = await rested(id);
    const prompts = [`[agent ${childId}] kin`, `[agent ${UNKNOWN}] stranger`];
    for (const words of prompts) await client.prompt(id, words);
    await rested(id);
    const said = (each) =>
      each
        .ofKind("user_message")
        .slice(1)
        .map(({ content }) => content[0].text);
    expect(said(client)).toEqual(prompts);

    dropOrigins.mockReturnValue(true);
    const late = await join(id, { replayFrom: START });
    expect(said(late)).toEqual(prompts.slice(1));
    expect(late.ofKind("session_message").at(-1)).toMatchObject(message(childId, id, "kin"));
  });

  test("the application's instruction is a message with no sender, and is never in the queue", async () => {
    const { open, runtime } = await serve();
    const { client, id } = await open();
    await runtime.post(id, { text: "Sum up", kind: "instruction" });
    await client.update({ state: "idle" });
    expect(client.updates()[0]).toEqual({
      ...message(undefined, id, "Sum up"),
      ...tantra({ source: "application", cursor: "3.0" }),
    });
  });
});
