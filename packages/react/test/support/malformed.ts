import { onTestFinished, vi } from "vitest";
import { text, YES_OR_NO } from "../../../../e2e/support/plain-agent.js";

const choices = [{ groupId: "g", name: "G", options: [{ value: "v", name: "V" }] }];
const call = {
  toolCallId: "c",
  title: "Edit",
  status: "in_progress",
  locations: [{ path: "/a", line: 1 }],
  content: [
    { type: "content", content: text("x") },
    { type: "terminal", terminalId: "t" },
    { type: "session", sessionId: "kid" },
    { type: "diff", changes: [{ operation: "add", path: "/a" }], patch: { text: "+a" } },
  ],
};
const UPDATES = {
  user_message: { messageId: "u", content: [text("x")] },
  agent_message_chunk: { messageId: "a", content: { type: "image", mimeType: "a/b", data: "" } },
  agent_thought: { messageId: "t", content: [text("x")] },
  session_message: { messageId: "m", senderSessionId: "kid", content: [text("x")] },
  tool_call_update: call,
  tool_call_content_chunk: { toolCallId: "c", content: call.content[0] },
  terminal_update: {
    terminalId: "t",
    command: "ls",
    output: { data: "eA==" },
    exitStatus: { signal: "X" },
  },
  terminal_output_chunk: { terminalId: "t", data: "eA==" },
  state_update: {
    state: "idle",
    stopReason: "error",
    error: { message: "x" },
    background: [{ terminalId: "t" }],
  },
  subagent_update: { sessionId: "kid", title: "Scout", state: { state: "running" } },
  plan_update: {
    plan: { type: "items", planId: "p", entries: [{ content: "x", status: "pending" }] },
  },
  usage_update: { used: 1, size: 2, cost: { amount: 1, currency: "EUR" } },
  config_option_update: {
    configOptions: [
      { configId: "m", name: "M", type: "select", currentValue: "v", options: choices },
    ],
  },
  available_commands_update: {
    availableCommands: [{ name: "a", description: "x", input: { hint: "x" } }],
  },
  session_info_update: { title: "x", updatedAt: "2030-01-01T00:00:00Z" },
  compaction_update: { compactionId: "k", status: "completed", summary: [text("x")] },
  notice: { severity: "info", title: "x", description: "y", _meta: { tantra: { cursor: "9.9" } } },
};
const REQUESTS = {
  "session/request_permission": {
    title: "?",
    description: "x",
    subject: { type: "tool_call", toolCall: call },
    options: YES_OR_NO,
  },
  "elicitation/create": {
    mode: "form",
    message: "?",
    requestedSchema: {
      required: ["a"],
      properties: {
        a: { type: "string", title: "A", default: "x", oneOf: [{ const: "x", title: "X" }] },
        b: { type: "array", default: ["x"], items: { enum: ["x"] } },
      },
    },
  },
};
const JUNK = [undefined, null, 7, "x", [], [null, 7], { a: {} }];

/** Each copy of `value` that has junk in one place. */
function spoiled(value) {
  if (typeof value !== "object") return [];
  return Object.entries(value).flatMap(([key, field]) =>
    [...JUNK, ...spoiled(field)].map((junk) =>
      Array.isArray(value) ? value.with(Number(key), junk) : { ...value, [key]: junk },
    ),
  );
}

/** For each kind of message, its spoiled copies. */
export function malformedMessages(sessionId) {
  let id = 0;
  const updates = Object.entries(UPDATES).map(([sessionUpdate, fields]) =>
    spoiled({ sessionUpdate, ...fields }).map((update) => ({
      method: "session/update",
      params: { sessionId, update },
    })),
  );
  const requests = Object.entries(REQUESTS).map(([method, fields]) =>
    spoiled(fields).map((each) => ({ id: `ask ${id++}`, method, params: { sessionId, ...each } })),
  );
  return [...updates, ...requests];
}

/** The SDK logs each answer to a request that was sent past it. Returns all else that is logged. */
export function watchConsole() {
  const logged = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => logged.mockRestore());
  return () => logged.mock.calls.filter(([line]) => !String(line).startsWith("Got response to"));
}
