// What ACP v1 requires of a client, where no other test has it.
import { describe, expect, test } from "vitest";
import { chatWith } from "./chat.js";
import { call, permit, say, startPuppet, text, update } from "./support.js";

describe("plans", () => {
  const items = (planId, content) => ({
    sessionUpdate: "plan_update",
    plan: { type: "items", planId, entries: [{ content, priority: "low", status: "pending" }] },
  });
  const markdown = (planId, content) => ({
    sessionUpdate: "plan_update",
    plan: { type: "markdown", planId, content },
  });
  const removed = (planId) => ({ sessionUpdate: "plan_removed", planId });

  test.each([
    ["an unknown one is removed", [removed("c")], ["B"]],
    ["an earlier one is removed", [removed("a")], ["B"]],
    ["the last one is removed", [removed("b")], ["A"]],
    ["the last one becomes Markdown", [markdown("b", "# B")], ["A"]],
    ["both are removed", [removed("a"), removed("b")], []],
  ])("keep apart when %s", async (_name, steps, shown) => {
    const { play, chat } = await chatWith();
    await play(items("a", "A"), items("b", "B"));
    await play(items("b", "B"), ...steps);
    expect(chat.now().plan.map(({ content }) => content)).toEqual(shown);
  });

  test("a Markdown plan is revised in its card", async () => {
    const { play, ofKind } = await chatWith();
    await play(markdown("a", "first"), markdown("a", "second"));
    expect(ofKind("tool")).toMatchObject([{ content: [{ content: text("second") }] }]);
  });
});

describe("a compaction's summary", () => {
  const patch = (status, summary?) => ({
    sessionUpdate: "compaction_update",
    compactionId: "k",
    status,
    summary,
  });
  const chunk = (value) => ({
    sessionUpdate: "compaction_summary_chunk",
    compactionId: "k",
    content: text(value),
  });

  test.each([
    [[chunk("old"), patch("in_progress", [text("a")]), chunk("b"), patch("completed")], "ab"],
    [[chunk("old"), patch("completed", [])], ""],
    [[patch("completed", [text("once")]), patch("completed")], "once"],
  ])("follows its patches: %#", async (steps, summary) => {
    const { play, chat } = await chatWith();
    await play(...steps);
    expect(chat.now().compactions).toMatchObject([{ summary }]);
  });
});

describe("the agent is not sent", () => {
  test("a sign-in method that it has not listed", async () => {
    const hello = { authMethods: [{ id: "api-key", name: "Key" }] };
    const { play, failure, methods } = await startPuppet({ hello }, { authMethod: "apikey" });
    await play();
    expect(await failure()).toContain("has no sign-in method apikey. It offers: api-key.");
    expect(methods()).toEqual(["initialize"]);
  });

  test("a mode that it has not listed", async () => {
    const modes = { currentModeId: "yolo", availableModes: [{ id: "yolo", name: "Yolo" }] };
    const sessionConfig = { mode: "careful" };
    const { play, failure, methods } = await startPuppet({ modes }, { sessionConfig });
    await play();
    expect(await failure()).toContain("no such mode");
    expect(methods()).toEqual(["initialize", "session/new"]);
  });

  test("session/close, if it lists no capabilities", async () => {
    const { play, agent, methods } = await startPuppet({ hello: { agentCapabilities: null } });
    await play();
    await agent.close();
    expect(methods()).toEqual(["initialize", "session/new", "session/prompt"]);
  });
});

describe("questions", () => {
  const question = (params) => ({
    request: "elicitation/create",
    params: { message: "Connect", ...params },
  });
  const link = question({ mode: "url", elicitationId: "e1", url: "https://example.com/" });
  const complete = (elicitationId) => ({
    notify: "elicitation/complete",
    params: { elicitationId },
  });
  const formWith = (pattern) =>
    question({
      mode: "form",
      requestedSchema: {
        type: "object",
        properties: {
          id: { type: "string", title: "Ticket", pattern },
          urgent: { type: "boolean" },
        },
      },
    });

  test("an opened link's completion shows once, and an unknown one is ignored", async () => {
    const { begin, chat, ended } = await chatWith({ permissions: "ask" });
    begin(link, complete("other"), complete("e1"), complete("e1"), say("Connected."));
    await chat.answer("Connect", true);
    await ended();
    expect(chat.now().notices).toMatchObject([{ message: "Done: Connect" }]);
  });

  test("a link that is completed some other way closes its dialog", async () => {
    const { begin, chat, answers, release } = await chatWith({ permissions: "ask" });
    begin({ ...link, unawaited: true }, { until: "done" }, complete("e1"), { until: "cancel" });
    await chat.until({ ask: { title: "Connect" } });
    release("done");
    await chat.until({ ask: undefined, running: true });
    await expect.poll(answers).toEqual([{ action: "cancel" }]);
  });

  test.each([
    ["^T-\\d+$", "17", "T-17"],
    ["^(a+)+$", `${"a".repeat(40)}!`, "aaa"],
  ])("a text that does not match %s never reaches the agent", async (pattern, wrong, right) => {
    const { begin, chat, ended, answers } = await chatWith({ permissions: "ask" });
    begin(formWith(pattern));
    await chat.answer("Connect", { id: wrong, urgent: true });
    await chat.until({ notices: [{ message: expect.stringContaining(pattern) }] });
    await chat.answer("Connect", { id: right, urgent: true });
    await ended();
    expect(answers()).toEqual([{ action: "accept", content: { id: right, urgent: true } }]);
  });

  test("a pattern that is no regular expression is left for the agent to check", async () => {
    const { begin, chat, ended, answers } = await chatWith({ permissions: "ask" });
    begin(formWith("("));
    await chat.answer("Connect", { id: "any" });
    await ended();
    expect(answers()).toEqual([{ action: "accept", content: { id: "any" } }]);
  });
});

test("a large image is stored once as a file, in its place among the entries", async () => {
  const { begin, ended, chat, ofKind, acp } = await chatWith({ permissions: "ask" });
  const data = Buffer.alloc(30_000, 7).toString("base64");
  const content = [{ type: "content", content: { type: "image", mimeType: "image/png", data } }];
  begin(
    { image: 400_000 },
    say("Look."),
    call({ content }),
    permit(),
    update({ status: "completed", rawOutput: { source: { data } } }),
  );
  await chat.answer("ls", "once");
  await ended();

  const linkOf = (size) => [{ content: { type: "resource_link", mimeType: "image/png", size } }];
  expect(ofKind("tool", "agent")).toMatchObject([
    { content: linkOf(300_000) },
    { text: "Look." },
    { status: "completed", content: linkOf(30_000) },
  ]);
  const link = ofKind("tool")[1].content[0].content;
  const bytes = await acp.runtime.files.read({ id: chat.id, rootId: chat.id }, link);
  expect(Buffer.from(bytes).toString("base64")).toBe(data);
  // The prompt holds the script, and so the image.
  const events = (await acp.runtime.readEvents(chat.id)).filter(({ event }) => !event.input);
  expect(JSON.stringify(events).length).toBeLessThan(10_000);
});

describe("a call that is announced after its request, under another id", () => {
  const rawInput = { path: "a.txt" };
  const asks = permit({ toolCallId: "asked", title: "ls", rawInput });
  const ran = update({ status: "completed" });

  test.each([
    ["joins the card that was allowed", "allow", rawInput, ["completed"]],
    ["has its own card if its input differs", "allow", { path: "b" }, ["failed", "completed"]],
    ["has its own card if that was denied", "deny", rawInput, ["failed", "completed"]],
  ])("%s", async (_name, permissions, input, statuses) => {
    const { play, ofKind } = await chatWith({ permissions });
    await play(asks, call({ rawInput: input }), call({ rawInput: input }), ran);
    expect(ofKind("tool").map(({ status }) => status)).toEqual(statuses);
  });
});
