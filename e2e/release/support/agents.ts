// The agents that wrote the fixtures. The tests run them again, to finish what was left waiting.
import { resolve } from "node:path";
import { tool } from "ai";
import { MockLanguageModelV3, simulateReadableStream } from "ai/test";
import { aiSdkAgent } from "tantra-acp/ai";
import { scenario } from "tantra-acp/server";
import { externalAgent } from "tantra-acp/server/node";
import { z } from "zod";

/** Its model asks for a refund of the order that a prompt names, and then reports on it. */
export function refundAgent() {
  const paid = [];
  const model = new MockLanguageModelV3({
    async doStream({ prompt }) {
      const { role, content } = prompt.at(-1);
      const order = role === "user" && content[0].text;
      const input = JSON.stringify({ order, sum: 50 });
      const chunks = [
        { type: "text-start", id: "text" },
        { type: "text-delta", id: "text", delta: order ? "I will refund it." : "Refunded." },
        { type: "text-end", id: "text" },
        order && { type: "tool-call", toolCallId: `call-${order}`, toolName: "refund", input },
        {
          type: "finish",
          finishReason: { unified: order ? "tool-calls" : "stop" },
          usage: { inputTokens: { total: 100 }, outputTokens: { total: 20 } },
        },
      ];
      return { stream: simulateReadableStream({ chunks: chunks.filter(Boolean) }) };
    },
  });
  const refund = tool({
    inputSchema: z.object({ order: z.string(), sum: z.number() }),
    needsApproval: true,
    async execute(input) {
      paid.push(input);
      return `Paid ${input.sum} for ${input.order}`;
    },
  });
  return { agent: aiSdkAgent({ model, tools: { refund } }), model, paid };
}

/** A durable turn that asks a question, and then shows a form. */
export const signUpAgent = scenario(
  async (t) => {
    const plan = await t.choose("Which plan?", ["free", "team"]);
    const values = await t.form("Who is it for?", {
      type: "object",
      properties: { name: { type: "string" }, seats: { type: "integer" } },
      required: ["name", "seats"],
    });
    await t.say(`${String(values.seats)} ${plan} seats for ${String(values.name)}.`);
  },
  { durable: true },
);

/** Answers `settings` with its options, and anything else with what it was sent. */
export const codingAgent = () =>
  externalAgent({
    command: [process.execPath, resolve("dev-server/test/agents/sdk-agent.mjs")],
    cwd: "/",
  });
