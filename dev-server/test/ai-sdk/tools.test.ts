import { tool } from "ai";
import { agentTool, aiSdkAgent, turnOf } from "tantra-acp/ai";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { call, chatWith, modelOf, promptOf, text } from "./support.js";

const asAnn = { user: { principal: "ann", submittedBy: "ann" } };
const inputSchema = z.object({});
const execute = async (_input, options) => `Orders of ${turnOf(options).user}`;

describe("turnOf", () => {
  test("tells a tool and its needsApproval who the work is for, also after a restart", async () => {
    const model = modelOf([call("c1", "orders")], text("Done"));
    const needsApproval = (_input, options) => turnOf(options).user === "ann";
    const tools = { orders: tool({ inputSchema, needsApproval, execute }) };
    const chat = await chatWith(aiSdkAgent({ model, tools }), asAnn);
    chat.begin("Go");
    await chat.until({ ask: { title: "Run orders?" } });
    await chat.restart();
    await chat.answer("Run orders?", { allow: true });
    await chat.ended();
    expect(promptOf(model).at(-1)).toBe("text Orders of ann");
  });

  test("gives a child's tool the user of its parent", async () => {
    const childModel = modelOf([call("c1", "orders")], text("Found"));
    const orders = tool({ inputSchema, execute });
    const child = aiSdkAgent({ model: childModel, tools: { orders } });
    const model = modelOf([call("c1", "research", { task: "Look" })], text("Done"));
    const tools = { research: agentTool(child, { description: "Looks" }) };
    const chat = await chatWith(aiSdkAgent({ model, tools }), asAnn);
    await chat.say("Go");
    expect(promptOf(childModel).at(-1)).toBe("text Orders of ann");
  });

  test("lets a tool report lines of progress, which the model is not sent", async () => {
    let finish;
    const finished = new Promise((resolve) => (finish = resolve));
    const index = tool({
      inputSchema,
      async execute(_input, options) {
        const { toolCallId: callId } = options;
        await turnOf(options).emit({ type: "tool_progress", callId, message: "1 of 2" });
        return finished;
      },
    });
    const model = modelOf([call("c1", "index")], text("Done"));
    const chat = await chatWith(aiSdkAgent({ model, tools: { index } }));
    chat.begin("Go");
    await chat.until({ entries: [{}, { status: "in_progress", progress: ["1 of 2"] }] });
    finish("Indexed");
    await chat.ended();
    expect(promptOf(model)).toEqual(["user Go", "call index {}", "text Indexed"]);
  });

  test("says what it takes when it is given anything else", () => {
    expect(() => turnOf({ toolCallId: "c1" })).toThrow("the second argument of a tool");
  });
});
