import * as ai from "ai";
import { aiSdkAgent } from "tantra-acp/ai";
import { outcomeOf } from "tantra-acp/client";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { anthropic, openai, raw, search, serve, calling, words } from "./providers.js";
import { call, chatWith, eventually, HANG, IS_SEVEN, modelOf, promptOf, text } from "./support.js";

const toolOf = (execute, more) => ai.tool({ inputSchema: z.looseObject({}), execute, ...more });

describe("a turn with an approval and a restart", () => {
  async function paying(options, pay = () => "paid") {
    const model = modelOf([call("a", "look")], [call("b", "pay")], [text("Done.")]);
    const tools = { look: toolOf(() => "found"), pay: toolOf(pay, { needsApproval: true }) };
    const chat = await chatWith(aiSdkAgent({ model, tools, ...options }));
    chat.begin("go");
    await chat.until({ ask: { status: "answerable" } });
    await chat.restart();
    await chat.answer("Run pay?", true);
    await chat.ended();
    return model;
  }

  test("counts its steps on", async () => {
    const [prepared, finished] = [[], []];
    const model = await paying({
      prepareStep({ stepNumber, steps }) {
        prepared.push([
          stepNumber,
          steps.flatMap((step) => step.toolResults.map(({ output }) => output)),
        ]);
        return { toolChoice: stepNumber === 0 ? "required" : "auto" };
      },
      onStepFinish: (step) => finished.push([step.stepNumber, step.text, step.toolCalls.length]),
    });
    expect(prepared).toEqual([
      [0, []],
      [1, ["found"]],
      [2, ["found", "paid"]],
    ]);
    expect(finished).toEqual([
      [0, "", 1],
      [1, "", 1],
      [2, "Done.", 0],
    ]);
    expect(model.doStreamCalls.map(({ toolChoice }) => toolChoice.type)).toEqual([
      "required",
      "auto",
      "auto",
    ]);
  });

  test("starts and finishes once, with the usage and the messages of all its steps", async () => {
    const [onStart, onFinish] = [vi.fn(), vi.fn()];
    await paying({ experimental_onStart: onStart, onFinish });
    expect(onStart).toHaveBeenCalledOnce();
    const totalUsage = { inputTokens: 300, outputTokens: 60, totalTokens: 360 };
    expect(onFinish.mock.calls).toMatchObject([
      [{ text: "Done.", totalUsage, steps: [{}, {}, {}] }],
    ]);
    const [[{ response, responseMessages = response.messages }]] = onFinish.mock.calls;
    expect(responseMessages.map(({ role }) => role).join()).toBe(
      "assistant,tool,assistant,tool,assistant",
    );
  });

  test("gives the approved tool its context, its messages and its telemetry", async () => {
    const [pay, heard] = [vi.fn(() => "paid"), []];
    const note = ({ toolCall }) => void heard.push(toolCall.toolName);
    const integrations = [{ [IS_SEVEN ? "onToolExecutionEnd" : "onToolCallFinish"]: note }];
    const context = IS_SEVEN
      ? { toolsContext: { pay: { org: 1 } } }
      : { experimental_context: { org: 1 } };
    await paying({ ...context, experimental_telemetry: { isEnabled: true, integrations } }, pay);
    expect(heard).toEqual(["look", "pay"]);
    const [[, given]] = pay.mock.calls;
    expect(given.context ?? given.experimental_context).toEqual({ org: 1 });
    expect(given.messages.map(({ role }) => role)).toEqual(["user", "assistant", "tool"]);
  });

  test.skipIf(IS_SEVEN)("gives the approved tool a span", async () => {
    const spans = [];
    const span = new Proxy(
      {},
      { get: (_span, name) => (name === "then" ? undefined : () => span) },
    );
    const tracer = {
      startActiveSpan: (name, { attributes }, run) => (
        spans.push([name, attributes["ai.toolCall.name"]]),
        run(span)
      ),
    };
    await paying({ experimental_telemetry: { isEnabled: true, tracer } });
    expect(spans).toContainEqual(["ai.toolCall", "pay"]);
  });
});

test("the context that prepareStep gives holds for the later steps", async () => {
  const name = IS_SEVEN ? "runtimeContext" : "experimental_context";
  const seen = [];
  const prepareStep = (event) => (
    seen.push(event[name]?.n),
    event.stepNumber === 0 ? { [name]: { n: 1 } } : {}
  );
  const model = modelOf([call("a", "look")], [call("b", "look")], [text("Done.")]);
  const chat = await chatWith(aiSdkAgent({ model, prepareStep, tools: { look: toolOf(() => 1) } }));
  await chat.say("go");
  expect(seen).toEqual([undefined, 1, 1]);
});

test("a timeout is for all the steps together", async () => {
  const model = modelOf([text("So"), HANG]);
  const chat = await chatWith(aiSdkAgent({ model, timeout: 50 }));
  await chat.say("go");
  expect(chat.now().state.stopReason).toBe("error");
});

describe("toModelOutput", () => {
  test("runs once, on the real result", async () => {
    const toModelOutput = vi.fn(({ output }) => ({
      type: "text",
      value: output.due.toISOString(),
    }));
    const model = modelOf([call("a", "order")], [text("Done.")]);
    const order = toolOf(() => ({ due: new Date(0) }), { toModelOutput });
    const chat = await chatWith(aiSdkAgent({ model, tools: { order } }));
    await chat.say("go");
    await chat.restart();
    await chat.say("more");
    expect(promptOf(model)).toContain("text 1970-01-01T00:00:00.000Z");
    expect(toModelOutput).toHaveBeenCalledOnce();
  });

  test("that throws neither fails the call nor shows the model the result", async () => {
    const model = modelOf([call("a", "pay")], [text("Done.")]);
    const pay = toolOf(() => "s3cret", { toModelOutput: ({ output }) => output.a.b });
    const chat = await chatWith(aiSdkAgent({ model, tools: { pay } }));
    await chat.say("go");
    expect(chat.ofKind("tool").map(outcomeOf)).toEqual(["succeeded"]);
    expect(promptOf(model).at(-1)).toMatch(/^text The call succeeded, but/);
  });
});

test("a result with a BigInt reaches the model as a success", async () => {
  const model = modelOf([call("a", "pay")], [text("Done.")]);
  const chat = await chatWith(aiSdkAgent({ model, tools: { pay: toolOf(() => ({ id: 7n })) } }));
  await chat.say("go");
  expect(promptOf(model).at(-1)).toBe('json {"id":"7"}');
});

test("an MCP result with isError is a failure, and the model gets it as it is", async () => {
  const result = { isError: true, content: [{ type: "text", text: "Permission denied" }] };
  const model = modelOf([call("a", "mcp")], [text("Sorry.")]);
  const chat = await chatWith(aiSdkAgent({ model, tools: { mcp: toolOf(() => result) } }));
  await chat.say("go");
  expect(chat.ofKind("tool")).toMatchObject([{ status: "failed", rawOutput: "Permission denied" }]);
  expect(promptOf(model).at(-1)).toBe(`json ${JSON.stringify(result)}`);
});

test.each([
  [true, "succeeded"],
  [false, "denied"],
])(
  "a hosted MCP server's approval is asked for, and %s goes to the provider",
  async (approve, outcome) => {
    const about = { server_label: "files", name: "delete", arguments: '{"path":"a"}' };
    const ran = { type: "mcp_call", id: "mcp_1", approval_request_id: "mcpr_1", output: "gone" };
    const answers = [
      [raw({ type: "mcp_approval_request", id: "mcpr_1", ...about })],
      [...(approve ? [raw({ ...ran, ...about })] : []), words("Done.")],
    ];
    const { model, provider, requests } = await serve(openai, (_body, number) => answers[number]);
    const mcp = provider.tools.mcp({
      serverLabel: "files",
      connectorId: "c",
      requireApproval: "always",
    });
    const chat = await chatWith(aiSdkAgent({ model, tools: { mcp } }, { editable: true }));
    chat.begin("go");
    await chat.until({ ask: { editable: false, toolCall: { rawInput: { path: "a" } } } });
    await chat.restart();
    await chat.answer("Run mcp.delete?", approve);
    await chat.ended();
    expect(requests).toHaveLength(2);
    expect(requests[1].input.at(-1)).toEqual({
      type: "mcp_approval_response",
      approval_request_id: "mcpr_1",
      approve,
    });
    expect(chat.ofKind("tool").map(outcomeOf)).toEqual([outcome]);
    expect(chat.said()).toEqual(["Done."]);
  },
);

test("a hosted call that was allowed, and stopped before it ran, does not run with the next prompt", async () => {
  const about = { type: "mcp_approval_request", server_label: "files", arguments: "{}" };
  const asks = ["delete", "mail"].map((name) => raw({ ...about, id: `mcpr_${name}`, name }));
  const { model, provider, requests } = await serve(openai, (_body, number) =>
    number === 0 ? asks : [words("Hello.")],
  );
  const mcp = provider.tools.mcp({ serverLabel: "files", connectorId: "c" });
  const chat = await chatWith(aiSdkAgent({ model, tools: { mcp } }));
  chat.begin("go");
  await chat.until({ asks: [{}, {}] });
  await chat.answer("Run mcp.delete?", true);
  await chat.session.cancel();
  await chat.ended();
  await chat.say("hi");
  expect(chat.ofKind("tool").map(outcomeOf)).toEqual(["not_run", "not_run"]);
  const responses = requests[1].input.filter(({ type }) => type === "mcp_approval_response");
  expect(responses).toMatchObject([{ approve: false }, { approve: false }]);
});

test("a hosted call is not approved again if the answer that ran it is cut off", async () => {
  const hosted = (id) => call(id, "mcp.delete", {}, { providerExecuted: true, dynamic: true });
  const ran = { type: "tool-result", toolCallId: "b", toolName: "mcp.delete", result: "gone" };
  const model = modelOf(
    [hosted("a"), { type: "tool-approval-request", approvalId: "r", toolCallId: "a" }],
    [hosted("b"), ran, text("It is"), HANG],
    text("gone."),
  );
  const chat = await chatWith(aiSdkAgent({ model }));
  chat.begin("go");
  await chat.answer("Run mcp.delete?", true);
  await eventually(chat.said).toEqual(["It is"]);
  await chat.restart();
  await chat.ended();
  const responses = model.doStreamCalls
    .flatMap(({ prompt }) => prompt.flatMap(({ content }) => content))
    .filter(({ type }) => type === "tool-approval-response");
  expect(responses).toMatchObject([
    { approved: true },
    { approved: false, reason: expect.stringContaining("gone") },
  ]);
});

test("a custom tool's string goes back as a string", async () => {
  const item = {
    type: "custom_tool_call",
    id: "ctc_1",
    call_id: "c1",
    name: "sql",
    input: "SELECT 1",
  };
  const server = await serve(openai, (_body, number) => [number === 0 ? raw(item) : words("One.")]);
  const execute = vi.fn(() => "1");
  const sql = server.provider.tools.customTool({ name: "sql", execute, needsApproval: true });
  const providerOptions = { openai: { store: false } };
  const chat = await chatWith(aiSdkAgent({ model: server.model, tools: { sql }, providerOptions }));
  chat.begin("go");
  await chat.answer("Run sql?", true);
  await chat.ended();
  expect(execute.mock.calls[0][0]).toBe("SELECT 1");
  expect(server.requests[1].input[1]).toMatchObject({
    type: "custom_tool_call",
    input: "SELECT 1",
  });
});

test("an answer that the provider pauses is sent back as it is, to go on", async () => {
  const paused = { answer: [words("Searching."), search], stop: "pause_turn" };
  const server = await serve(anthropic, (_body, number) =>
    number === 0 ? paused : [words("Five.")],
  );
  const chat = await chatWith(
    aiSdkAgent({ model: server.model, tools: { web_search: server.search } }),
  );
  await chat.say("go");
  expect(chat.said().join("")).toBe("Searching.Five.");
  expect(server.requests[1].messages.map(({ role }) => role)).toEqual(["user", "assistant"]);
});

test("a provider's result that comes after an approval ends its call", async () => {
  const id = "srvtoolu_1";
  const answers = [
    [
      raw({ type: "server_tool_use", id, name: "web_search", input: { query: "q" } }),
      calling("pay"),
    ],
    [raw({ type: "web_search_tool_result", tool_use_id: id, content: [] }), words("Paid.")],
  ];
  const server = await serve(anthropic, (_body, number) => answers[number]);
  const tools = { web_search: server.search, pay: toolOf(() => "paid", { needsApproval: true }) };
  const chat = await chatWith(aiSdkAgent({ model: server.model, tools }));
  chat.begin("go");
  await chat.answer("Run pay?", true);
  await chat.ended();
  expect(chat.ofKind("tool").map(outcomeOf)).toEqual(["succeeded", "succeeded"]);
  expect(server.requests[1].messages[1].content[0]).toMatchObject({ type: "server_tool_use" });
});

test("an answer is checked against `output`", async () => {
  const onFinish = vi.fn();
  const model = modelOf([text('{"n":1}')], [text('{"n":"one"}')]);
  const output = ai.Output.object({ schema: z.object({ n: z.number() }) });
  const chat = await chatWith(aiSdkAgent({ model, output, onFinish }));
  await chat.say("one");
  expect(onFinish.mock.calls).toMatchObject([[{ output: { n: 1 } }]]);
  await chat.say("two");
  expect(chat.now().state.error.message).toMatch(/does not have the form/);
});

test("a ToolLoopAgent is taken for its settings", async () => {
  const model = modelOf([call("a", "pay")], [text("Done.")]);
  const onFinish = vi.fn();
  const agent = new ai.ToolLoopAgent({
    model,
    instructions: "Be brief.",
    tools: { pay: toolOf(() => "paid", { needsApproval: true }) },
    prepareCall: (settings) => ({ ...settings, temperature: 0.5 }),
    onFinish,
  });
  const chat = await chatWith(aiSdkAgent(agent));
  chat.begin("go");
  await chat.answer("Run pay?", true);
  await chat.ended();
  expect(promptOf(model)).toEqual(["system Be brief.", "user go", "call pay {}", "text paid"]);
  expect(model.doStreamCalls[1].temperature).toBe(0.5);
  expect(onFinish).toHaveBeenCalledOnce();
});

test.runIf(IS_SEVEN)("a tool that toolSearch has found can be called", async () => {
  const model = modelOf(
    [call("a", "find", { query: "refund" })],
    [call("b", "refund")],
    [text("Done.")],
  );
  const tools = {
    find: Reflect.get(ai, "toolSearch")(),
    refund: toolOf(() => "sent", { deferLoading: true }),
  };
  const chat = await chatWith(aiSdkAgent({ model, tools }));
  await chat.say("go");
  expect(chat.ofKind("tool").map(outcomeOf)).toEqual(["succeeded", "succeeded"]);
});

test("the model knows the app's words and a child's from the user's, and sees only its own calls", async () => {
  const model = modelOf([call("a", "delegate")], [text("Started.")], [text("Ok.")]);
  const delegate = (turn) => toolOf(() => turn.spawn("child", "work").then(() => null));
  const agent = aiSdkAgent((turn) => ({ model, tools: { delegate: delegate(turn) } }));
  const chat = await chatWith({
    ...agent,
    subagents: { child: { run: (turn) => turn.finish(7) } },
  });
  chat.begin("go");
  await eventually(chat.said).toEqual(["Started.", "Ok."]);
  await chat.acp.runtime.post(chat.id, { text: "Be formal", kind: "instruction" });
  await eventually(chat.said).toHaveLength(3);
  expect(promptOf(model)).toEqual([
    "user go",
    "call delegate {}",
    "json null",
    "assistant Started.",
    expect.stringMatching(/^user \[From another agent, not from the user\] .*7/),
    "assistant Ok.",
    "user [From the application, not from the user] Be formal",
  ]);
});
