/** LangGraph and Mastra, as scripts of their events. The interop suite runs the real ones. */
import { describe, expect, test } from "vitest";
import { call, chatWith, interrupt, say } from "./endpoint.js";

const raises = (value, raised = {}) => ({
  type: "CUSTOM",
  name: "on_interrupt",
  value: JSON.stringify(value),
  rawEvent: { id: "i1", value, ...raised },
});
const review = (args, decisions = ["approve", "edit", "reject"]) =>
  raises({
    action_requests: [{ name: "refund", args }],
    review_configs: [{ action_name: "refund", allowed_decisions: decisions }],
  });
const refund = call("c1", "refund", { sum: 50 });
const APPROVES = { responseSchema: { properties: { approved: {} } } };
const done = [say("m1", "Done.")];
const failsWith = (pattern) => ({ state: { error: { message: expect.stringMatching(pattern) } } });

/** Expects that the next prompt is sent in another thread, and that nothing is resumed. */
async function expectThreadLeft({ chat, runs }) {
  chat.send("Hello?");
  await chat.untilSaid("Done.");
  expect(runs.at(-1).resume).toBeUndefined();
  expect(runs.at(-1).threadId).toMatch(`${chat.id}/`);
  expect(runs.at(-1).messages.at(-1).content).toBe("Hello?");
}

test("each call of LangChain's batch is an approval, and one resume has all the decisions", async () => {
  const sums = [50, 60, 70];
  const batch = raises({
    action_requests: sums.map((sum) => ({ name: "refund", args: { sum } })),
    review_configs: sums.map(() => ({ allowed_decisions: ["approve", "edit", "reject"] })),
  });
  const calls = sums.flatMap((sum) => call(`c${sum}`, "refund", { sum }));
  const approval = ({ input }) => ({ title: `Pay ${input.sum}?`, editable: true });
  const { chat, runs } = await chatWith([[calls, batch], done], { approval });
  chat.send("Go");
  await chat.answer("Pay 50?", true);
  await chat.answer("Pay 60?", { allow: true, input: { sum: 6 } });
  await chat.answer("Pay 70?", { allow: false, reason: "Too much" });
  await chat.untilSaid("Done.");
  expect(runs[1].resume[0].payload.decisions).toEqual([
    { type: "approve" },
    { type: "edit", edited_action: { name: "refund", args: { sum: 6 } } },
    { type: "reject", message: "Too much" },
  ]);
});

test("Stop at a graph's interrupt never resumes the graph", async () => {
  const played = await chatWith([[raises("Delete?")], done]);
  played.chat.send("Go");
  await played.chat.until({ ask: { title: "Delete?" } });
  played.chat.cancel();
  await expectThreadLeft(played);
});

test("an approval shows what the graph will run, where that is not what was streamed", async () => {
  const { chat, runs } = await chatWith([[refund, review({ sum: 5000 })], done]);
  chat.send("Go");
  await chat.until({ ask: { body: expect.stringContaining("5000") } });
  await chat.answer("Run refund?", true);
  await chat.untilSaid("Done.");
  expect(runs[1].resume[0].payload).toEqual({ decisions: [{ type: "approve" }] });
});

test("an approval is editable only if the graph allows edits", async () => {
  const asks = [refund, review({ sum: 50 }, ["approve", "reject"])];
  const { chat } = await chatWith([asks], { approval: () => ({ editable: true }) });
  chat.send("Go");
  await chat.until({ ask: { toolCall: { name: "refund" }, editable: false } });
});

test("a graph's schema decides the ask, which shows all that the graph said", async () => {
  const asks = raises(
    { question: "Delete?", folder: "drafts" },
    { response_schema: { type: "boolean" } },
  );
  const { chat, runs } = await chatWith([[asks], done]);
  chat.send("Go");
  await chat.until({ ask: { body: expect.stringContaining("drafts") } });
  await chat.answer("Delete?", false);
  await chat.untilSaid("Done.");
  expect(runs[1].resume).toEqual([{ interruptId: "i1", status: "resolved", payload: false }]);
});

test("an interrupt with no schema asks for text, and shows all that the graph said", async () => {
  const { chat } = await chatWith([[raises({ message: "Edit this.", draft: "Dear Ada" })]]);
  chat.send("Go");
  await chat.until({ ask: { kind: "free_text", title: 'Edit this. {"draft": "Dear Ada"}' } });
});

test.each([
  ["allows no rejection", review({ sum: 50 }, ["approve"])],
  ["has not said how to write one", raises({ tool_call_id: "c1" })],
])("a denial never reaches a graph that %s", async (_name, asks) => {
  const played = await chatWith([[refund, asks], done]);
  played.chat.send("Go");
  await played.chat.answer("Run refund?", false);
  await played.chat.until({ state: { stopReason: "cancelled" } });
  await expectThreadLeft(played);
});

test.each([
  ["has nothing to ask with", raises({}), /has no message/],
  ["cannot be approved", review({ sum: 50 }, ["respond"]), /no way to approve/],
])("an interrupt that %s fails the turn, and the chat goes on", async (_name, asks, cause) => {
  const played = await chatWith([[asks], done]);
  played.chat.send("Go");
  await played.chat.until(failsWith(cause));
  await expectThreadLeft(played);
});

test.each([
  ["a call that the endpoint has not described", { toolCallId: "c9" }],
  ["what the endpoint has no words for", {}],
])("nobody is asked to approve %s", async (_name, about) => {
  const asks = interrupt({ id: "i1", reason: "confirmation", ...about, ...APPROVES });
  const { chat } = await chatWith([[asks]]);
  chat.send("Go");
  await chat.until(failsWith(/has no message and describes no tool call/));
});

test("a graph is not run again when the server dies with the answer on its way", async () => {
  const played = await chatWith([[refund, review({ sum: 50 })], () => {}, done]);
  const { acp, chat, runs } = played;
  chat.send("Go");
  await chat.answer("Run refund?", true);
  await expect.poll(() => runs).toHaveLength(2);
  await acp.restart();
  await chat.until(failsWith(/may have acted on it/));
  expect(chat.now().entries[1]).toMatchObject({ outcome: "unknown" });
  await expectThreadLeft(played);
});

describe("a Mastra tool that waits", () => {
  const waits = (fields, suspendPayload?) =>
    interrupt({
      id: "i1",
      reason: "mastra:tool_suspend",
      toolCallId: "c1",
      metadata: { mastra: { toolName: "refund", args: { sum: 50 }, suspendPayload } },
      ...fields,
    });

  test("shows as its call, and after Stop the next prompt resumes nothing", async () => {
    const { chat, runs } = await chatWith([[waits(APPROVES)], done]);
    chat.send("Go");
    await chat.until({ ask: { toolCall: { name: "refund", rawInput: { sum: 50 } } } });
    chat.cancel();
    chat.send("Hello?");
    await chat.untilSaid("Done.");
    expect(runs[1].resume).toBeUndefined();
    expect(runs[1].messages.at(-1).content).toBe("Hello?");
  });

  test("asks with all that it has said", async () => {
    const responseSchema = { type: "object", properties: { iban: { type: "string" } } };
    const { chat } = await chatWith([[waits({ responseSchema }, { missing: "account" })]]);
    chat.send("Go");
    await chat.until({ ask: { kind: "form", title: '{"missing": "account"}' } });
  });
});
