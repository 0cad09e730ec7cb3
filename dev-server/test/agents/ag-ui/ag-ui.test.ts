import { agUiAgent } from "tantra-acp/ag-ui";
import { describe, expect, test } from "vitest";
import { restart } from "../../testing/support.js";
import { call, chatWith, HANG, interrupt, result, say } from "./endpoint.js";

const APPROVAL = {
  id: "i1",
  reason: "tool_call",
  toolCallId: "c1",
  responseSchema: { type: "object", properties: { approved: {}, editedArgs: {}, reason: {} } },
};
const asksToRefund = [call("c1", "refund", { sum: 50 }), interrupt(APPROVAL)];
const EDITABLE = { approval: () => ({ editable: true }) };
const refunds = [result("c1", "refunded"), say("m2", "Done.")];
const toolIn = (chat) => chat.now().entries.find(({ kind }) => kind === "tool");

test("reasoning, text, tools and state show, and come back in the next run under their ids", async () => {
  const thinks = [
    { type: "REASONING_MESSAGE_START", messageId: "r1", role: "reasoning" },
    { type: "REASONING_MESSAGE_CONTENT", messageId: "r1", delta: "Hm." },
    { type: "REASONING_MESSAGE_END", messageId: "r1" },
  ];
  const state = [
    { type: "STATE_SNAPSHOT", snapshot: { steps: ["a"] } },
    { type: "STATE_DELTA", delta: [{ op: "add", path: "/steps/-", value: "b" }] },
  ];
  const first = [
    thinks,
    say("m1", "Let me ", "look."),
    call("c1", "find", { id: 7 }),
    result("c1", "late"),
    state,
    say("m2", "It is late."),
    say("m3", "Sorry."),
  ];
  const { chat, runs } = await chatWith([first, [say("m4", "Bye.")]], {
    headers: ({ number }) => ({ authorization: `Bearer ${number}` }),
  });
  chat.send("Where is it?");
  await chat.until({
    title: "Where is it?",
    running: false,
    entries: [
      { kind: "user" },
      { kind: "thought", text: "Hm." },
      { kind: "agent", text: "Let me look." },
      { kind: "tool", name: "find", rawInput: { id: 7 }, rawOutput: "late", status: "completed" },
      { part: { name: "state", data: { steps: ["a", "b"] } } },
      { text: "It is late." },
      { text: "Sorry." },
    ],
  });

  chat.send("Thanks");
  await chat.untilSaid("Bye.");
  expect(runs[1]).toMatchObject({
    threadId: chat.id,
    headers: { authorization: "Bearer 2" },
    state: { steps: ["a", "b"] },
    messages: [
      { id: runs[0].messages[0].id, role: "user", content: "Where is it?" },
      {
        id: "m1",
        content: "Let me look.",
        toolCalls: [{ id: "c1", function: { name: "find", arguments: '{"id":7}' } }],
      },
      { id: "result-c1", role: "tool", toolCallId: "c1", content: "late" },
      { id: "m2", content: "It is late." },
      { id: "m3", content: "Sorry." },
      { role: "user", content: "Thanks" },
    ],
  });
});

test("a number that a double cannot hold keeps its digits, on the page and on its way back", async () => {
  const id = "2512292042121000001";
  const [start, args, end] = call("c1", "refund", {});
  const events = [
    { type: "RUN_STARTED", threadId: "t", runId: "r" },
    { type: "STATE_SNAPSHOT", snapshot: { id: "ID" } },
    start,
    { ...args, delta: `{"id":${id}}` },
    end,
    { ...interrupt(APPROVAL), threadId: "t", runId: "r" },
  ];
  const body = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
  const asks = (response) =>
    response
      .writeHead(200, { "Content-Type": "text/event-stream" })
      .end(body.replaceAll('"ID"', id));
  const { chat, runs } = await chatWith([asks, refunds], EDITABLE);
  chat.send("Refund it");
  await chat.until({ ask: { editable: false, toolCall: { rawInput: { id } } } });
  await chat.answer("Run refund?", true);
  await chat.untilSaid("Done.");
  expect(runs[1].state).toEqual({ id });
  expect(runs[1].messages[1].toolCalls[0].function.arguments).toBe(`{"id":${id}}`);
});

test("a run carries the newest files that fit, and a prompt whose own do not fit fails", async () => {
  const options = { accepts: ["image/*"], maxRequestFileBytes: 10 };
  const { chat, runs } = await chatWith([[say("m1", "One.")], [say("m2", "Two.")]], options);
  const send = (name, size) =>
    chat.send(name, { files: [new File([new Uint8Array(size)], name, { type: "image/png" })] });
  send("a.png", 6);
  await chat.untilSaid("One.");
  send("huge.png", 11);
  await chat.until({ state: { error: { message: expect.stringContaining("smaller files") } } });
  send("b.png", 6);
  await chat.untilSaid("Two.");
  const sent = runs[1].messages.filter(({ role }) => role === "user");
  expect(sent.map(({ content }) => content[1].type)).toEqual(["text", "text", "image"]);
  expect(chat.now().notices).toMatchObject([
    { description: expect.stringContaining("sees a.png.") },
  ]);
});

describe("an interrupt", () => {
  test("is an approval that outlives a restart", async () => {
    const { acp, chat, runs } = await chatWith([asksToRefund, refunds]);
    chat.send("Refund it");
    await chat.until({ ask: { title: "Run refund?", editable: false } });
    const { askId } = chat.now().ask;
    await restart(acp, chat);
    await chat.until({ ask: { askId, status: "answerable" } });
    chat.now().ask.respond(true);
    await chat.untilSaid("Done.");
    expect(toolIn(chat)).toMatchObject({ status: "completed", rawOutput: "refunded" });
    expect(runs.map(({ resume }) => resume)).toEqual([
      undefined,
      [{ interruptId: "i1", status: "resolved", payload: { approved: true } }],
    ]);
  });

  test.each([
    [
      { allow: true, input: { sum: 20 } },
      { approved: true, editedArgs: { sum: 20 } },
      { rawInput: { sum: 20 } },
    ],
    [
      { allow: false, reason: "Ask finance" },
      { approved: false, reason: "Ask finance" },
      { status: "failed" },
    ],
  ])("takes the answer %j", async (answer, payload, card) => {
    const { chat, runs } = await chatWith([asksToRefund, refunds], EDITABLE);
    chat.send("Refund it");
    await chat.answer("Run refund?", answer);
    await chat.untilSaid("Done.");
    expect(runs[1].resume[0].payload).toEqual(payload);
    expect(toolIn(chat)).toMatchObject(card);
  });

  test.each([
    [{ type: "object", properties: { port: { type: "integer" } } }, { port: 80 }],
    [{ type: "string", enum: ["small", "large"] }, "large"],
    [{ type: "boolean" }, false],
    [undefined, "Anything"],
  ])("with the schema %j is a question", async (responseSchema, answer) => {
    const asks = interrupt({
      id: "i1",
      reason: "input_required",
      message: "Which?",
      responseSchema,
    });
    const { chat, runs } = await chatWith([[asks], [say("m1", "Noted.")]]);
    chat.send("Go");
    await chat.answer("Which?", answer);
    await chat.untilSaid("Noted.");
    expect(runs[1].resume).toEqual([{ interruptId: "i1", status: "resolved", payload: answer }]);
  });

  test.each([
    ["its own", { expiresAt: "2020-01-01T00:00:00Z" }, 60_000, { status: "cancelled" }],
    [
      "the app's",
      { expiresAt: "9999-01-01T00:00:00Z" },
      1,
      { payload: { approved: false, reason: expect.stringContaining("nobody answered") } },
    ],
  ])("ends unanswered at %s deadline", async (_name, limit, expiresInMs, entry) => {
    const asks = [asksToRefund[0], interrupt({ ...APPROVAL, ...limit })];
    const approval = () => ({ expiresInMs });
    const { chat, runs } = await chatWith([asks, [say("m2", "Too late.")]], { approval });
    chat.send("Refund it");
    await chat.untilSaid("Too late.");
    expect(runs[1].resume).toMatchObject([entry]);
    expect(toolIn(chat).outcome).toBe("expired");
  });

  test("about a tool that is always allowed is answered without a dialog", async () => {
    const again = [
      result("c1", "refunded"),
      call("c2", "refund", { sum: 60 }),
      interrupt({ ...APPROVAL, id: "i2", toolCallId: "c2" }),
    ];
    const last = [result("c2", "refunded"), say("m2", "Done.")];
    const approval = () => ({ remember: true });
    const { chat, runs } = await chatWith([asksToRefund, again, last], { approval });
    chat.send("Refund both");
    await chat.answer("Run refund?", { allow: true, remember: true });
    await chat.untilSaid("Done.");
    expect(runs[2].resume).toMatchObject([{ interruptId: "i2", payload: { approved: true } }]);
  });

  test("is asked again if its tool's version has changed since", async () => {
    let version = "dollars";
    const approval = () => ({ version });
    const { acp, chat, runs } = await chatWith([asksToRefund, refunds], { approval });
    chat.send("Refund it");
    await chat.until({ ask: { title: "Run refund?" } });
    version = "cents";
    await restart(acp, chat);
    await chat.answer("Run refund?", true);
    await chat.answer("The tool has changed since this was approved. Run refund?", false);
    await chat.untilSaid("Done.");
    expect(runs[1].resume).toMatchObject([{ payload: { approved: false } }]);
  });

  test("that Stop leaves open is cancelled in the next run", async () => {
    const { chat, runs } = await chatWith([
      asksToRefund,
      [say("m2", "Fine.")],
      [say("m3", "Still.")],
    ]);
    chat.send("Refund it");
    await chat.until({ ask: { title: "Run refund?" } });
    chat.cancel();
    await chat.until({ running: false });
    chat.send("Never mind");
    chat.send("Hello?");
    await chat.untilSaid("Still.");
    expect(runs.map(({ resume }) => resume)).toEqual([
      undefined,
      [{ interruptId: "i1", status: "cancelled" }],
      undefined,
    ]);
  });

  test("is not approved twice when the server dies with the answer on its way", async () => {
    const { acp, chat, runs } = await chatWith([
      asksToRefund,
      () => {},
      [say("m2", "I will check.")],
    ]);
    chat.send("Refund it");
    await chat.answer("Run refund?", true);
    await expect.poll(() => runs).toHaveLength(2);
    await acp.restart();
    await chat.untilSaid("I will check.");
    expect(runs[2].resume).toEqual([{ interruptId: "i1", status: "cancelled" }]);
    expect(runs[2].messages.at(-1).content).toContain("outcome is unknown");
  });
});

test("Stop ends the request, and keeps the text", async () => {
  const { chat, runs } = await chatWith([[say("m1", "One ").slice(0, -1), HANG]]);
  chat.send("Count");
  await chat.untilSaid("One ");
  chat.cancel();
  await runs[0].closed;
  await chat.until({ state: { stopReason: "cancelled" }, entries: [{}, { text: "One " }, {}] });
});

describe("a turn fails with the cause", () => {
  const stream = (text) => (response) =>
    response.writeHead(200, { "Content-Type": "text/event-stream" }).end(text);
  const started = 'data: {"type":"RUN_STARTED","threadId":"t","runId":"r"}\n\n';

  test.each([
    ["an error status", (response) => response.writeHead(503).end("Try later"), /HTTP 503$/],
    [
      "an error event",
      [{ type: "RUN_ERROR", message: "Out of credit" }],
      /^The agent failed\. The server's log has the cause\.$/,
    ],
    ["a frame that is not JSON", stream("data: <html>\n\n"), /not AG-UI/],
    [
      "an event out of order",
      stream(`${started}data: {"type":"TEXT_MESSAGE_END","messageId":"m"}\n\n`),
      /not AG-UI/,
    ],
    ["a stream that ends early", stream(started), /ended before/],
    ["a socket that is cut", (response) => response.destroy(), /connection to the agent failed/],
    ["silence", () => {}, /sent nothing for 0.5 s/, { idleTimeoutMs: 500 }],
    [
      "a schema with no form",
      [
        interrupt({
          id: "i",
          reason: "why",
          responseSchema: { properties: { a: { type: "object" } } },
        }),
      ],
      /no form can show/,
    ],
  ])("%s", async (_name, script, message, options?) => {
    const { chat } = await chatWith([script], options);
    chat.send("Go");
    await chat.until({
      state: { stopReason: "error", error: { message: expect.stringMatching(message) } },
    });
  });

  test("an endpoint that is down, whose address it does not show", async () => {
    const { chat, stop } = await chatWith([]);
    stop();
    chat.send("Go");
    await chat.until({
      state: { error: { message: "The connection to the agent failed (ECONNREFUSED)" } },
    });
  });
});

test("a missing address is refused at once", () => {
  expect(() => agUiAgent({ url: "localhost:8000" })).toThrow(/needs the endpoint's address/);
});

test("no run is sent on a kept connection, which the endpoint may be closing", async () => {
  const { chat, runs } = await chatWith([[say("m1", "One.")], [say("m2", "Two.")]]);
  for (const said of ["One.", "Two."]) {
    chat.send("Go on");
    await chat.untilSaid(said);
    await chat.until({ running: false });
  }
  expect(runs[1].port).not.toBe(runs[0].port);
});
