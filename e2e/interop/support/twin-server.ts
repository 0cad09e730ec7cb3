import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { AcpServer, FamilyCallError, MemoryStore, Runtime, scenario } from "tantra-acp/server";
import { AcpWebSocket } from "tantra-acp/server/node";

const SCRIPTS = JSON.parse(readFileSync(new URL("scripts.json", import.meta.url), "utf8"));

const CALLS = {
  deploy: (t, input) => t.tool({ name: "deploy", input, approval: true, result: "deployed" }),
  echo: (t, input) => t.tool({ name: "echo", input, result: input.value }),
  broken: (t) => t.tool({ name: "broken", error: "out of order" }),
  survey: (t) =>
    t.tool({
      name: "survey",
      progress: ["Collecting answers"],
      async run(call) {
        const size = await call.choose("Size?", ["s", "m"]);
        return `${await call.ask("Name?")}:${size}`;
      },
    }),
  spawn: (t, args) =>
    t.spawn(args.agent_name, args.input, args.name).catch((error) => {
      if (!(error instanceof FamilyCallError)) throw error;
    }),
  finish: (t, args) => t.finish(args.result),
};

async function play(t) {
  for (const step of SCRIPTS[t.text] ?? [{ say: "Noted." }]) {
    if (step.fail) throw new Error(step.fail);
    if (step.think) await t.think(step.think);
    if (step.say) await t.say(step.say);
    if (step.stall) await once(t.signal, "abort");
    if (step.call) await CALLS[step.call](t, step.args);
  }
}

/** Our server without the extensions, set up as tantra_server.py sets up the Python one. */
export async function startTwinServer() {
  const usage = () => ({ used: 0, size: 1_000_000 });
  const assistant = scenario(play, {
    usage,
    maxSteps: 3,
    subagents: { scout: scenario(play, { usage }) },
    onChild: (t) => t.say("Noted."),
  });
  const logger = { warn() {}, error() {} };
  const runtime = new Runtime({
    store: new MemoryStore(),
    agents: { assistant },
    pacing: { wordMs: 0 },
    logger,
  });
  await runtime.start();
  const server = new AcpServer(runtime, {
    agent: "assistant",
    name: "peer",
    extensions: false,
    models: ["small", "large"],
    scope: (_auth, meta) => ({ user: meta.user ?? "local" }),
    policy: ({ meta, operation }) => meta.deny !== operation,
    view: (logged) =>
      logged.event.type === "child_created" && logged.event.name === "secret" ? null : logged,
  });
  const endpoint = new AcpWebSocket(server, {
    bind: () => ({ principal: "local", submittedBy: "user" }),
    allowedOrigins: [],
    allowMissingOrigin: true,
  });
  const http = createServer().listen(0, "127.0.0.1");
  endpoint.attach(http);
  await once(http, "listening");
  return {
    url: `ws://127.0.0.1:${http.address().port}/acp`,
    async close() {
      await endpoint.close();
      await runtime.close();
      http.close();
    },
  };
}
