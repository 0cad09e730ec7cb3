import { tool } from "ai";
import { aiSdkAgent } from "tantra-acp/ai";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { call, chatWith, modelOf, promptOf, text } from "./support.js";

const sum = z.number();
const AGAIN = "The tool has changed since this was approved. Run pay?";

function bank(...answers) {
  const [model, paid] = [modelOf(...answers, text("Done")), []];
  const execute = async (input) => `Paid ${paid.push(input)}`;
  const deploy = (shape, approval?) => {
    const pay = tool({ inputSchema: z.object(shape), needsApproval: true, execute });
    return aiSdkAgent({ model, tools: { pay } }, { approval: () => approval });
  };
  return { model, paid, deploy };
}

test("the model hears that an approval expired", async () => {
  const { model, paid, deploy } = bank([call("c1", "pay", { sum: 5 })]);
  const chat = await chatWith(deploy({ sum }, { expiresInMs: 60_000 }));
  chat.begin("Go");
  await chat.until({ ask: { title: "Run pay?" } });
  await chat.restart();
  await chat.acp.passDeadline();
  await chat.ended();
  expect(promptOf(model).at(-1)).toMatch(/^execution-denied .*its approval expired/);
  expect(paid).toEqual([]);
});

test("Always allow covers the model's next call of that tool", async () => {
  const { paid, deploy } = bank([call("c1", "pay", { sum: 5 })], [call("c2", "pay", { sum: 6 })]);
  const chat = await chatWith(deploy({ sum }, { remember: true }));
  chat.begin("Go");
  await chat.answer("Run pay?", { allow: true, remember: true });
  await chat.ended();
  expect(paid).toEqual([{ sum: 5 }, { sum: 6 }]);
});

describe("a deploy while an approval waits", () => {
  async function approvedAcross(before, after, approval?) {
    const { paid, deploy } = bank([call("c1", "pay", { sum: 5 })]);
    const chat = await chatWith(deploy(before));
    chat.begin("Go");
    await chat.until({ ask: { title: "Run pay?" } });
    await chat.acp.use(deploy(after, approval));
    await chat.restart();
    await chat.answer("Run pay?", true);
    return { chat, paid };
  }

  const currency = (code) => z.string().default(code);
  test.each([
    ["a default", { sum, in: currency("EUR") }, { sum, in: currency("USD") }, undefined],
    ["a transform", { sum }, { sum: sum.transform((cents) => cents / 100) }, undefined],
    ["a description", { sum: sum.describe("Dollars") }, { sum: sum.describe("Cents") }, undefined],
    ["the version", { sum }, { sum }, { version: "2" }],
  ])("asks again if it changes %s", async (_what, before, after, approval) => {
    const { chat, paid } = await approvedAcross(before, after, approval);
    await chat.until({ ask: { title: AGAIN } });
    expect(paid).toEqual([]);
    await chat.answer(AGAIN, true);
    await chat.ended();
    expect(paid).toEqual([z.object(after).parse({ sum: 5 })]);
  });

  const id = z.string().default(() => crypto.randomUUID());
  test.each([
    ["adds an optional field", { sum }, { sum, note: z.string().optional() }],
    ["keeps a random default", { sum, id }, { sum, id }],
  ])("does not ask again if it %s", async (_what, before, after) => {
    const { chat, paid } = await approvedAcross(before, after);
    await chat.ended();
    expect(paid).toMatchObject([{ sum: 5 }]);
  });
});

test("a tool that is made anew for each run, and keeps changing, runs as it was last approved", async () => {
  const [model, paid] = [modelOf([call("c1", "pay", { sum: 5 })], text("Done")), []];
  let currency = "EUR";
  const optionsNow = () => {
    const inputSchema = z.object({ sum, in: z.string().default(currency) });
    const pay = tool({ inputSchema, needsApproval: true, execute: (input) => paid.push(input) });
    return { model, tools: { pay } };
  };
  const chat = await chatWith(aiSdkAgent(optionsNow));
  chat.begin("Go");
  await chat.until({ ask: { title: "Run pay?" } });
  await chat.restart();
  currency = "USD";
  await chat.answer("Run pay?", true);
  await chat.until({ ask: { title: AGAIN } });
  currency = "BTC";
  await chat.answer(AGAIN, true);
  await chat.ended();
  expect(paid).toEqual([{ sum: 5, in: "USD" }]);
});
