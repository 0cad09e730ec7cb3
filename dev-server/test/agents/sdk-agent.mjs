// A small coding agent on the official SDK's agent side. A prompt's last word picks what it does.
import { randomUUID } from "node:crypto";
import { Readable, Writable } from "node:stream";
import { agent, ndJsonStream } from "@agentclientprotocol/sdk";

const choices = (...names) => names.map((name) => ({ value: name.toLowerCase(), name }));
const select = (id, name, options) => ({
  id,
  name,
  category: id,
  type: "select",
  currentValue: options[0].value,
  options,
});
const sessions = new Map();

function open(sessionId) {
  const configOptions = [
    select("mode", "Mode", choices("Default", "Plan")),
    select("model", "Model", choices("Small", "Large")),
    { id: "fast", name: "Fast", type: "boolean", currentValue: false },
  ];
  sessions.set(sessionId, configOptions);
  return { configOptions };
}

const skills = {
  async edit({ say, tell, permit }) {
    await say("I will fix the greeting.");
    const toolCallId = randomUUID();
    const path = "/project/greet.ts";
    const [oldText, newText] = ["helo", "hello"].map(
      (word) => `export function greet() {\n  return "${word}";\n}\n`,
    );
    await tell({
      sessionUpdate: "tool_call",
      toolCallId,
      title: "Edit greet.ts",
      kind: "edit",
      content: [{ type: "diff", path, oldText, newText }],
    });
    const optionId = await permit(toolCallId);
    const status = optionId === "no" ? "failed" : "completed";
    await tell({ sessionUpdate: "tool_call_update", toolCallId, status });
    await say(`You chose ${optionId}.`);
  },
  async test({ say, tell }) {
    const toolCallId = randomUUID();
    const update = (fields) => tell({ sessionUpdate: "tool_call_update", toolCallId, ...fields });
    await tell({
      sessionUpdate: "tool_call",
      toolCallId,
      title: "npm test",
      kind: "execute",
      status: "in_progress",
      content: [{ type: "terminal", terminalId: toolCallId }],
    });
    for (let count = 1; count <= 7; count++) {
      await update({
        _meta: { terminal_output_delta: { data: `\x1b[32m✓\x1b[0m case ${count}\n` } },
      });
    }
    await update({ status: "completed", _meta: { terminal_exit: { exit_code: 0 } } });
    await tell({ sessionUpdate: "usage_update", used: 27_000, size: 200_000 });
    await say("All green.");
  },
  async crash({ say }) {
    await say("Looking into it.");
    process.stderr.write("RangeError: out of ideas\n    at think (brain.js:7)\n", () =>
      process.exit(3),
    );
    await new Promise(() => {});
  },
  settings: ({ say, sessionId }) =>
    say(
      sessions
        .get(sessionId)
        .map(({ id, currentValue }) => `${id}=${currentValue}`)
        .join(" "),
    ),
};

agent({ name: "sdk-agent" })
  .onRequest("initialize", () => ({
    protocolVersion: 1,
    agentInfo: { name: "sdk-agent", version: "1.0.0" },
    agentCapabilities: { sessionCapabilities: { resume: {} } },
  }))
  .onRequest("session/new", () => {
    const sessionId = randomUUID();
    return { sessionId, ...open(sessionId) };
  })
  .onRequest("session/resume", ({ params }) => open(params.sessionId))
  .onRequest("session/set_config_option", ({ params: { sessionId, configId, value } }) => {
    const configOptions = sessions.get(sessionId);
    configOptions.find(({ id }) => id === configId).currentValue = value;
    return { configOptions };
  })
  .onRequest("session/prompt", async ({ params: { sessionId, prompt }, client }) => {
    const tell = (update) => client.notify("session/update", { sessionId, update });
    const say = (text) =>
      tell({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
    const permit = async (toolCallId) => {
      const { outcome } = await client.request("session/request_permission", {
        sessionId,
        toolCall: { toolCallId },
        options: [
          { optionId: "once", name: "Yes", kind: "allow_once" },
          { optionId: "always", name: "Yes, for this session", kind: "allow_always" },
          { optionId: "no", name: "No, keep it", kind: "reject_once" },
        ],
      });
      return outcome.optionId ?? "no";
    };
    const [{ text }] = prompt;
    const skill = skills[text.split(/\s/).at(-1)] ?? (() => say(`I heard: ${text}`));
    await skill({ say, tell, permit, sessionId });
    return { stopReason: "end_turn" };
  })
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
