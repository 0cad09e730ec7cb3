import { scenario } from "tantra-acp/server";
import { externalAgent } from "tantra-acp/server/node";
import { describe, expect, onTestFinished, test } from "vitest";
import { inMemory } from "../agents/in-memory.js";
import { forever } from "../runtime/harness.js";
import {
  drained,
  family,
  invalid,
  latch,
  NOT_FOUND,
  notFound,
  serve,
  UNKNOWN,
} from "./support/serve.js";
import { accept, CAPABILITIES, select, START, text } from "./support/wire-client.js";

/** An agent that emits these outputs in each turn. */
const emitting = (...outputs) => ({
  async run(turn) {
    for (const output of outputs) await turn.emit(output);
  },
});

describe("the handshake", () => {
  test.each([0, 1])("version %i is refused, and the client may try again", async (requested) => {
    const client = (await serve()).attach();
    await expect(
      client.request("initialize", { protocolVersion: requested, info: 5 }),
    ).rejects.toEqual({
      code: -32022,
      message: "Unsupported protocol version",
      data: { requested, supported: [2] },
    });
    await expect(client.newSession()).rejects.toMatchObject({ code: -32600 });
    await client.initialize({});
    await client.newSession();
  });

  test("a client that asks for the profile is answered in version 2, whatever it names", async () => {
    const params = { protocolVersion: 1, capabilities: CAPABILITIES.profile };
    const client = (await serve()).attach();
    expect(await client.request("initialize", params)).toMatchObject({ protocolVersion: 2 });
  });

  test.each([-1, 65_536, 1.5, "2", null])("%j is no version", async (protocolVersion) => {
    const client = (await serve()).attach();
    await expect(client.request("initialize", { protocolVersion })).rejects.toEqual(invalid());
  });

  test("what a later version has changed in the params is ignored", async () => {
    const params = { protocolVersion: 3, info: "editor/3", capabilities: ["forms"] };
    const client = (await serve()).attach();
    expect(await client.request("initialize", params)).toMatchObject({ protocolVersion: 2 });
  });

  test("before it, requests are refused and notifications are ignored", async () => {
    const { attach, open, runtime } = await serve();
    const { id } = await open();
    const client = attach();
    client.notify("session/delete", { sessionId: id });
    for (const method of ["session/new", "session/list", "unknown"]) {
      await expect(client.request(method, { cwd: "/" })).rejects.toEqual({
        code: -32600,
        message: "The first request must be initialize",
      });
    }
    expect(await runtime.listRoots({ limit: 9 })).toMatchObject([{ id }]);
  });

  test("a request right behind it need not wait for its answer", async () => {
    const client = (await serve()).attach();
    void client.initialize({});
    expect(await client.request("session/list")).toEqual({ sessions: [] });
  });

  test("the last repeat that succeeds counts, and none may follow another request", async () => {
    const client = await (await serve()).connect("profile");
    await client.initialize({});
    await client.request("initialize", { protocolVersion: 1 }).catch(() => {});
    const id = await client.newSession();
    await expect(client.initialize(CAPABILITIES.profile)).rejects.toMatchObject({ code: -32600 });
    await expect(client.claim(id)).rejects.toMatchObject({ code: -32601 });
  });
});

test("a session that is unknown, denied or not open is named in the error, alike", async () => {
  const { open, connect } = await serve({ policy: ({ meta }) => !meta.deny });
  const { id } = await open();
  const client = await connect("plain");
  for (const [request, sessionId] of [
    [client.resume(UNKNOWN), UNKNOWN],
    [client.resume(id, { _meta: { deny: true } }), id],
    [client.prompt(id, "hi"), id],
    [client.prompt("nonsense", "hi"), "nonsense"],
  ]) {
    await expect(request).rejects.toEqual(notFound(sessionId));
  }
  await expect(client.newSession({ _meta: { deny: true } })).rejects.toEqual(NOT_FOUND);
});

test("a list cannot be filtered by a relative path", async () => {
  const { connect } = await serve();
  const list = async (dialect) => (await connect(dialect)).request("session/list", { cwd: "src" });
  await expect(list("plain")).rejects.toEqual(invalid());
  expect(await list("profile")).toEqual({ sessions: [] });
});

test("a system prompt is refused, since it would not be applied", async () => {
  const { open, runtime } = await serve();
  const { client, id } = await open("plain");
  const systemPrompt = { mode: "append", content: [text("Never deploy.")] };
  await expect(client.newSession({ systemPrompt })).rejects.toEqual(invalid());
  await expect(client.resume(id, { systemPrompt })).rejects.toEqual(invalid());
  await client.resume(id, { systemPrompt: null });
  expect(await runtime.listRoots({ limit: 9 })).toHaveLength(1);
});

test("session/options is unknown to a client that it was not advertised to", async () => {
  const client = await (await serve()).connect("profile");
  await expect(client.request("session/options", { cwd: "/" })).rejects.toMatchObject({
    code: -32601,
  });
});

test("a form comes in the spelling of ACP's schema, and its answer fits the agent's", async () => {
  const titled = [{ const: "a", title: "A" }];
  const properties = {
    many: { type: "array", items: { enum: ["a"] } },
    manyTitled: { type: "array", items: { type: "string", oneOf: titled } },
    one: { type: "string", anyOf: titled, enum: ["a"] },
    whole: { type: "integer", minimum: 0.5, maximum: 2.5 },
  };
  const schema = { type: "object", properties, required: ["one", "absent"] };
  const script = async (t) => t.say(JSON.stringify(await t.form("Which?", schema)));
  const { client, id } = await (await serve({ script })).open("plain");
  const turn = client.turn(id, "hi");
  const form = await client.form();
  expect(form.params.requestedSchema).toEqual({
    type: "object",
    properties: {
      many: { type: "array", items: { type: "string", enum: ["a"] } },
      manyTitled: { type: "array", items: { anyOf: titled } },
      one: { type: "string", oneOf: titled },
      whole: { type: "integer", minimum: 1, maximum: 2 },
    },
    required: ["one"],
  });
  const values = { many: ["a"], manyTitled: ["a"], one: "a", whole: 1 };
  client.respond(form, accept(values));
  await turn;
  expect(client.ofKind("agent_message")[0].content).toEqual([text(JSON.stringify(values))]);
});

test("a notice is sent live, and is replayed only in the profile", async () => {
  const agent = emitting({ type: "notice_raised", severity: "info", title: "Slow today" });
  const { open, join } = await serve({ agent });
  const { client, id } = await open("plain");
  await client.turn(id, "hi");
  const notices = async (dialect) =>
    (await join(id, { replayFrom: START }, dialect)).ofKind("notice");
  expect(client.ofKind("notice")).toHaveLength(1);
  expect(await notices("plain")).toEqual([]);
  expect(await notices("profile")).toHaveLength(1);
});

test("a long message that is still streaming is replayed once, over what a client held", async () => {
  const words = Array.from({ length: 1500 }, (_, n) => `${n} `);
  const script = (t) => t.say(words, { pace: 0 }).then(() => forever);
  const { open, join } = await serve({ script });
  const { client, id } = await open("plain");
  await client.prompt(id, "hi");
  await client.update({ content: { text: words.at(-1) } });
  const late = await join(id, { replayFrom: START }, "plain");
  const pieces = late
    .updates(id)
    .filter(({ sessionUpdate }) => sessionUpdate.startsWith("agent_message"));
  expect(pieces[0].sessionUpdate).toBe("agent_message");
  expect(pieces.length).toBeLessThan(5);
  expect(pieces.map(({ content }) => [content].flat()[0].text).join("")).toBe(words.join(""));
});

describe("a tool's last status", () => {
  const lastStatus = (client) => client.ofKind("tool_call_update").at(-1).status;

  test.each([
    ["runs", { run: () => forever }, { status: "in_progress" }],
    ["waits for approval", { approval: true }, { state: "requires_action" }],
  ])(
    "is cancelled after a Stop while it %s, and failed in the profile",
    async (_, tool, moment) => {
      const { open, join } = await serve({ script: (t) => t.tool({ name: "a", ...tool }) });
      const { client, id } = await open("plain");
      await client.prompt(id, "hi");
      await client.update(moment);
      client.cancel(id);
      await client.update({ stopReason: "cancelled" });
      expect(lastStatus(client)).toBe("cancelled");
      expect(lastStatus(await join(id, { replayFrom: START }, "plain"))).toBe("cancelled");
      expect(lastStatus(await join(id, { replayFrom: START }, "profile"))).toBe("failed");
    },
  );

  test("is failed after a denial", async () => {
    const { client, id } = await (await serve()).open("plain");
    const turn = client.turn(id, "deploy");
    client.respond(await client.approval(), select("deny"));
    await turn;
    expect(lastStatus(client)).toBe("failed");
  });

  test("is failed past the limit of steps, as on the Python server", async () => {
    const agent = scenario((t) => t.tool({ name: "a" }), { maxSteps: 1 });
    const { client, id } = await (await serve({ agent })).open("plain");
    await client.turn(id, "hi");
    expect(lastStatus(client)).toBe("failed");
  });

  test("is failed when nobody knows what it did", async () => {
    const agent = emitting(
      { type: "tool_call_requested", callId: "a", name: "a" },
      { type: "tool_call_started", callId: "a" },
    );
    const { client, id } = await (await serve({ agent })).open("plain");
    await client.turn(id, "hi");
    expect(lastStatus(client)).toBe("failed");
  });
});

test("a line 0, and commands that could not be typed, are left out", async () => {
  const locations = [0, 1].map((line) => ({ path: "/a", line }));
  const commands = ["plan", "memory show", "plan"].map((name) => ({ name, description: "" }));
  const agent = emitting(
    { type: "tool_call_requested", callId: "a", name: "a", locations },
    { type: "commands_listed", commands },
  );
  const { client, id } = await (await serve({ agent })).open("plain");
  await client.turn(id, "hi");
  expect(client.ofKind("tool_call_update")[0].locations).toEqual([{ path: "/a" }, locations[1]]);
  expect(client.ofKind("available_commands_update")).toMatchObject([
    { availableCommands: [{ name: "plan" }] },
  ]);
});

describe("a link in a prompt", () => {
  const link = { type: "resource_link", uri: "file:///a.ts", name: "a.ts", mimeType: "text/plain" };
  const prompt = [text("Read"), link, text("please")];

  async function inputOf(accepts, { dialect = "plain", ...options } = {}) {
    const { open, events } = await serve({ agent: family(() => {}, { accepts }), ...options });
    const { client, id } = await open(dialect);
    await client.turn(id, "", { prompt });
    return (await events(id, "turn_started"))[0].input;
  }

  test.each([[undefined], [["image/*"]]])(
    "is text for an agent that accepts %j",
    async (accepts) => {
      const input = await inputOf(accepts);
      expect(input.text).toBe("Read\na.ts <file:///a.ts>\nplease");
      expect(input.content).toBeUndefined();
    },
  );

  test("stays a link for an agent that accepts its type", async () => {
    expect((await inputOf(["text/*"])).content).toEqual([text("Read\nplease"), link]);
  });

  test.each([{ dialect: "profile" }, { extensions: false }])(
    "is refused with %j, as the Python server refuses it",
    async (options) => {
      await expect(inputOf(undefined, options)).rejects.toEqual(invalid());
    },
  );
});

describe("an external agent's terminal", () => {
  const TERMINAL = { type: "terminal", terminalId: "term" };
  const block = (words) => ({ type: "content", content: text(words) });
  const update = (fields) => ({ sessionUpdate: "tool_call_update", toolCallId: "a", ...fields });
  const call = (content = [TERMINAL]) =>
    update({ sessionUpdate: "tool_call", title: "Run", rawInput: { command: "make" }, content });
  const print = (data) => update({ _meta: { terminal_output: { data } } });
  const end = (fields) =>
    update({ status: "completed", _meta: { terminal_exit: { exit_code: 2 } }, ...fields });

  /** A step is an update, or a function to wait for. */
  async function running(...steps) {
    const { transport } = inMemory(async (_text, tell) => {
      for (const step of steps) await (typeof step === "function" ? step() : tell(step));
    });
    const agent = externalAgent({ transport, cwd: "/" });
    onTestFinished(() => agent.close());
    const served = await serve({ agent });
    return { ...served, ...(await served.open("plain")) };
  }

  /** Each call's content as ACP has a client fold it, with terminals in place of their ids. */
  function shown(...clients) {
    const [calls, terminals] = [new Map(), new Map()];
    const decode = (data) => Buffer.from(data, "base64").toString();
    for (const each of clients.flatMap((client) => client.updates())) {
      const { sessionUpdate: kind, toolCallId, terminalId, content, output, data, ...rest } = each;
      const terminal = terminals.get(terminalId) ?? {};
      terminals.set(terminalId, terminal);
      if (kind === "terminal_update") Object.assign(terminal, rest);
      if (output) terminal.output = decode(output.data);
      if (data) terminal.output += decode(data);
      if (kind === "tool_call_update" && content) calls.set(toolCallId, [...content]);
      if (kind === "tool_call_content_chunk") calls.get(toolCallId).push(content);
    }
    return [...calls.values()].map((content) =>
      content.map((item) => item.content?.text ?? terminals.get(item.terminalId)),
    );
  }
  const exited = (output) => ({ command: "make", output, exitStatus: { exitCode: 2 } });

  test("streams its output, which shows once: live, replayed, and replayed again", async () => {
    const midway = latch();
    const steps = [call([block("Build"), TERMINAL]), print("é\n"), midway.pass, print("ok"), end()];
    const { client, id, join } = await running(...steps);
    const turn = client.turn(id, "go");
    await client.update({ sessionUpdate: "terminal_output_chunk" });
    const late = await join(id, { replayFrom: START }, "plain");
    for (const each of [[client], [late], [client, late]])
      expect(shown(...each)).toEqual([["Build", { command: "make", output: "é\n" }]]);

    midway.open();
    await turn;
    await drained();
    const replayed = await join(id, { replayFrom: START }, "plain");
    for (const each of [[client], [late], [replayed], [client, replayed]])
      expect(shown(...each)).toEqual([["Build", exited("é\nok")]]);
    expect((await join(id, { replayFrom: START })).outline).not.toContain("terminal_update");
  });

  test("a client that resumes in its midst, with no replay, is shown all of the output once", async () => {
    const midway = latch();
    const { client, id } = await running(call(), print("one "), midway.pass, print("two"), end());
    const turn = client.turn(id, "go");
    await client.update({ sessionUpdate: "terminal_output_chunk" });
    await client.resume(id);
    midway.open();
    await turn;
    expect(shown(client)).toEqual([[exited(""), "one two"]]);
  });

  test.each([
    ["is cut inside a character", [print("\ud83d"), print("\ude00"), end()], [exited("😀")]],
    ["goes on after the end", [print("a"), end(), print("b")], [exited("ab")]],
    [
      "comes only as the result",
      [end({ rawOutput: { formatted_output: "a", exit_code: 2 } })],
      [exited("a")],
    ],
    ["loses its terminal", [print("a"), end({ content: [block("Oh")] })], ["Oh", "a"]],
    ["never ends", [print("a")], [{ command: "make", output: "a" }]],
  ])("output that %s", async (_name, steps, content) => {
    const { client, id } = await running(call(), ...steps);
    await client.turn(id, "go");
    expect(shown(client)).toEqual([content]);
  });

  test("an id that the agent uses again is another terminal", async () => {
    const { client, id } = await running(call(), print("a"), end());
    await client.turn(id, "one");
    await client.turn(id, "two");
    const ids = client.ofKind("terminal_output_chunk").map(({ terminalId }) => terminalId);
    expect(new Set(ids).size).toBe(2);
  });
});
