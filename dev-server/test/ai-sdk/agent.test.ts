import { hasToolCall, tool } from "ai";
import { aiSdkAgent } from "tantra-acp/ai";
import { outcomeOf } from "tantra-acp/client";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { call, chatWith, finish, HANG, IS_SEVEN, modelOf, promptOf, text } from "./support.js";

const forever = new Promise(() => {});
const anyInput = z.looseObject({});
const toolOf = (execute, more = {}) => tool({ inputSchema: anyInput, execute, ...more });

/** A refund that needs approval, in the way of the installed version. It takes dollars and runs on cents. */
function refunding(execute, others = {}) {
  const inputSchema = z.object({ sum: z.number().transform((dollars) => dollars * 100) });
  const refund = tool({ inputSchema, execute, ...(!IS_SEVEN && { needsApproval: true }) });
  return {
    tools: { refund, ...others },
    ...(IS_SEVEN && { toolApproval: { refund: "user-approval" } }),
  };
}

test("streams reasoning, text, sources and usage, names the session, and keeps the history", async () => {
  const source = { type: "source", sourceType: "url", id: "s", url: "https://a.test/", title: "A" };
  const thought = [
    { type: "reasoning-start", id: "r" },
    { type: "reasoning-delta", id: "r", delta: "Hm." },
    { type: "reasoning-end", id: "r" },
  ];
  const model = modelOf([thought, text("Hel", "lo."), source], [text("Again.")]);
  const chat = await chatWith(aiSdkAgent({ model, system: "Be brief." }, { contextWindow: 1000 }));
  await chat.say("Where is my order?");
  await chat.say("And now?");

  expect(chat.now()).toMatchObject({
    title: "Where is my order?",
    usage: { used: 120, size: 1000 },
  });
  expect(chat.now().entries.slice(1, 3)).toMatchObject([
    { kind: "thought", text: "Hm." },
    { kind: "agent", text: "Hello.", sources: [{ url: "https://a.test/", title: "A" }] },
  ]);
  expect(promptOf(model)).toEqual([
    "system Be brief.",
    "user Where is my order?",
    "reasoning Hm.",
    "assistant Hello.",
    "user And now?",
  ]);
});

test("takes its options from the turn, its model from the picker, and a title from the app", async () => {
  const models = { small: modelOf([text("small")]), large: modelOf([text("large")]) };
  const agent = aiSdkAgent((turn) => ({ system: `Turn ${turn.number}` }), {
    models,
    title: () => "Named",
  });
  const chat = await chatWith(agent);
  await chat.say("one");
  await chat.acp.runtime.patchHeader(chat.id, { model: "large" });
  await chat.say("two");
  expect(chat.said()).toEqual(["small", "large"]);
  expect(promptOf(models.large)[0]).toBe("system Turn 2");
  expect(chat.now()).toMatchObject({ title: "Named", configOptions: [{ currentValue: "large" }] });
});

test("gives the model each prompt's context and files, and shows a file that it makes", async () => {
  const drawn = { type: "file", mediaType: "image/png", data: new Uint8Array([1, 2]) };
  const model = modelOf([text("Seen.")], [drawn]);
  const chat = await chatWith(aiSdkAgent({ model }));
  const files = [
    new File([new Uint8Array([137, 80])], "box.png", { type: "image/png" }),
    new File(["a,b"], "rows.csv", { type: "text/csv" }),
  ];
  await chat.say("Why?", { files, context: { order: "A-17" } });
  await chat.say("And?");
  expect(promptOf(model)).toEqual([
    'user <context>{"order":"A-17"}</context>',
    "file box.png image/png",
    'user <file name="rows.csv">\na,b\n</file>',
    "user Why?",
    "assistant Seen.",
    "user And?",
  ]);
  expect(JSON.stringify(chat.now().entries.at(-1))).toContain("image.png");
});

test("a tool with no execute is handed to the browser, and its result goes to the model", async () => {
  const model = modelOf([call("a", "navigate", { to: "A-17" })], [text("There.")]);
  const chat = await chatWith(aiSdkAgent({ model, tools: { navigate: toolOf(undefined) } }));
  chat.begin("go");
  const { runtime } = chat.acp;
  const turn = async () => (await runtime.header(chat.id)).turn;
  await expect.poll(turn).toMatchObject({ durable: { state: "waiting" }, clientCalls: [{}] });
  const [{ sampleId, callId }] = (await turn()).clientCalls;
  const run = { sessionId: chat.id, call: { sampleId, callId }, runId: "r" };
  await runtime.startClientRun(await runtime.claimWriter(chat.id), run);
  await runtime.finishClientRun(chat.id, run, { result: "shown" });
  await chat.ended();
  expect(promptOf(model)).toEqual(["user go", 'call navigate {"to":"A-17"}', "text shown"]);
});

test("an agent with no model is refused at once", () => {
  expect(() => aiSdkAgent({ system: "Hello" })).toThrow("aiSdkAgent needs a model");
});

describe("tools", () => {
  test("show their input as it streams, run in parallel, and feed the next steps", async () => {
    const [typed, both] = [latch(), latch()];
    let running = 0;
    const look = toolOf(async ({ id }) => {
      if (++running === 2) both.resolve();
      await both.promise;
      return { id };
    });
    const streamed = [
      { type: "tool-input-start", id: "a", toolName: "look" },
      { type: "tool-input-delta", id: "a", delta: '{"id":"A-' },
      typed.promise,
      { type: "tool-input-delta", id: "a", delta: '17"}' },
      { type: "tool-input-end", id: "a" },
    ];
    const model = modelOf(
      [streamed, call("a", "look", { id: "A-17" }), call("b", "look", { id: "B" })],
      [call("a", "broken"), call("c", "missing")],
      [text("Done.")],
    );
    const broken = toolOf(() => Promise.reject(new Error("No stock")));
    const chat = await chatWith(aiSdkAgent({ model, tools: { look, broken } }));
    chat.begin("go");
    await expect
      .poll(() => chat.ofKind("tool"))
      .toMatchObject([{ status: "pending", rawInput: { id: "A-" } }]);
    typed.resolve();
    await chat.ended();

    expect(chat.ofKind("tool").map(outcomeOf)).toEqual([
      "succeeded",
      "succeeded",
      "failed",
      "failed",
    ]);
    expect(chat.said()).toEqual(["Done."]);
    expect(await chat.acp.wireLog()).not.toContain("No stock");
    expect(String(chat.logger.error.mock.calls)).toContain("No stock");
    await chat.say("more");
    expect(promptOf(model)).toEqual([
      "user go",
      'call look {"id":"A-17"}',
      'call look {"id":"B"}',
      'json {"id":"A-17"}',
      'json {"id":"B"}',
      "call broken {}",
      "call missing {}",
      expect.stringMatching(/^error-text (Error: )?No stock$/),
      expect.stringMatching(/^error-text .*missing/),
      "assistant Done.",
      "user more",
    ]);
  });

  test("that yield show each value, and toModelOutput shapes the history", async () => {
    const seen = latch();
    const execute = async function* () {
      yield "half";
      await seen.promise;
      yield "whole";
    };
    const toModelOutput = ({ output }) => ({ type: "text", value: output.toUpperCase() });
    const model = modelOf([call("a", "work")], [text("Done.")]);
    const chat = await chatWith(
      aiSdkAgent({ model, tools: { work: toolOf(execute, { toModelOutput }) } }),
    );
    chat.begin("go");
    await expect
      .poll(() => chat.ofKind("tool"))
      .toMatchObject([{ status: "in_progress", rawOutput: "half" }]);
    seen.resolve();
    await chat.ended();
    await chat.say("more");
    expect(promptOf(model)).toContain("text WHOLE");
  });

  test("that the provider runs are shown, and sent back", async () => {
    const own = { providerExecuted: true, dynamic: true };
    const result = {
      type: "tool-result",
      toolCallId: "a",
      toolName: "search",
      result: "hit",
      ...own,
    };
    const model = modelOf([call("a", "search", {}, own), result, text("Found."), finish("stop")]);
    const chat = await chatWith(aiSdkAgent({ model }));
    await chat.say("go");
    expect(chat.ofKind("tool")).toMatchObject([{ status: "completed", rawOutput: "hit" }]);
    await chat.say("more");
    expect(promptOf(model)).toEqual([
      "user go",
      "call search {}",
      "text hit",
      "assistant Found.",
      "user more",
    ]);
  });

  test.each([
    ["at 20 steps", undefined, 20, "max_turn_requests"],
    ["at the app's own condition", hasToolCall("work"), 1, "end_turn"],
  ])("stop %s", async (_when, stopWhen, steps, stopReason) => {
    const model = modelOf([call("a", "work")]);
    const chat = await chatWith(
      aiSdkAgent({ model, stopWhen, tools: { work: toolOf(() => "ok") } }),
    );
    await chat.say("go");
    expect([model.doStreamCalls.length, chat.now().state.stopReason]).toEqual([steps, stopReason]);
  });
});

describe("a number with more digits than a double holds", () => {
  const input = '{"id":2512292042121000001}';
  const streamed = [
    { type: "tool-input-start", id: "a", toolName: "refund" },
    { type: "tool-input-delta", id: "a", delta: input },
    { type: "tool-input-end", id: "a" },
  ];

  test.each([
    ["streamed", streamed, true, "2512292042121000001"],
    ["streamed", streamed, false, "2512292042121000001"],
    ["given whole", [], false, "(a number with too many digits)"],
  ])(
    "%s is refused with the cause, and never shown as another (%#)",
    async (_how, parts, needsApproval, id) => {
      const refund = vi.fn();
      const model = modelOf([parts, call("a", "refund", {}, { input })], [text("Sorry.")]);
      const tools = { refund: toolOf(refund, { needsApproval }) };
      const chat = await chatWith(aiSdkAgent({ model, tools }));
      await chat.say("go");
      expect(refund).not.toHaveBeenCalled();
      expect(chat.ofKind("tool")).toMatchObject([{ status: "failed", rawInput: { id } }]);
      expect(promptOf(model).at(-1)).toMatch(/^error-text .*Write that number as a string/);
      expect((await chat.acp.wireLog()) + promptOf(model).join()).not.toContain(
        "2512292042121000000",
      );
    },
  );
});

describe("an approval", () => {
  const asking = () => modelOf([call("a", "refund", { sum: 50 })], [text("Done.")]);

  test("outlives a restart, and the model gets its own reasoning back with the result", async () => {
    const [refund, look] = [vi.fn(() => "sent"), vi.fn(() => "late")];
    const providerMetadata = { mock: { signature: "signed-thought" } };
    const thought = [
      { type: "reasoning-start", id: "r" },
      { type: "reasoning-delta", id: "r", delta: "Hm." },
      { type: "reasoning-end", id: "r", providerMetadata },
    ];
    const calls = [call("a", "refund", { sum: 50 }, { providerMetadata }), call("b", "look")];
    const model = modelOf([thought, calls], [text("Done.")]);
    const chat = await chatWith(
      aiSdkAgent({ model, ...refunding(refund, { look: toolOf(look) }) }),
    );
    chat.begin("go");
    await chat.until({ ask: { toolCall: { rawInput: { sum: 50 } } } });
    const { askId } = chat.now().ask;
    await chat.acp.refuseConnections();
    await chat.acp.restart();
    await chat.until({ ask: { askId, status: "offline" } });
    await chat.acp.acceptConnections();
    chat.store.retry();
    await chat.until({ ask: { askId, status: "answerable" } });
    await chat.answer("Run refund?", true);
    await chat.ended();

    expect(refund.mock.calls).toMatchObject([[{ sum: 5000 }, { toolCallId: "a" }]]);
    expect(look).toHaveBeenCalledOnce();
    expect(promptOf(model).slice(1)).toEqual([
      "reasoning Hm.",
      'call refund {"sum":5000}',
      "call look {}",
      "text sent",
      "text late",
    ]);
    const kept = { providerOptions: providerMetadata };
    expect(model.doStreamCalls[1].prompt[1].content.slice(0, 2)).toMatchObject([kept, kept]);
    expect(await chat.acp.wireLog()).not.toContain("signed-thought");
  });

  test("that is edited runs with the new input, and the model is told", async () => {
    const [model, refund] = [asking(), vi.fn(() => "sent")];
    const chat = await chatWith(aiSdkAgent({ model, ...refunding(refund) }, { editable: true }));
    chat.begin("go");
    await chat.answer("Run refund?", { allow: true, input: { sum: 20 } });
    await chat.ended();
    expect(refund.mock.calls[0][0]).toEqual({ sum: 2000 });
    expect(promptOf(model).slice(1)).toEqual([
      'call refund {"sum":5000}',
      `text The user changed this call's input to {"sum":20} before allowing it.\nsent`,
    ]);
  });

  test.each([
    [{ allow: true, input: { sum: "all" } }, "failed", /^error-text .*The input is not valid/s],
    [{ allow: false, reason: "Ask finance" }, "denied", /^execution-denied .*Ask finance$/],
  ])("answered with %j does not run", async (answer, outcome, told) => {
    const [model, refund] = [asking(), vi.fn()];
    const chat = await chatWith(aiSdkAgent({ model, ...refunding(refund) }, { editable: true }));
    chat.begin("go");
    await chat.answer("Run refund?", answer);
    await chat.ended();
    expect(refund).not.toHaveBeenCalled();
    expect(chat.ofKind("tool").map(outcomeOf)).toEqual([outcome]);
    expect(promptOf(model).at(-1)).toMatch(told);
  });

  test.each([
    [{}, { title: "Run refund?", editable: false }],
    [{ editable: (name) => name === "refund" }, { editable: true }],
    [
      {
        approval: ({ input }, turn) => ({
          title: `${turn.input.text} ${input.sum}?`,
          editable: true,
        }),
      },
      { title: "go 50?", editable: true },
    ],
  ])("is worded, and made editable, only by the app (%#)", async (settings, ask) => {
    const chat = await chatWith(aiSdkAgent({ model: asking(), ...refunding(vi.fn()) }, settings));
    chat.begin("go");
    await chat.until({ ask });
  });

  test.runIf(IS_SEVEN)("that is edited is judged by the app's rules again", async () => {
    const refund = vi.fn();
    const toolApproval = { refund: ({ sum }) => (sum > 10_000 ? "denied" : "user-approval") };
    const options = { model: asking(), ...refunding(refund), toolApproval };
    const chat = await chatWith(aiSdkAgent(options, { editable: true }));
    chat.begin("go");
    await chat.answer("Run refund?", { allow: true, input: { sum: 5000 } });
    await chat.ended();
    expect(chat.ofKind("tool").map(outcomeOf)).toEqual(["denied"]);
    expect(refund).not.toHaveBeenCalled();
  });

  test.runIf(IS_SEVEN)("that the app's rules decide is put to nobody", async () => {
    const [yes, no] = [vi.fn(() => "ok"), vi.fn()];
    const model = modelOf([call("a", "yes"), call("b", "no")], [text("Done.")]);
    const tools = { yes: toolOf(yes), no: toolOf(no) };
    const chat = await chatWith(
      aiSdkAgent({ model, tools, toolApproval: { yes: "approved", no: "denied" } }),
    );
    await chat.say("go");
    expect(chat.ofKind("tool").map(outcomeOf)).toEqual(["succeeded", "denied"]);
    expect(chat.said()).toEqual(["Done."]);
    expect(no).not.toHaveBeenCalled();
  });
});

describe("a restart", () => {
  test("in mid-text keeps that text, and has the model go on", async () => {
    const model = modelOf([text("One two ").slice(0, -1), HANG], [text("three.")]);
    const chat = await chatWith(aiSdkAgent({ model }));
    chat.begin("go");
    await expect.poll(chat.said).toEqual(["One two "]);
    await chat.acp.restart();
    await expect.poll(chat.said).toEqual(["One two ", "three."]);
    await chat.ended();
    expect(promptOf(model)).toEqual([
      "user go",
      "assistant One two ",
      expect.stringContaining("Go on"),
    ]);
    expect(chat.now().state.stopReason).toBe("end_turn");
  });

  test("while a tool runs tells the model that its outcome is unknown", async () => {
    const charge = vi.fn(() => forever);
    const model = modelOf([call("a", "charge")], [text("Let me check.")]);
    const chat = await chatWith(aiSdkAgent({ model, tools: { charge: toolOf(charge) } }));
    chat.begin("go");
    await expect.poll(() => charge).toHaveBeenCalled();
    await chat.acp.restart();
    await expect.poll(chat.said).toEqual(["Let me check."]);
    expect(charge).toHaveBeenCalledOnce();
    expect(chat.ofKind("tool").map(outcomeOf)).toEqual(["unknown"]);
    expect(promptOf(model).at(-1)).toMatch(/^error-text .*outcome is unknown/);
  });
});

test("Stop aborts the request and the tool, and each call in the history has a result", async () => {
  const work = vi.fn(() => forever);
  const halfInput = { type: "tool-input-start", id: "b", toolName: "work" };
  const model = modelOf([call("a", "work")], [text("So"), halfInput, HANG], [text("Fine.")]);
  const chat = await chatWith(aiSdkAgent({ model, tools: { work: toolOf(work) } }));
  for (const [prompt, calls] of [
    ["one", [{ status: "in_progress" }]],
    ["two", [{}, {}]],
  ]) {
    chat.begin(prompt);
    await expect.poll(() => chat.ofKind("tool")).toMatchObject(calls);
    chat.session.cancel();
    await chat.ended();
  }
  await chat.say("three");

  expect(work.mock.calls[0][1].abortSignal.aborted).toBe(true);
  expect(model.doStreamCalls[1].abortSignal.aborted).toBe(true);
  expect(promptOf(model)).toEqual([
    "user one",
    "call work {}",
    expect.stringContaining("stopped this call"),
    "user two",
    "assistant So",
    "call work {}",
    "error-text This call was not run.",
    "user three",
  ]);
  expect(chat.logger.error).not.toHaveBeenCalled();
});

test.each([
  ["length", "max_tokens"],
  ["content-filter", "refusal"],
])("the finish reason %s ends the turn with %s", async (reason, stopReason) => {
  const chat = await chatWith(aiSdkAgent({ model: modelOf([text("Well"), finish(reason)]) }));
  await chat.say("go");
  expect(chat.now().state.stopReason).toBe(stopReason);
});

test("an error is logged and masked, unless the app words it", async () => {
  const error = new Error("Bad key sk-123");
  const model = modelOf([{ type: "error", error }]);
  const masked = await chatWith(aiSdkAgent({ model }));
  await masked.say("go");
  expect(masked.now().state.stopReason).toBe("error");
  expect(await masked.acp.wireLog()).not.toContain("sk-123");
  expect(masked.logger.error).toHaveBeenCalledWith(expect.any(String), error);

  const worded = await chatWith(aiSdkAgent({ model }, { errorMessage: () => "Try later" }));
  await worded.say("go");
  expect(worded.now().state.error.message).toBe("Try later");
});

function latch() {
  let resolve;
  const promise = new Promise((settle) => (resolve = settle));
  return { promise, resolve };
}
