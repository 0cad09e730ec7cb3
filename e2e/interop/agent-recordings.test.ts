import { describe, expect, test } from "vitest";
import { chatWith } from "../../dev-server/test/agents/chat.js";
import { openChat } from "../../dev-server/test/testing/support.js";
import { defaultLabels } from "../../packages/react/src/ui/labels.js";
import { textOf } from "../../packages/react/src/ui/shared/text-parts.js";
import { toolResults } from "../../packages/react/src/ui/tools/output.js";
import { combined, Terminal } from "../../packages/react/src/ui/tools/terminal.js";
import { readRecording } from "./support/recordings.js";

const recorded = readRecording("acp-v1-agents.jsonl");
const lines = recorded?.trim().split("\n") ?? [];
const cases = lines.map((line) => JSON.parse(line));

/** A frame as a step for the puppet, which supplies the session's id. */
function stepsOf(frame) {
  const kind = frame.kind ?? frame.method;
  const { sessionId: _id, ...params } = frame.payload ?? frame.args?.[0] ?? frame;
  if (kind === "sessionUpdate") return [params.update];
  if (kind === "requestPermission") return [{ request: "session/request_permission", params }];
  return params.stopReason ? [{ respond: { result: params } }] : [];
}

const textIn = (steps, kind) =>
  steps.flatMap((step) => (step.sessionUpdate === kind ? step.content.text : [])).join("");

/** What was sent of each call. Content and raw output replace, and terminal output adds up. */
function callsIn(steps) {
  const calls = new Map();
  for (const step of steps) {
    const fields = step.params?.toolCall ?? step;
    if (!fields.toolCallId) continue;
    const { terminal_output, terminal_output_delta, mcp_output_delta } = fields._meta ?? {};
    const known = calls.get(fields.toolCallId) ?? { printed: "", logged: [] };
    calls.set(fields.toolCallId, {
      ...known,
      ...Object.fromEntries(Object.entries(fields).filter(([, value]) => value != null)),
      printed: known.printed + ((terminal_output ?? terminal_output_delta)?.data ?? ""),
      logged: known.logged.concat(mcp_output_delta?.data ?? []),
    });
  }
  return [...calls.values()];
}

function expectWhole(entry, { title, status, rawInput, rawOutput, content = [], printed, logged }) {
  expect(entry.status).toBe(status === "completed" ? "completed" : "failed");
  if (title) expect(entry.title).toBe(title);
  if (rawInput) expect(entry.rawInput).toMatchObject(rawInput);
  if (rawOutput) expect(entry.rawOutput).toEqual(rawOutput);
  expect(entry.progress.join("")).toBe(printed + logged.map((line) => `${line}\n`).join(""));
  for (const item of content) {
    if (item.type !== "diff") expect(entry.content).toContainEqual(item);
    else
      expectDiff(
        entry.content.find(({ changes }) => changes?.[0].path === item.path),
        item,
      );
  }
  const output = (rawOutput?.formatted_output ?? printed).trim();
  const onCard = shown(printed, ...toolResults(entry, printed !== "", defaultLabels));
  if (output) expect(onCard.split(shown(output))).toHaveLength(2);
}

function shown(...texts) {
  const screen = combined(texts.map((text) => new Terminal().write(text)));
  return screen?.lines.slice(0, screen.height).map(textOf).join("\n") ?? "";
}

function expectDiff({ patch }, { oldText, newText }) {
  const [before, after] = [oldText ?? "", newText].map((text) => text.split("\n").filter(Boolean));
  for (const line of before.filter((one) => !after.includes(one)))
    expect(patch.text).toContain(`\n-${line}\n`);
  for (const line of after.filter((one) => !before.includes(one)))
    expect(patch.text).toContain(`\n+${line}\n`);
}

describe.skipIf(cases.length === 0)("what the Claude and Codex adapters send", () => {
  test("is 80 cases", () => expect(cases).toHaveLength(80));

  test.each(cases.map(({ source, frames }) => [source.split("/").slice(-2).join("/"), frames]))(
    "%s reaches the reducer whole, live and after a reload",
    async (_name, frames) => {
      const steps = frames.flatMap(stepsOf);
      const { play, chat, acp, updates } = await chatWith({ permissions: "allow" });
      await play(...steps);
      const sent = steps.filter(({ sessionUpdate }) => sessionUpdate);
      await expect.poll(() => updates.length).toBe(sent.length);

      const { entries } = chat.now();
      const ofKind = (kind) => entries.filter((entry) => entry.kind === kind);
      const joined = (kind) => ofKind(kind).reduce((all, { text }) => all + text, "");
      expect(joined("agent")).toBe(textIn(steps, "agent_message_chunk"));
      expect(joined("thought")).toBe(textIn(steps, "agent_thought_chunk"));
      const calls = callsIn(steps);
      expect(ofKind("tool")).toHaveLength(calls.length);
      for (const [index, call] of calls.entries()) expectWhole(ofKind("tool")[index], call);
      expect((await openChat(acp, chat.id)).now().entries).toEqual(entries);
    },
  );
});
