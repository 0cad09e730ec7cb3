import { tool } from "ai";
import { agentTool, aiSdkAgent } from "tantra-acp/ai";
import { replay } from "tantra-acp/server";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import {
  call,
  chatWith,
  eventually,
  finish as ending,
  HANG,
  modelOf,
  promptOf,
  text,
} from "./support.js";

const toolOf = (execute, more = {}) => tool({ inputSchema: z.object({}), execute, ...more });

function held() {
  let release;
  return [new Promise((resolve) => (release = resolve)), release];
}

test("the model hears it after a tool's result, with its file, and each request extends the last", async () => {
  const [result, finish] = held();
  const model = modelOf([call("a", "look")], [call("b", "look")], text("Done."));
  const chat = await chatWith(aiSdkAgent({ model, tools: { look: toolOf(() => result) } }));
  chat.begin("Check A-17");
  await chat.until({ entries: [{}, { status: "in_progress" }] });
  const files = [new File(["%PDF-1.7"], "bill.pdf", { type: "application/pdf" })];
  chat.begin("And this", { steer: true, files });
  await chat.until({ queue: [{ steers: true }] });
  finish("found");
  await chat.ended();
  await chat.say("Thanks");

  expect(promptOf(model, 1)).toEqual([
    "user Check A-17",
    "call look {}",
    "text found",
    "file bill.pdf application/pdf",
    "user And this",
  ]);
  const requests = model.doStreamCalls.map(({ prompt }) => prompt);
  expect(requests).toHaveLength(4);
  for (const [index, before] of requests.slice(0, -1).entries())
    expect(requests[index + 1].slice(0, before.length)).toEqual(before);
  const kinds = chat.now().entries.map(({ kind }) => kind);
  expect(kinds.join()).toBe("user,tool,user,tool,agent,user,agent");
});

const NOT_RUN = [
  "user Refund A-17",
  "call refund {}",
  "execution-denied This call was not run: the user sent a new message before it was approved.",
  "user Never mind",
];

test("it ends a waiting approval, and is heard once through a restart", async () => {
  const execute = vi.fn();
  const model = modelOf([call("a", "refund")], [HANG], text("Fine."));
  const tools = { refund: toolOf(execute, { needsApproval: true }) };
  const chat = await chatWith(aiSdkAgent({ model, tools }));
  chat.begin("Refund A-17");
  await chat.until({ ask: { status: "answerable" } });
  chat.begin("Never mind", { steer: true });
  await eventually(() => model.doStreamCalls.length).toBe(2);
  await chat.restart();
  await chat.ended();
  expect([promptOf(model), chat.said()]).toEqual([NOT_RUN, ["Fine."]]);
  expect(execute).not.toHaveBeenCalled();
});

test("sent while the model still writes the call, it does not wait behind that call's approval", async () => {
  const [writing, finish] = held();
  const model = modelOf([writing, call("a", "refund")], text("Fine."));
  const tools = { refund: toolOf(vi.fn(), { needsApproval: true }) };
  const chat = await chatWith(aiSdkAgent({ model, tools }));
  chat.begin("Refund A-17");
  await eventually(() => model.doStreamCalls.length).toBe(1);
  chat.begin("Never mind", { steer: true });
  await chat.until({ queue: [{ steers: true }] });
  finish();
  await chat.ended();
  expect(promptOf(model)).toEqual(NOT_RUN);
});

test("an edit of it goes on from the steps before it", async () => {
  const model = modelOf([call("a", "refund")], text("Fine."));
  const tools = { refund: toolOf(vi.fn(), { needsApproval: true }) };
  const chat = await chatWith(aiSdkAgent({ model, tools }));
  chat.begin("Refund A-17");
  await chat.until({ ask: { status: "answerable" } });
  await chat.say("Never mind", { steer: true });
  await chat.edit("Only 20");
  await eventually(() => promptOf(model)).toEqual(NOT_RUN.with(-1, "user Only 20"));
});

test("of two approvals, the call that was allowed runs and the other does not", async () => {
  const [[paying, finish], mail] = [held(), vi.fn()];
  const model = modelOf([call("a", "pay"), call("b", "mail")], text("Fine."));
  const asking = { needsApproval: true };
  const tools = { pay: toolOf(() => paying, asking), mail: toolOf(mail, asking) };
  const chat = await chatWith(aiSdkAgent({ model, tools }));
  chat.begin("Go");
  await chat.until({ asks: [{}, {}] });
  await chat.answer("Run pay?", true);
  chat.begin("No mail", { steer: true });
  await chat.until({ asks: [] });
  finish("paid");
  await chat.ended();
  expect(promptOf(model).slice(3)).toEqual(["text paid", NOT_RUN[2], "user No mail"]);
  expect(mail).not.toHaveBeenCalled();
});

test("it ends the approval of an agentTool's child, and the parent hears it after the child", async () => {
  const execute = vi.fn();
  const child = aiSdkAgent({
    model: modelOf([call("r", "refund")], text("Not refunded")),
    tools: { refund: toolOf(execute, { needsApproval: true }) },
  });
  const model = modelOf([call("a", "clerk", { task: "Refund" })], text("Fine."));
  const tools = { clerk: agentTool(child, { description: "Refunds" }) };
  const chat = await chatWith(aiSdkAgent({ model, tools }));
  chat.begin("Go");
  await chat.until({ ask: { status: "answerable" } });
  await chat.restart();
  await chat.say("Never mind", { steer: true });
  expect(promptOf(model).slice(2)).toEqual(["text Not refunded", "user Never mind"]);
  expect(execute).not.toHaveBeenCalled();
});

/** Has "Hurry" steer a turn while its one tool runs, which then gives `result`. */
async function steerDuringLook(chat, finish, result) {
  chat.begin("Check A-17");
  await eventually(() => chat.ofKind("tool")).toMatchObject([{ status: "in_progress" }]);
  chat.begin("Hurry", { steer: true });
  await chat.until({ queue: [{ steers: true }] });
  finish(result);
  await chat.ended();
}

test("a compaction keeps the prompt that it steers, and the result that the model has not seen", async () => {
  const [[result, finish], found] = [held(), "found ".repeat(300)];
  const model = modelOf(text("Old ".repeat(200)), [call("a", "look")], text("Done."));
  const tools = { look: toolOf(() => result) };
  const settings = { contextWindow: 800, compaction: () => "They talked." };
  const chat = await chatWith(aiSdkAgent({ model, tools }, settings));
  await chat.say("Hello");
  await steerDuringLook(chat, finish, found);
  expect(promptOf(model)).toEqual([
    expect.stringContaining("They talked."),
    "assistant Understood.",
    "user Check A-17",
    "call look {}",
    `text ${found}`,
    "user Hurry",
  ]);
});

test("if a filter stops the answer to it, the result before it is left out too", async () => {
  const [result, finish] = held();
  const model = modelOf(
    text("Hello."),
    [call("a", "look")],
    [ending("content-filter")],
    text("Ok."),
  );
  const chat = await chatWith(aiSdkAgent({ model, tools: { look: toolOf(() => result) } }));
  await chat.say("Hello");
  await steerDuringLook(chat, finish, "Something vile");
  await chat.say("hi");
  expect(promptOf(model)).toEqual([
    "user Hello",
    "assistant Hello.",
    expect.stringMatching(/left out here.*You already called look/s),
    "user hi",
  ]);
});

test("a recording plays it inside the turn that it joined", async () => {
  async function refund(agent) {
    const chat = await chatWith(agent);
    chat.begin("Refund A-17");
    await chat.until({ ask: { status: "answerable" } });
    await chat.say("Never mind", { steer: true });
    await chat.say("Thanks");
    return chat.acp.record();
  }
  const model = modelOf([call("a", "refund")], text("Fine."), text("Bye."));
  const tools = { refund: toolOf(vi.fn(), { needsApproval: true }) };
  const recording = await refund(aiSdkAgent({ model, tools }));
  expect(recording.turns.map(({ steered }) => steered)).toEqual([undefined, true, undefined]);
  expect(await refund(replay(recording))).toEqual(recording);
});
