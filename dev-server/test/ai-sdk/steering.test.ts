import { tool } from "ai";
import { aiSdkAgent } from "tantra-acp/ai";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { call, chatWith, eventually, HANG, modelOf, promptOf, text } from "./support.js";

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
