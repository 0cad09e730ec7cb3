import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { agUiAgent } from "tantra-acp/ag-ui";
import { onTestFinished } from "vitest";
import { openChat, silent, startServer } from "../../testing/support.js";

export const say = (messageId, ...deltas) => [
  { type: "TEXT_MESSAGE_START", messageId, role: "assistant" },
  ...deltas.map((delta) => ({ type: "TEXT_MESSAGE_CONTENT", messageId, delta })),
  { type: "TEXT_MESSAGE_END", messageId },
];

export const call = (toolCallId, toolCallName, args) => [
  { type: "TOOL_CALL_START", toolCallId, toolCallName, parentMessageId: `parent-${toolCallId}` },
  { type: "TOOL_CALL_ARGS", toolCallId, delta: JSON.stringify(args) },
  { type: "TOOL_CALL_END", toolCallId },
];

export const result = (toolCallId, content) => ({
  type: "TOOL_CALL_RESULT",
  messageId: `result-${toolCallId}`,
  toolCallId,
  content,
});

export const interrupt = (...interrupts) => ({
  type: "RUN_FINISHED",
  outcome: { type: "interrupt", interrupts },
});

/** Ends a script without a last event, and leaves its response open. */
export const HANG = Symbol("hang");

/**
 * An endpoint on loopback that plays one script for each run. A script is a list of
 * events, which is finished for it, or a function of the raw response.
 */
export async function startEndpoint(scripts) {
  const runs = [];
  const server = createServer((request, response) => void serve(request, response));
  async function serve(request, response) {
    const input = await json(request);
    const { headers, socket } = request;
    const run = { ...input, headers, port: socket.remotePort, closed: once(response, "close") };
    const script = scripts[runs.push(run) - 1];
    if (typeof script === "function") return script(response);
    const events = [{ type: "RUN_STARTED" }, ...script.flat()];
    const last = events.at(-1);
    if (last !== HANG && !["RUN_FINISHED", "RUN_ERROR"].includes(last.type))
      events.push({ type: "RUN_FINISHED" });
    response.writeHead(200, { "Content-Type": "text/event-stream" });
    for (const event of events.filter((one) => one !== HANG)) {
      const ids = /^RUN_(STARTED|FINISHED)/.test(event.type) && {
        threadId: run.threadId,
        runId: run.runId,
      };
      response.write(`data: ${JSON.stringify({ ...event, ...ids })}\n\n`);
    }
    if (last !== HANG) response.end();
  }
  await once(server.listen(0, "127.0.0.1"), "listening");
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);

  return { url: `http://127.0.0.1:${server.address().port}/agent`, runs, stop };
}

/** A chat with such an endpoint. */
export async function chatWith(scripts, options = {}) {
  const { url, runs, stop } = await startEndpoint(scripts);
  const acp = await startServer({ scenario: agUiAgent({ url, ...options }), logger: silent });
  return { acp, chat: await openChat(acp), runs, stop };
}
