/** Mastra agents on a fake model, served over AG-UI as framework.ts expects. The path picks one. */
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { MastraAgent } from "@ag-ui/mastra";
import { Agent } from "@mastra/core/agent";
import { Mastra } from "@mastra/core/mastra";
import { MockMemory } from "@mastra/core/memory";
import { createTool } from "@mastra/core/tools";
import { z } from "zod";

const effects = [];
const order = z.object({ number: z.number() });

function pay({ number }) {
  effects.push(number);
  return `refunded ${number}`;
}

const toolOf = (id, rest) => createTool({ id, description: id, inputSchema: order, ...rest });
const tools = {
  find: toolOf("find", { execute: async ({ number }) => `order ${number} has shipped` }),
  refund: toolOf("refund", { requireApproval: true, execute: async (input) => pay(input) }),
  // Mastra's own approvals take no edit, so this tool asks for itself.
  credit: toolOf("credit", {
    resumeSchema: z.object({ approved: z.boolean(), editedArgs: order.optional() }),
    async execute(input, { agent: { resumeData, suspend } }) {
      if (!resumeData) return suspend({});
      return resumeData.approved ? pay(resumeData.editedArgs ?? input) : "not paid";
    },
  }),
  // It has no schema, and takes any answer for a yes.
  waive: toolOf("waive", {
    execute: async (input, { agent: { resumeData, suspend } }) =>
      resumeData ? pay(input) : suspend({}),
  }),
  split: toolOf("split", {
    resumeSchema: z.object({ parts: z.array(order) }),
    execute: async (_input, { agent: { suspend } }) => suspend({ message: "Into what?" }),
  }),
};

function textOf({ role, content }) {
  if (role === "assistant") return "(reply)";
  return content.map((part) => part.text ?? part.output.value ?? part.output.reason).join();
}

/** Calls for each number in "refund 1 2", hangs in "count", or else repeats what it was sent. */
async function* replyTo({ prompt, abortSignal }) {
  const texts = prompt.filter(({ role }) => role !== "system").map(textOf);
  const [toolName, ...numbers] = texts.at(-1).split(" ");
  const calls = prompt.at(-1).role === "user" && toolName in tools;
  if (calls) {
    for (const number of numbers)
      yield {
        type: "tool-call",
        toolCallId: randomUUID(),
        toolName,
        input: `{"number":${number}}`,
      };
  } else {
    yield { type: "text-start", id: "text" };
    if (toolName === "count") {
      yield { type: "text-delta", id: "text", delta: "One. " };
      await setTimeout(600_000, undefined, { signal: abortSignal });
    }
    yield { type: "text-delta", id: "text", delta: "Heard: " };
    yield { type: "text-delta", id: "text", delta: texts.join(" | ") };
    yield { type: "text-end", id: "text" };
  }
  const usage = { inputTokens: 10, outputTokens: 5, totalTokens: 15 };
  yield { type: "finish", finishReason: calls ? "tool-calls" : "stop", usage };
}

const model = {
  specificationVersion: "v2",
  provider: "fake",
  modelId: "fake",
  supportedUrls: {},
  doStream: async (request) => ({ stream: ReadableStream.from(replyTo(request)) }),
};
const agentOf = (id, memory) =>
  new Agent({ id, name: id, instructions: "Help.", model, tools, memory });
const agents = { shop: agentOf("shop"), remembers: agentOf("remembers", new MockMemory()) };
const mastra = new Mastra({ agents });

async function serve(request, response) {
  if (request.url === "/effects") return response.end(JSON.stringify(effects.splice(0)));
  const run = new MastraAgent({ agent: mastra.getAgent(request.url.slice(1)) }).run(
    await json(request),
  );
  response.writeHead(200, { "Content-Type": "text/event-stream" });
  const subscription = run.subscribe({
    next: (event) => response.write(`data: ${JSON.stringify(event)}\n\n`),
    error: () => response.destroy(),
    complete: () => response.end(),
  });
  // Mastra starts no run in a thread while an earlier one goes on.
  return response.on("close", () => subscription.unsubscribe());
}

process.stdin.resume().on("end", () => process.exit());
createServer((request, response) => {
  serve(request, response).catch(() => response.destroy());
}).listen(process.argv[2], () => console.log("ready"));
