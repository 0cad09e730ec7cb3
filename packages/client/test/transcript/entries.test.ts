import { apply, empty } from "tantra-acp/client";
import { describe, expect, test } from "vitest";
import {
  chunk,
  entriesAfter,
  fold,
  meta,
  progress,
  state,
  text,
  thoughtChunk,
  tool,
  whole,
} from "./updates.js";

describe("text", () => {
  test("a user message keeps its blocks as they came", () => {
    const content = [text("look"), { type: "image", data: "AA==", mimeType: "image/png" }];
    expect(entriesAfter({ sessionUpdate: "user_message", messageId: "u", content })).toEqual([
      { kind: "user", id: "u", content },
    ]);
  });

  test("chunks append, and the full message replaces them and is final", () => {
    const streamed = [chunk("m", "Hel"), chunk("m", "lo")];
    expect(entriesAfter(...streamed)).toEqual([
      { kind: "agent", id: "m", text: "Hello", final: false },
    ]);
    expect(entriesAfter(...streamed, whole("agent_message", "m", "Good", "bye"))).toEqual([
      { kind: "agent", id: "m", text: "Goodbye", final: true },
    ]);
  });

  test("a thought and a reply that share an id are two entries, in the order they began", () => {
    expect(entriesAfter(thoughtChunk("m", "a"), chunk("m", "b"), thoughtChunk("m", "c"))).toEqual([
      { kind: "thought", id: "m", text: "ac", final: false },
      { kind: "agent", id: "m", text: "b", final: false },
    ]);
  });

  test("a blank line separates the blocks of a thought, streamed or whole", () => {
    const streamed = entriesAfter(
      whole("agent_thought", "m", "one"),
      thoughtChunk("m", "tw"),
      thoughtChunk("m", "o"),
    );
    expect(streamed).toMatchObject([{ text: "one\n\ntwo", final: false }]);
    expect(entriesAfter(whole("agent_thought", "m", "one", "two"))).toMatchObject([
      { text: "one\n\ntwo", final: true },
    ]);
  });

  test("a chunk after a final reply continues it with no gap", () => {
    expect(entriesAfter(whole("agent_message", "m", "a"), chunk("m", "b"))).toMatchObject([
      { text: "ab", final: false },
    ]);
  });

  test("absent content keeps the text, and null clears it", () => {
    const upsert = { sessionUpdate: "agent_message", messageId: "m" };
    expect(entriesAfter(chunk("m", "a"), upsert)).toMatchObject([{ text: "a" }]);
    expect(entriesAfter(chunk("m", "a"), { ...upsert, content: null })).toMatchObject([
      { text: "" },
    ]);
  });
});

describe("tools", () => {
  test("fields merge, ACP's kind becomes toolKind, and null clears a field", () => {
    expect(
      entriesAfter(
        tool("t", { name: "sh", title: "Run", kind: "execute", status: "pending", rawInput: [1] }),
        tool("t", { status: "completed", rawOutput: 0, title: null }),
      ),
    ).toStrictEqual([
      {
        kind: "tool",
        id: "t",
        name: "sh",
        toolKind: "execute",
        status: "completed",
        rawInput: [1],
        rawOutput: 0,
        progress: [],
      },
    ]);
  });

  test.each(["completed", "failed"])("chunks are progress until the tool is %s", (status) => {
    expect(
      entriesAfter(
        tool("t", { status: "in_progress" }),
        progress("t", "a"),
        progress("t", "b"),
        tool("t", { status, rawOutput: "done" }),
        progress("t", "done"),
      ),
    ).toMatchObject([{ progress: ["a", "b"], rawOutput: "done" }]);
  });

  test("a chunk may come before the tool's first update", () => {
    expect(entriesAfter(progress("t", "a"), tool("t", { name: "sh" }))).toEqual([
      { kind: "tool", id: "t", name: "sh", progress: ["a"] },
    ]);
  });

  test("a chunk that is not text joins the content", () => {
    const diff = { type: "diff", changes: [{ operation: "add", path: "/a" }] };
    expect(entriesAfter({ ...progress("t", ""), content: diff })).toMatchObject([
      { content: [diff], progress: [] },
    ]);
  });
});

describe("messages between agents", () => {
  const message = { ...whole("session_message", "m", "hi"), recipientSessionId: "s" };
  const entry = {
    kind: "message",
    id: "m",
    sender: "c",
    recipient: "s",
    text: "hi",
    finished: false,
    reply: false,
    source: null,
  };

  test.each([{}, { finished: true }, { reply: true }])(
    "one marked %j keeps its ends and its mark",
    (mark) => {
      expect(entriesAfter({ ...message, senderSessionId: "c", ...meta(mark) })).toEqual([
        { ...entry, ...mark },
      ]);
    },
  );

  test("an event has a source and no sender", () => {
    expect(entriesAfter({ ...message, ...meta({ source: "cron" }) })).toEqual([
      { ...entry, sender: null, source: "cron" },
    ]);
  });
});

describe("turns that end early", () => {
  const error = { code: -32603, message: "boom" };

  test.each([
    { stopReason: "cancelled" },
    { stopReason: "_tantra_interrupted" },
    { stopReason: "error", error },
  ])(
    "$stopReason adds a status under its cursor, and the snapshot that repeats it adds none",
    (end) => {
      const ended = state("idle", { ...end, ...meta({ cursor: "9.0" }) });
      expect(entriesAfter(ended, state("idle", end))).toStrictEqual([
        { kind: "status", id: "9.0", ...end },
      ]);
      expect(entriesAfter(state("idle", end))).toEqual([]);
    },
  );

  test.each(["end_turn", "_tantra_finished", "max_turn_requests", "_from_a_later_release"])(
    "%s adds none, and is kept in the state",
    (stopReason) => {
      const view = fold([state("idle", { stopReason, ...meta({ cursor: "9.0" }) })]).sessions.s;
      expect(view).toMatchObject({ entries: [], state: { state: "idle", stopReason } });
    },
  );
});

describe("the rest of a view", () => {
  test("it starts out blank", () => {
    expect(empty()).toEqual({ sessions: {}, roster: {}, requests: {} });
    expect(fold([chunk("m", "a")]).sessions.s).toStrictEqual({
      entries: [expect.anything()],
      state: null,
      title: null,
      updatedAt: null,
      configOptions: [],
      queue: [],
      writerReason: null,
    });
  });

  test("each state replaces the last one whole, and carries its ask", () => {
    const ask = { askId: "a", state: "pending" };
    const asking = fold([
      state("idle", { stopReason: "end_turn" }),
      state("requires_action", meta({ ask })),
    ]);
    expect(asking.sessions.s.state).toStrictEqual({ state: "requires_action", ask });
    expect(fold([state("running")], asking).sessions.s.state).toStrictEqual({ state: "running" });
  });

  test("session info keeps a title that it does not name, and clears one that is null", () => {
    const info = (fields) => ({ sessionUpdate: "session_info_update", ...fields });
    const titled = fold([info({ title: "T", updatedAt: "1" }), info({ updatedAt: "2" })]);
    expect(titled.sessions.s).toMatchObject({ title: "T", updatedAt: "2" });
    expect(fold([info({ title: null })], titled).sessions.s).toMatchObject({
      title: null,
      updatedAt: "2",
    });
  });

  test("config options, the queue and the writer's reason follow their updates", () => {
    const configOptions = [{ configId: "fast", name: "Fast", type: "boolean", currentValue: true }];
    const queue = [{ commandId: "c", content: [text("next")] }];
    const { sessions } = fold([
      { sessionUpdate: "config_option_update", configOptions },
      { sessionUpdate: "_tantra_queue_update", entries: queue },
      { sessionUpdate: "_tantra_writer", writer: false, reason: "replaced" },
    ]);
    expect(sessions.s).toMatchObject({ configOptions, queue, writerReason: "replaced" });
  });
});

describe("identity", () => {
  const repeatable = [
    whole("user_message", "u", "hi"),
    whole("agent_message", "m", "done"),
    whole("session_message", "x", "hi"),
    tool("t", { name: "sh", rawInput: { args: ["-l"] } }),
    state("idle", { stopReason: "cancelled", ...meta({ cursor: "4.0" }) }),
    { sessionUpdate: "session_info_update", title: "T", updatedAt: "1" },
    { sessionUpdate: "_tantra_queue_update", entries: [{ commandId: "c", content: [] }] },
    { sessionUpdate: "subagent_update", sessionId: "c", state: { state: "running" } },
  ];
  const before = fold(repeatable);

  test.each(repeatable)("a repeated $sessionUpdate returns the same transcript", (update) => {
    expect(apply(before, "s", structuredClone(update))).toBe(before);
  });

  test.each([
    { sessionUpdate: "usage_update", used: 1, size: 2 },
    { sessionUpdate: "compaction_update", compactionId: "c", status: "completed" },
    { sessionUpdate: "compaction_summary_chunk", compactionId: "c", content: text("s") },
    { sessionUpdate: "_tantra_notice", level: "warning", code: "unavailable", message: "m" },
    { sessionUpdate: "from_a_later_release" },
    { sessionUpdate: "constructor" },
    chunk("m", ""),
    progress("t", ""),
    { sessionUpdate: "agent_message_chunk", messageId: "m" },
    { sessionUpdate: "agent_message", content: [text("no id")] },
    { sessionUpdate: "tool_call_content_chunk", toolCallId: "t" },
    { sessionUpdate: "subagent_update" },
    { sessionUpdate: "state_update" },
  ])("%j changes nothing, and opens no view", (update) => {
    expect(apply(before, "s", update)).toBe(before);
    expect(apply(before, "other", update)).toBe(before);
  });

  test("a chunk changes one entry and leaves all else as it was", () => {
    const first = apply(before, "other", chunk("m", "a"));
    const second = apply(first, "s", chunk("m", "!"));
    const changed = second.sessions.s.entries.filter(
      (entry, i) => entry !== first.sessions.s.entries[i],
    );
    expect(changed).toMatchObject([{ text: "done!" }]);
    expect(second.sessions.other).toBe(first.sessions.other);
    expect(second.sessions.s.queue).toBe(first.sessions.s.queue);
    expect(second.roster).toBe(first.roster);
    expect(second.requests).toBe(first.requests);
  });

  test("a change of state keeps the array of entries", () => {
    expect(fold([state("running")], before).sessions.s.entries).toBe(before.sessions.s.entries);
  });
});
