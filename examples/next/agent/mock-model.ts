// Stands in for a model when there is no key. It goes by keywords.
import { generateId, simulateReadableStream } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { ORDERS } from "../lib/orders";

type Prompt = Parameters<MockLanguageModelV3["doStream"]>[0]["prompt"];
type StreamResult = Awaited<ReturnType<MockLanguageModelV3["doStream"]>>;
type Part = StreamResult["stream"] extends ReadableStream<infer Item> ? Item : never;
type Answer = string | { toolName: string; input: object };

const NO_USAGE = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

function answerTo(prompt: Prompt): Answer {
  const last = prompt.at(-1);
  const [result] = last?.role === "tool" ? last.content : [];
  if (result?.type === "tool-result") {
    const { output, toolName } = result;
    if (output.type === "execution-denied") return "Understood. Nothing was refunded.";
    if (output.type === "error-text") return `That did not work. ${output.value}`;
    if (toolName === "lookUpOrder") return "Here is where that order stands.";
    return toolName === "refund" ? "The refund is on its way." : "It is open.";
  }

  const parts = last?.role === "user" ? last.content : [];
  const text = parts.map((part) => (part.type === "text" ? part.text : "")).join(" ");
  // The page's context comes first, so an order that the user names wins over it.
  const orderId = text.match(/A-\d+/g)?.at(-1);
  if (!orderId)
    return "Open an order, or name one, such as **A-17**. I can look it up or refund it.";
  const order = ORDERS.find(({ id }) => id === orderId);
  if (order && /refund/i.test(text))
    return { toolName: "refund", input: { orderId, sum: order.total } };
  return { toolName: /open|show/i.test(text) ? "openOrder" : "lookUpOrder", input: { orderId } };
}

function partsOf(answer: Answer): Part[] {
  const id = generateId();
  const finish = (unified: "stop" | "tool-calls"): Part => ({
    type: "finish",
    finishReason: { unified, raw: unified },
    usage: NO_USAGE,
  });
  if (typeof answer !== "string") {
    const { toolName, input } = answer;
    return [
      { type: "tool-call", toolCallId: id, toolName, input: JSON.stringify(input) },
      finish("tool-calls"),
    ];
  }
  const words = answer.split(/(?<= )/).map((delta): Part => ({ type: "text-delta", id, delta }));
  return [{ type: "text-start", id }, ...words, { type: "text-end", id }, finish("stop")];
}

export const mockModel = new MockLanguageModelV3({
  doStream: async ({ prompt }) => ({
    stream: simulateReadableStream({ chunks: partsOf(answerTo(prompt)), chunkDelayInMs: 20 }),
  }),
});
