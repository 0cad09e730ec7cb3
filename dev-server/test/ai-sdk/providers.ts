/** The real provider packages, each on a loopback server that streams in that provider's format. */
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { onTestFinished } from "vitest";

globalThis.AI_SDK_LOG_WARNINGS = false;

export const PNG = "iVBORw0KGgo=";

// An answer is a list of these blocks. `raw` is one in the provider's own format.
export const thought = { kind: "thought" };
export const search = { kind: "search" };
export const picture = { kind: "picture" };
export const words = (text) => ({ kind: "text", text });
export const calling = (name, input = {}) => ({ kind: "call", name, input });
export const raw = (block) => ({ kind: "raw", block });

const isCall = ({ kind }) => kind === "call";

function claudeBlocks({ kind, text, name, input, block }, id) {
  if (kind === "raw") return [block];
  if (kind === "thought") return [{ type: "thinking", thinking: `Hm ${id}`, signature: `s${id}` }];
  if (kind === "call") return [{ type: "tool_use", id: `toolu_${id}`, name, input }];
  if (kind !== "search") return [{ type: "text", text: text ?? "I cannot draw." }];
  const hit = { type: "web_search_result", url: "https://a.test/", title: "A", page_age: null };
  return [
    { type: "server_tool_use", id: `srvtoolu_${id}`, name: "web_search", input: { query: id } },
    {
      type: "web_search_tool_result",
      tool_use_id: `srvtoolu_${id}`,
      content: [{ ...hit, encrypted_content: `enc${id}` }],
    },
  ];
}

function claudeDeltas(block) {
  const { type, text, thinking, signature, input, content } = block;
  if (type === "text") return [{ type, text: "" }, [{ type: "text_delta", text }]];
  if (type === "compaction")
    return [{ type, content: "" }, [{ type: "compaction_delta", content }]];
  if (type === "thinking") {
    const signed = { type: "signature_delta", signature };
    return [{ type, thinking: "" }, [{ type: "thinking_delta", thinking }, signed]];
  }
  if (!type.endsWith("tool_use")) return [block, []];
  const partial_json = typeof input === "string" ? input : JSON.stringify(input);
  return [{ ...block, input: {} }, [{ type: "input_json_delta", partial_json }]];
}

export const anthropic = {
  name: "Anthropic",
  connect(settings) {
    const provider = createAnthropic(settings);
    return { model: provider("claude-sonnet-4-6"), search: provider.tools.webSearch_20250305() };
  },
  events(answer, id, { stop = answer.some(isCall) ? "tool_use" : "end_turn", tokens }) {
    const blocks = answer.flatMap((block, index) => claudeBlocks(block, `${id}x${index}`));
    const message = { id: `msg_${id}`, model: "m", usage: { input_tokens: tokens } };
    return [
      { type: "message_start", message },
      ...blocks.flatMap((block, index) => {
        const [content_block, deltas] = claudeDeltas(block);
        return [
          { type: "content_block_start", index, content_block },
          ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
          { type: "content_block_stop", index },
        ];
      }),
      { type: "message_delta", delta: { stop_reason: stop }, usage: { output_tokens: 5 } },
      { type: "message_stop" },
    ];
  },
  itemsOf: ({ messages }) =>
    messages.flatMap(({ role, content }) => content.map((block) => ({ role, ...block }))),
};

function openAiItem({ kind, text, name, input, block }, id, phase) {
  if (kind === "raw") return block;
  if (kind === "thought") return { type: "reasoning", id: `rs_${id}`, encrypted_content: `e${id}` };
  if (kind === "search")
    return { type: "web_search_call", id: `ws_${id}`, action: { type: "search", query: id } };
  if (kind !== "call")
    return { type: "message", id: `msg_${id}`, text: text ?? "I cannot draw.", phase };
  const call = { id: `fc_${id}`, call_id: `call_${id}`, name, arguments: JSON.stringify(input) };
  return { type: "function_call", ...call };
}

export const openai = {
  name: "OpenAI",
  connect(settings) {
    const provider = createOpenAI(settings);
    return { model: provider("gpt-5"), search: provider.tools.webSearch({}), provider };
  },
  events(answer, id) {
    const isFinal = (index) => index === answer.length - 1 && !answer.some(isCall);
    const items = answer.map((block, index) =>
      openAiItem(block, `${id}x${index}`, isFinal(index) ? "final_answer" : "commentary"),
    );
    const usage = { input_tokens: 10, output_tokens: 5 };
    return [
      { type: "response.created", response: { id: `resp_${id}`, created_at: 1, model: "gpt-5" } },
      ...items.flatMap((item, output_index) => {
        const delta = { item_id: item.id, output_index, delta: item.text };
        const added = { ...item, status: "in_progress" };
        return [
          { type: "response.output_item.added", output_index, item: added },
          ...(item.type === "message" ? [{ type: "response.output_text.delta", ...delta }] : []),
          {
            type: "response.output_item.done",
            output_index,
            item: { ...item, status: "completed" },
          },
        ];
      }),
      { type: "response.completed", response: { usage } },
    ];
  },
  itemsOf: ({ input }) => input,
};

function geminiPart({ kind, text, name, input }, id) {
  const thoughtSignature = `s${id}`;
  if (kind === "thought") return { text: `Hm ${id}`, thought: true };
  if (kind === "call")
    return { functionCall: { id: `c${id}`, name, args: input }, thoughtSignature };
  if (kind === "picture")
    return { inlineData: { mimeType: "image/png", data: PNG }, thoughtSignature };
  return { text: text ?? "I looked it up.", thoughtSignature };
}

export const google = {
  name: "Google",
  connect: (settings) => ({ model: createGoogleGenerativeAI(settings)("gemini-3-pro-preview") }),
  events(answer, id) {
    const chunk = (parts, more) => ({
      candidates: [{ content: { role: "model", parts }, ...more }],
    });
    const usageMetadata = { promptTokenCount: 10, candidatesTokenCount: 5, totalTokenCount: 15 };
    return [
      ...answer.map((block, index) => chunk([geminiPart(block, `${id}x${index}`)])),
      { ...chunk([], { finishReason: "STOP" }), usageMetadata },
    ];
  },
  itemsOf: ({ contents }) =>
    contents.flatMap(({ role, parts }) => parts.map((part) => ({ role, ...part }))),
};

/**
 * Serves `reply(body, number)`: an answer, or `{ answer, stop }`, or `{ answer, hangs }` for one that
 * never ends, or `{ refusal, status }`. `taken` has the requests that were not refused.
 */
export async function serve(format, reply) {
  const [requests, taken] = [[], []];
  async function respond(request, response) {
    const body = await json(request);
    requests.push(body);
    const given = reply(body, taken.length);
    const { answer = given, stop, hangs, refusal, status = 400, id = taken.length } = given;
    if (refusal) {
      const error = { type: "error", error: { type: "invalid_request_error", message: refusal } };
      response.writeHead(status, { "retry-after-ms": "1" });
      return response.end(JSON.stringify(error));
    }
    taken.push(body);
    const events = format.events(answer, String(id), {
      stop,
      tokens: Math.ceil(JSON.stringify(body).length / 3),
    });
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of hangs ? events.slice(0, format === anthropic ? -2 : -1) : events)
      response.write(`data: ${JSON.stringify(event)}\n\n`);
    return hangs || response.end();
  }
  const server = createServer((request, response) => void respond(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  onTestFinished(close);
  const baseURL = `http://127.0.0.1:${server.address().port}`;
  return { requests, taken, close, ...format.connect({ baseURL, apiKey: "not-a-key" }) };
}
