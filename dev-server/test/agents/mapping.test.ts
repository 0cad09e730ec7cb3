import { describe, expect, test } from "vitest";
import { serve } from "../acp/support/serve.js";
import { openChat } from "../testing/support.js";
import { chatWith } from "./chat.js";
import {
  call,
  permit,
  print,
  puppet,
  say,
  script,
  select,
  startPuppet,
  stop,
  text,
  think,
  update,
} from "./support.js";

const block = (value) => ({ type: "content", content: text(value) });
const usage = (used, rest) => ({ sessionUpdate: "usage_update", used, size: 100, ...rest });

describe("the transcript", () => {
  test("without message ids, chunks of one kind join and entries keep their order", async () => {
    const { play, ofKind } = await chatWith();
    await play(think("a"), think("b"), say("c"), say("d"), call(), think("e"));
    expect(ofKind("thought", "agent", "tool")).toMatchObject([
      { kind: "thought", text: "ab" },
      { kind: "agent", text: "cd" },
      { kind: "tool" },
      { kind: "thought", text: "e" },
    ]);
  });

  test("a new message id starts a new entry", async () => {
    const { play, chat } = await chatWith();
    await play(...["1", "1", "2"].map((messageId) => say(messageId, { messageId })));
    expect(chat.said()).toEqual(["11", "2"]);
  });

  test("a call is revised in place, and a null changes nothing", async () => {
    const { play, ofKind, calls } = await chatWith();
    const diff = { type: "diff", path: "/a.txt", oldText: null, newText: "new\n" };
    await play(
      call({ title: "Edit", kind: "edit", rawInput: {} }),
      update({ title: "Edit a.txt", rawInput: { path: "a.txt" }, content: [diff] }),
      update({ status: "completed", title: null, kind: null, content: null, rawInput: null }),
      update({ _meta: { claudeCode: {} } }),
    );
    expect(ofKind("tool")).toMatchObject([
      {
        title: "Edit a.txt",
        toolKind: "edit",
        status: "completed",
        rawInput: { path: "a.txt" },
        content: [{ changes: [{ operation: "add", path: "/a.txt" }] }],
      },
    ]);
    expect(calls).toMatchObject([{ outcome: "succeeded", input: { path: "a.txt" } }]);
  });

  test("a call that begins as a permission request is one card", async () => {
    const { play, ofKind } = await chatWith({ permissions: "allow" });
    await play(permit({ title: "Run make" }), update({ status: "completed" }));
    expect(ofKind("tool")).toMatchObject([{ title: "Run make", status: "completed" }]);
  });

  test("terminal output streams, and the final content holds it once", async () => {
    const { play, ofKind } = await chatWith();
    const exit = { terminal_exit: { exit_code: 2 } };
    await play(
      call({ kind: "execute" }),
      print("one\ntw"),
      update({ _meta: { terminal_output: { data: "o\n" } } }),
      update({ status: "failed", _meta: exit }),
    );
    expect(ofKind("tool")).toMatchObject([
      { progress: ["one\ntw", "o\n"], content: [block("one\ntwo\n")], rawOutput: { exit_code: 2 } },
    ]);
  });

  test.each([
    ["Check that 3 tests pass", 2],
    ["```console\n3\n```", 1],
    ["Exit code 1\r\n  3\r\n", 1],
  ])("the output 3 beside the text %j makes %i blocks", async (beside, count) => {
    const { play, ofKind } = await chatWith();
    await play(
      call({ kind: "execute", content: [block(beside)] }),
      print("3\n"),
      update({ status: "completed" }),
    );
    expect(ofKind("tool")[0].content).toEqual([block(beside), block("3\n")].slice(0, count));
  });

  test("an answer of null ends the turn as an empty one does, and the session is kept", async () => {
    const { play, session, heard } = await startPuppet();
    await play({ respond: { result: null } });
    await play({ respond: { result: {} } });
    expect(await session.all("turn_completed")).toHaveLength(2);
    expect(heard("session/new")).toHaveLength(1);
  });

  test("an id that comes again is another call", async () => {
    const { play, ofKind } = await chatWith();
    await play(call({ title: "first" }));
    await play(call({ title: "second", status: "completed" }), call({ title: "third" }));
    expect(ofKind("tool").map(({ title, status }) => `${title} ${status}`)).toEqual([
      "first failed",
      "second completed",
      "third failed",
    ]);
  });

  test("what comes after the end of the turn is shown and kept", async () => {
    const { play, release, acp, chat, calls } = await chatWith();
    await play(
      call({ kind: "execute" }),
      stop(),
      { until: "go" },
      print("built\n"),
      update({ status: "completed" }),
      say("The build "),
      say("is done."),
    );
    release("go");
    await chat.untilSaid("is done.");
    await play(say("Next."));
    const reloaded = await openChat(acp, chat.id);
    for (const view of [chat, reloaded]) {
      expect(view.now().entries.filter(({ kind }) => /agent|tool/.test(kind))).toMatchObject([
        { status: "completed", progress: ["built\n"], rawOutput: "" },
        { text: "The build is done.", final: true },
        { text: "Next." },
      ]);
    }
    expect(calls).toHaveLength(1);
  });

  test("the plan and the latest usage survive a reload", async () => {
    const { play, acp, chat } = await chatWith();
    const entries = [{ content: "Read", priority: "high", status: "pending" }];
    await play({ sessionUpdate: "plan", entries }, usage(40), usage(30));
    await (await openChat(acp, chat.id)).until({ plan: entries, usage: { used: 30, size: 100 } });
  });

  test("the agent's slash commands reach a client in their version 2 form", async () => {
    const { client, id } = await (await serve({ agent: puppet().agent })).open();
    const review = { name: "review", description: "Reviews a branch" };
    const kind = { sessionUpdate: "available_commands_update" };
    const listed = { ...kind, availableCommands: [{ ...review, input: { hint: "branch" } }] };
    await client.prompt(id, script(listed));
    expect(await client.update(kind)).toMatchObject({
      availableCommands: [{ type: "command", ...review, input: { type: "text", hint: "branch" } }],
    });
  });

  test("notices, compactions and words added to the prompt are journaled", async () => {
    const { play, session } = await startPuppet();
    await play(
      { sessionUpdate: "notice", severity: "warning", title: "Rate limit" },
      { sessionUpdate: "compaction_summary_chunk", compactionId: "k", content: text("So far") },
      { sessionUpdate: "compaction_update", compactionId: "k", status: "completed" },
      { sessionUpdate: "user_message_chunk", content: text("a\nhook") },
      {
        sessionUpdate: "compaction_update",
        compactionId: "l",
        status: "failed",
        error: "Too long",
      },
    );
    expect(await session.all("notice_raised")).toMatchObject([
      { severity: "warning", title: "Rate limit" },
      { body: "a\nhook" },
      { severity: "warning", body: "Too long" },
    ]);
    expect(await session.all("compaction_applied")).toMatchObject([{ summary: "So far" }]);
  });

  test("the agent may change its own title, but not a person's", async () => {
    const { play, header, runtime, session } = await startPuppet();
    const titled = (title) => ({ sessionUpdate: "session_info_update", title });
    await play(titled("One"), titled("Two"), { sessionUpdate: "session_info_update", _meta: {} });
    await expect.poll(async () => (await header()).title).toBe("Two");
    await runtime.patchHeader(session.id, { title: "Mine" });
    await play(titled("Three"));
    await play();
    expect((await header()).title).toBe("Mine");
  });

  test.each(["max_tokens", "max_turn_requests", "refusal", "cancelled"])(
    "the stop reason %s reaches the page",
    async (stopReason) => {
      const { play, chat } = await chatWith();
      await play(stop(stopReason));
      expect(chat.now().state).toEqual({ state: "idle", stopReason });
    },
  );
});

describe("a turn's report", () => {
  test("has the segments, the count of calls, and the usage as it was given", async () => {
    const agentInfo = { name: "puppet", version: "1" };
    const fake = await startPuppet({ hello: { agentInfo }, options: [select("model", "opus")] });
    const last = usage(0, { cost: { amount: 0, currency: "USD" } });
    const tokens = { totalTokens: 9, inputTokens: 2, outputTokens: 0 };
    await fake.play(
      say("Looking."),
      think("hm"),
      call(),
      call({ toolCallId: "c2" }),
      usage(50),
      last,
      say("Done."),
      stop("end_turn", { usage: { ...tokens, thoughtTokens: null } }),
    );
    const [{ turnId }] = await fake.session.endings();
    expect(fake.turns).toEqual([
      {
        roomId: fake.session.id,
        turnId,
        text: "Looking.\n\nDone.",
        segments: ["Looking.", "Done."],
        toolCalls: 2,
        latencyMs: expect.any(Number),
        stopReason: "end_turn",
        protocolVersion: 1,
        usage: { ...tokens, contextUsed: 0, contextSize: 100, cost: 0, currency: "USD" },
        usageMetadata: {
          protocol: "acp",
          transport: "stdio",
          sessionId: fake.heard("session/prompt")[0].sessionId,
          adapterInfo: agentInfo,
          eventId: turnId,
          prompt: {
            source: "session/prompt",
            scope: "unspecified",
            modelAtStart: "opus",
            stopReason: "end_turn",
          },
          usageReport: {
            reportId: expect.any(String),
            identitySource: "local",
            observedAtMs: expect.any(Number),
            source: "session/update",
            scope: "session",
            modelAtObservation: "opus",
            update: last,
          },
        },
      },
    ]);
  });

  test("usage between prompts reaches the host, and is in neither report", async () => {
    const { play, turns, updates } = await startPuppet();
    await play(stop(), usage(5));
    await expect.poll(() => updates[0]?.usageMetadata.usageReport.update.used).toBe(5);
    await play();
    expect(turns.map((report) => report.usage)).toEqual([{}, {}]);
  });

  test("a callback that throws costs nothing", async () => {
    const fail = () => Promise.reject(new Error("host"));
    const callbacks = { onTurn: fail, onToolCall: fail, onUpdate: fail };
    const { play, session, logger } = await startPuppet({}, callbacks);
    await play(call());
    expect(await session.endings()).toMatchObject([{ stopReason: "completed" }]);
    expect(logger.error).toHaveBeenCalledTimes(3);
  });
});
