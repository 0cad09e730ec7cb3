// An ACP v1 agent that does as it is told, however wrong. Its argument is its character, as JSON,
// and the last line of a prompt is the list of steps to take. It notes all it hears in `log`.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync, closeSync, existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const character = JSON.parse(process.argv[2]);
const { log, hello, errors = {}, holds = {}, options, modes, replay } = character;
const sessions = new Map();
const waiting = new Map();

const note = (entry) => appendFileSync(log, `${JSON.stringify({ pid: process.pid, ...entry })}\n`);
const write = (text) => new Promise((resolve) => process.stdout.write(text, resolve));
const send = (message) => write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const tell = (sessionId, update) =>
  send({ method: "session/update", params: { sessionId, update } });
const chunk = (sessionUpdate, text) => ({ sessionUpdate, content: { type: "text", text } });
const until = async (file) => {
  while (!existsSync(file)) await sleep(5);
};

function open(sessionId) {
  const session = { configOptions: structuredClone(options) };
  sessions.set(sessionId, session);
  return { configOptions: session.configOptions, modes };
}

function request(method, params) {
  const id = randomUUID();
  void send({ id, method, params });
  return new Promise((resolve) => waiting.set(id, resolve));
}

async function perform(sessionId, steps, respond) {
  const cancelled = new Promise((resolve) => (sessions.get(sessionId).cancel = resolve));
  for (const step of steps) {
    if (step.sessionUpdate) await tell(sessionId, step);
    else if (step.child) await tell(step.child, step.update);
    else if (step.moveTo) {
      const { configOptions } = sessions.get(sessionId);
      for (const one of configOptions) one.currentValue = step.moveTo[one.id] ?? one.currentValue;
      await tell(sessionId, { sessionUpdate: "config_option_update", configOptions });
    } else if (step.request) {
      const answer = request(step.request, { sessionId, ...step.params });
      if (!step.unawaited) await answer;
    } else if (step.notify) await send({ method: step.notify, params: step.params });
    else if (step.respond) await respond(step.respond);
    else if (step.stdout) await write(step.stdout.repeat(step.times ?? 1));
    else if (step.stderr) await new Promise((done) => process.stderr.write(step.stderr, done));
    else if (step.image) {
      const content = { type: "image", mimeType: "image/png", data: "A".repeat(step.image) };
      await tell(sessionId, { sessionUpdate: "agent_message_chunk", content });
    } else if (step.until) await (step.until === "cancel" ? cancelled : until(step.until));
    else if (step.closeStdin) {
      process.stdin.destroy();
      closeSync(0);
      setInterval(() => {}, 1000);
    } else if (step.helper) {
      const forever = ["-e", "setInterval(() => {}, 1000)"];
      note({ helper: spawn(process.execPath, forever, { stdio: "inherit" }).pid });
    } else process.exit(step.exit);
  }
  await respond({ result: { stopReason: "end_turn" } });
}

const replayTo = async (sessionId) => {
  await tell(sessionId, chunk("user_message_chunk", "an old question"));
  await tell(sessionId, chunk("agent_message_chunk", "an old answer"));
};

const methods = {
  initialize: () => ({ protocolVersion: 1, agentCapabilities: {}, ...hello }),
  authenticate: () => ({}),
  async "session/new"() {
    const sessionId = character.sessionId ?? randomUUID();
    if (character.greeting) await tell(sessionId, chunk("agent_message_chunk", character.greeting));
    return { sessionId, ...open(sessionId) };
  },
  async "session/resume"({ sessionId }) {
    if (character.diesResuming) process.exit(9);
    if (replay === "resume") await replayTo(sessionId);
    return open(sessionId);
  },
  "session/delete": () => ({}),
  async "session/load"({ sessionId }) {
    if (replay === "before") await replayTo(sessionId);
    else void sleep(50).then(() => replayTo(sessionId));
    return open(sessionId);
  },
  "session/close": () => ({}),
  "session/set_mode": () => ({}),
  "session/set_config_option"({ sessionId, configId, value }) {
    const { configOptions } = sessions.get(sessionId);
    const option = configOptions.find(({ id }) => id === configId);
    const landed = character.aliases?.[value] ?? value;
    const offered = option?.options?.some((choice) => choice.value === landed) ?? option;
    if (!offered) throw { code: -32602, message: `no ${configId} ${value}` };
    option.currentValue = landed;
    return { configOptions };
  },
};

async function handle({ id, method, params }) {
  if (method === "session/cancel") return sessions.get(params.sessionId)?.cancel();
  let responded = false;
  const respond = (outcome) => responded || ((responded = true), send({ id, ...outcome }));
  if (holds[method]) await until(holds[method]);
  if (errors[method]) return respond({ error: errors[method] });
  if (method === "session/prompt") {
    const { configOptions = [] } = sessions.get(params.sessionId) ?? {};
    note({ runsWith: Object.fromEntries(configOptions.map((one) => [one.id, one.currentValue])) });
    const script = /\[(\{.*\})?\]$/.exec(params.prompt[0].text)?.[0];
    const steps = script ? JSON.parse(script) : [chunk("agent_message_chunk", "ok")];
    return perform(params.sessionId, steps, respond);
  }
  try {
    return respond({ result: await methods[method](params) });
  } catch (error) {
    return respond({ error });
  }
}

note({ started: { args: process.argv.slice(3), cwd: process.cwd(), env: process.env } });
if (character.stderr) console.error(character.stderr);
if (character.stubborn) {
  process.on("SIGTERM", () => note({ signal: "SIGTERM" }));
  setInterval(() => {}, 1000);
}
createInterface({ input: process.stdin })
  .on("line", (line) => {
    const message = JSON.parse(line);
    note(message);
    if (message.method) void handle(message);
    else waiting.get(message.id)?.();
  })
  .on("close", () => {
    note({ signal: "EOF" });
    if (!character.stubborn) process.exit();
  });
