import { setImmediate } from "node:timers/promises";
import { AcpServer, Runtime, scenario } from "tantra-acp/server";
import { onTestFinished } from "vitest";
import { deferred, unlessAborted } from "../../../src/support/timing.js";
import { FlakyStore } from "./flaky-store.js";
import { CAPABILITIES, WireClient } from "./wire-client.js";

export const UNKNOWN = "11111111-1111-4111-8111-111111111111";

export const NOT_FOUND = { code: -32002, message: "Session not found" };
/** As a plain client gets it. */
export const notFound = (sessionId) => ({ ...NOT_FOUND, data: { sessionId } });
export const INTERNAL = { code: -32603, message: "Internal error" };
export const CANCELLED = { code: -32800, message: "Request cancelled" };
export const invalid = (message = "Invalid params") => ({ code: -32602, message });
export const READ_ONLY = invalid("Subagent sessions are read-only");
export const coded = (code, message, name) => ({ code, message, data: { tantra: { code: name } } });
export const WRITER_REQUIRED = coded(-32603, "Writer required", "writer_required");
export const UNAVAILABLE = coded(-32603, "Service unavailable", "unavailable");

/** Everything in memory runs on microtasks, so after this whatever was due has happened. */
export const drained = () => setImmediate();

/** A point where code waits until the test lets it go on. */
export function latch() {
  const [reached, opened] = [deferred(), deferred()];
  return {
    reached: reached.promise,
    open: () => opened.resolve(),
    pass: () => {
      reached.resolve();
      return opened.promise;
    },
  };
}

/** Picks its script by the prompt's first word. `spawn X` starts a child with the prompt X. */
export async function standardScript(t) {
  const [word, ...rest] = t.text.split(" ");
  if (word === "spawn")
    await t.spawn("helper", rest.join(" "), rest[0] === "secretly" ? "secret" : undefined);
  else if (word === "secretly") await standardScript({ ...t, text: rest.join(" ") });
  else if (word === "finish") await t.finish("done");
  else if (word === "deploy") await t.tool({ name: "deploy", approval: true, result: "ok" });
  else if (word === "choose") await t.say(await t.choose("Size?", ["s", "m"]));
  else if (word === "ask") await t.say(await t.ask("Name?"));
  else {
    if (word === "hold") await t.gate("hold");
    await t.say(`Heard ${t.text}`);
  }
}

/** An agent whose children, at any depth, run the same script. */
export function family(script, options = {}) {
  const subagents = {};
  return (subagents.helper = scenario(script, { subagents, ...options }));
}

/** A started Runtime with a server, which last for one test. Other options are the server's. */
export async function serve({
  script = standardScript,
  agent = family(script),
  store = new FlakyStore(),
  leaseMs = 15_000,
  ...options
} = {}) {
  const logs = [];
  const log = (...parts) => logs.push(parts.map(String).join(" "));
  const gates = new Map();
  const gate = (name = "hold") => gates.get(name) ?? gates.set(name, latch()).get(name);
  const runtime = new Runtime({
    agents: { assistant: agent, other: agent },
    store,
    leaseMs,
    logger: { warn: log, error: log },
    pacing: { wordMs: 0, gate: (name, turn) => unlessAborted(gate(name).pass(), turn.signal) },
  });
  await runtime.start();
  onTestFinished(() => runtime.close({ drainMs: 0 }));
  const server = new AcpServer(runtime, {
    agent: "assistant",
    name: "test-server",
    scope: () => ({}),
    policy: () => true,
    ...options,
  });

  /** While `client.backlog` is a promise, the server takes the client for one that is behind. */
  function attach(auth = { principal: "ada" }) {
    const client = Object.assign(
      new WireClient(
        (frame) => void connection.receive(frame),
        () => connection.close(),
      ),
      { backlog: undefined },
    );
    const connection = server.connect(
      {
        send(frames) {
          for (const frame of frames) client.receive(frame);
          return client.backlog;
        },
        abort: () => client.end("aborted"),
      },
      auth,
    );
    return client;
  }

  /** An initialised client. `speaks` names a dialect, or is the capabilities to send. */
  async function connect(speaks = "profile", auth?) {
    const client = attach(auth);
    await client.initialize(typeof speaks === "string" ? CAPABILITIES[speaks] : speaks);
    client.forget();
    return client;
  }

  /** A client with a new session, and no frames yet. */
  async function open(speaks?, auth?) {
    const client = await connect(speaks, auth);
    const id = await client.newSession();
    await drained();
    client.forget();
    return { client, id };
  }

  /** Another client of a session, with the frames of its resume. */
  async function join(id, params?, speaks?, auth?) {
    const client = await connect(speaks, auth);
    await client.resume(id, params);
    await drained();
    return client;
  }

  /** Waits until nothing in the tree runs or is queued, and returns the ids of its descendants. */
  async function rested(id) {
    for (;;) {
      const { headers } = await runtime.readTree(id);
      await drained();
      if (headers.every(({ status }) => status === "idle"))
        return headers.slice(1).map((child) => child.id);
    }
  }

  const events = async (id, type) =>
    (await runtime.readEvents(id, 0, Infinity))
      .map(({ event }) => event)
      .filter((event) => event.type === type);
  const writerOf = async (id) => (await runtime.readTree(id)).tree.writer.holder;

  return {
    runtime,
    server,
    store,
    logs,
    gate,
    attach,
    connect,
    open,
    join,
    rested,
    events,
    writerOf,
  };
}
