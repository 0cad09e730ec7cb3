/** The same model and tools behind the SDK's own route and behind ours must give a page the same messages. */
import { once } from "node:events";
import { createServer } from "node:http";
import { Chat } from "@ai-sdk/react";
import * as ai from "ai";
import { aiSdkAgent } from "tantra-acp/ai";
import { createTestServer } from "tantra-acp/server";
import { serveAcp } from "tantra-acp/server/node";
import { createAcpStore } from "tantra-acp/store";
import { acpChatTransport } from "tantra-acp/use-chat";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { call, eventually, modelOf, text } from "./support.js";

const inputSchema = z.object({ sum: z.number().optional() });
const tools = {
  lookUp: ai.tool({ inputSchema, execute: async () => ({ found: true }) }),
  refund: ai.tool({ inputSchema, needsApproval: true, execute: async ({ sum }) => `Sent ${sum}` }),
  locate: ai.tool({ inputSchema }),
};
const THOUGHT = [
  { type: "reasoning-start", id: "r" },
  { type: "reasoning-delta", id: "r", delta: "Look first." },
  { type: "reasoning-end", id: "r" },
];
const newModel = () =>
  modelOf(
    [THOUGHT, text("One ", "moment."), call("c1", "lookUp")],
    [call("c2", "lookUp"), call("c3", "refund", { sum: 5 }), call("c4", "refund", { sum: 500 })],
    [text("Where are you?"), call("c5", "locate")],
    [text("Done.")],
  );

function theSdksRoute() {
  const model = newModel();
  async function fetch(_url, { body }) {
    const messages = await ai.convertToModelMessages(JSON.parse(body).messages);
    return ai
      .streamText({ model, tools, messages, stopWhen: () => false })
      .toUIMessageStreamResponse();
  }
  return new ai.DefaultChatTransport({ fetch });
}

async function ourRoute() {
  const http = createServer().listen(0, "127.0.0.1");
  await once(http, "listening");
  const agent = aiSdkAgent({ model: newModel(), tools });
  const options = { store: "memory", chatPath: "/api/chat", allowMissingOrigin: true };
  const acp = await serveAcp(http, { agent, user: () => "ann", ...options });
  onTestFinished(() => acp.close().then(() => http.close().closeAllConnections()));
  return new ai.DefaultChatTransport({ api: `http://127.0.0.1:${http.address().port}/api/chat` });
}

async function ourTransport() {
  const acp = await createTestServer({ scenario: aiSdkAgent({ model: newModel(), tools }) });
  const store = createAcpStore({ url: "ws://test/acp", webSocketFactory: acp.webSocketFactory });
  onTestFinished(() => (store.close(), acp.close()));
  return acpChatTransport(store);
}

/** What the page shows when it asks for approval, and at the end. */
async function play(transport) {
  const chat = new Chat({
    transport,
    sendAutomaticallyWhen: (state) =>
      ai.lastAssistantMessageIsCompleteWithApprovalResponses(state) ||
      ai.lastAssistantMessageIsCompleteWithToolCalls(state),
    onToolCall({ toolCall: { toolName, toolCallId } }) {
      if (toolName === "locate") void chat.addToolOutput({ toolCallId, output: "Oslo" });
    },
  });
  const shown = () =>
    chat.lastMessage.parts
      .filter(({ type }) => type !== "step-start")
      .map(({ type, state, text, input, output, approval }) => ({
        type,
        state,
        text,
        input,
        output,
        approved: approval?.approved,
      }));
  await chat.sendMessage({ text: "Refund me" });
  const asking = shown();
  for (const { approval, input } of chat.lastMessage.parts.filter((part) => part.approval))
    await chat.addToolApprovalResponse({ id: approval.id, approved: input.sum < 100 });
  await eventually(() => [chat.status, chat.lastMessage.parts.at(-1).text]).toEqual([
    "ready",
    "Done.",
  ]);
  return { asking, atTheEnd: shown() };
}

test.each([ourRoute, ourTransport].map((make) => [make.name, make]))(
  "%s shows a turn with tools, approvals and a tool in the page as the SDK's route does",
  async (_name, make) => {
    expect(await play(await make())).toEqual(await play(theSdksRoute()));
  },
);
