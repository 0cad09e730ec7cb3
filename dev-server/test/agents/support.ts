import {
  existsSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { externalAgent } from "tantra-acp/server/node";
import { expect, onTestFinished } from "vitest";
import { startSession } from "../runtime/harness.js";

export const PUPPET = join(import.meta.dirname, "puppet.mjs");
export const SDK_AGENT = join(import.meta.dirname, "sdk-agent.mjs");

/** A folder for one puppet, and ways to read what it heard. */
export function stage() {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), "tantra acp ")));
  onTestFinished(() => rmSync(cwd, { recursive: true, force: true }));
  const log = join(cwd, "log.jsonl");
  const entries = () =>
    (existsSync(log) ? readFileSync(log, "utf8") : "")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const heard = (method) => entries().flatMap((one) => (one.method === method ? one.params : []));
  return {
    cwd,
    entries,
    heard,
    command: (character = {}) => [process.execPath, PUPPET, JSON.stringify({ log, ...character })],
    methods: () => entries().flatMap(({ method }) => method ?? []),
    prompts: () => heard("session/prompt").map(({ prompt }) => prompt[0].text),
    answers: () => entries().flatMap(({ result, error }) => result ?? error ?? []),
    starts: () => entries().filter(({ started }) => started),
    untilHeard: (method, count = 1) => expect.poll(() => heard(method).length).toBe(count),
    /** Lets go of a puppet that waits for this name. */
    release: (name) => writeFileSync(join(cwd, name), ""),
  };
}

export function puppet(character = {}, options = {}, place = stage()) {
  const [turns, calls, updates] = [[], [], []];
  const agent = externalAgent({
    command: place.command(character),
    cwd: place.cwd,
    onTurn: (report) => turns.push(report),
    onToolCall: (report) => calls.push(report),
    onUpdate: (report) => updates.push(report),
    ...options,
  });
  onTestFinished(() => agent.close());
  return { ...place, agent, turns, calls, updates };
}

export async function startPuppet(character = {}, options = {}) {
  const fake = puppet(character, options);
  const started = await startSession(fake.agent);
  const { session } = started;
  return {
    ...fake,
    ...started,
    play: (...steps) => session.run(script(...steps)),
    begin: (...steps) => session.prompt(script(...steps)),
    failure: async () => (await session.all("turn_failed")).at(-1)?.error,
    header: async () => (await session.headers())[0],
  };
}

export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    // An orphan stays a zombie where nothing reaps it, as in some containers.
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

export const script = (...steps) => JSON.stringify(steps);

export const text = (value) => ({ type: "text", text: value });
export const say = (value, rest = {}) => ({
  sessionUpdate: "agent_message_chunk",
  content: text(value),
  ...rest,
});
export const think = (value) => ({ sessionUpdate: "agent_thought_chunk", content: text(value) });
export const call = (fields = {}) => ({
  sessionUpdate: "tool_call",
  toolCallId: "c1",
  title: "ls",
  ...fields,
});
export const update = (fields) => ({
  sessionUpdate: "tool_call_update",
  toolCallId: "c1",
  ...fields,
});
export const print = (data) => update({ _meta: { terminal_output_delta: { data } } });
export const stop = (stopReason = "end_turn", rest = {}) => ({
  respond: { result: { stopReason, ...rest } },
});

export const option = (optionId, kind, name = optionId) => ({ optionId, name, kind });
const USUAL = [
  option("always", "allow_always"),
  option("once", "allow_once"),
  option("never", "reject_always"),
  option("no", "reject_once"),
];
export const permit = (toolCall = {}, options = USUAL) => ({
  request: "session/request_permission",
  params: { toolCall: { toolCallId: "c1", ...toolCall }, options },
});
export const selected = (optionId) => ({ outcome: { outcome: "selected", optionId } });

export const select = (id, ...values) => ({
  id,
  name: id,
  type: "select",
  currentValue: values[0],
  options: values.map((value) => ({ value, name: value })),
});
export const can = (...names) => ({
  agentCapabilities: { sessionCapabilities: Object.fromEntries(names.map((name) => [name, {}])) },
});
