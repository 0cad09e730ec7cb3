import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { tool } from "ai";
import { aiSdkAgent } from "tantra-acp/ai";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { chatWith } from "./support.js";

const event = (delta, reason = null) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason: reason }] })}\n\n`;

const streaming =
  (...events) =>
  (response) =>
    response.end(`${events.join("")}data: [DONE]\n\n`);
const saying = (content) => streaming(event({ content }), event({}, "stop"));
const tooMany = (response) =>
  response
    .writeHead(429, { "retry-after-ms": "1" })
    .end(JSON.stringify({ error: { message: "Quota of org-secret is used up" } }));

/** A chat through the real provider package, whose endpoint gives each reply in turn. */
async function chatThrough(replies, options = {}) {
  const requests = [];
  const server = createServer((request, response) => {
    void json(request).then((body) => replies[requests.push(body) - 1](response));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  const baseURL = `http://127.0.0.1:${server.address().port}/v1`;
  const model = createOpenAICompatible({ name: "mock", baseURL })("mock-1");
  return { requests, chat: await chatWith(aiSdkAgent({ model, ...options })) };
}

test("a 429 is retried, and an approved call goes back to the provider with its result", async () => {
  const piece = (fields) => event({ tool_calls: [{ index: 0, ...fields }] });
  const calling = streaming(
    piece({ id: "c1", type: "function", function: { name: "refund", arguments: '{"sum"' } }),
    piece({ function: { arguments: ":50}" } }),
    event({}, "tool_calls"),
  );
  const inputSchema = z.object({ sum: z.number() });
  const refund = tool({ inputSchema, needsApproval: true, execute: ({ sum }) => ({ sent: sum }) });
  const { chat, requests } = await chatThrough([tooMany, calling, saying("Done.")], {
    tools: { refund },
  });
  chat.begin("Refund me");
  await chat.answer("Run refund?", true);
  await chat.ended();

  expect(chat.said()).toEqual(["Done."]);
  expect(requests[2].tools[0].function.parameters.properties).toEqual({ sum: { type: "number" } });
  expect(requests[2].messages).toMatchObject([
    { role: "user", content: "Refund me" },
    { role: "assistant", tool_calls: [{ id: "c1", function: { arguments: '{"sum":50}' } }] },
    { role: "tool", tool_call_id: "c1", content: '{"sent":50}' },
  ]);
});

test("a 429 that lasts fails the turn, with its cause in the log and not on the page", async () => {
  const { chat } = await chatThrough([tooMany, tooMany, tooMany]);
  await chat.say("go");
  expect(chat.now().state.stopReason).toBe("error");
  expect(await chat.acp.wireLog()).not.toContain("org-secret");
  expect(String(chat.logger.error.mock.calls[0])).toContain("org-secret");
});

test.each(["destroy", "end"])(
  "a stream that breaks off (%s) keeps its text, and fails the turn",
  async (how) => {
    let open;
    const half = (response) => (open = response).write(event({ content: "Half a" }));
    const { chat, requests } = await chatThrough([half, saying("Whole.")]);
    chat.begin("go");
    await expect.poll(chat.said).toEqual(["Half a"]);
    open[how]();
    await chat.ended();
    expect(chat.now().state.stopReason).toBe("error");

    await chat.say("again");
    expect(chat.said()).toEqual(["Half a", "Whole."]);
    expect(requests[1].messages.map(({ content }) => content)).toEqual(["go", "Half a", "again"]);
  },
);

test("Stop closes the request", async () => {
  let closed = false;
  const endless = (response) =>
    response.on("close", () => (closed = true)).write(event({ content: "So" }));
  const { chat } = await chatThrough([endless]);
  chat.begin("go");
  await expect.poll(chat.said).toEqual(["So"]);
  chat.session.cancel();
  await expect.poll(() => closed).toBe(true);
});
