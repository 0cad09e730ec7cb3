import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { deriveId } from "../../dev-server/src/support/ids.js";
import { dial } from "../../dev-server/test/acp/support/dial.js";
import {
  accept,
  after,
  cursorOf,
  select,
  START,
  tantra,
  text,
  WRITE,
} from "../../dev-server/test/acp/support/wire-client.js";
import { compare } from "./support/compare.js";
import { findPython } from "./support/python.js";
import { startPythonServer } from "./support/python-server.js";
import { startTwinServer } from "./support/twin-server.js";

const python = findPython();
const UNKNOWN = "11111111-1111-4111-8111-111111111111";
const settled = (request) => request.catch(() => {});

describe.skipIf(!python)("our server sends what the Python server sends", () => {
  const servers = {};
  beforeAll(async () => {
    servers.python = await startPythonServer(python);
    servers.ours = await startTwinServer();
  });
  afterAll(() => Promise.all(Object.values(servers).map((server) => server.close())));

  const same = (name, story, differences?) =>
    test(name, () => compare(servers, story, differences));

  async function open(connect, dialect, params?) {
    const client = await connect(dialect);
    const id = await client.newSession(params);
    if (dialect === "profile") await client.update({ reason: "claimed" });
    return { client, id };
  }

  async function resumed(client, id, params?) {
    await client.resume(id, params);
    await client.update({ sessionUpdate: "session_info_update" });
    await settled(client.request("_flush"));
    return client;
  }

  /** Until the root has heard from its child, and is idle again. */
  async function delegated(client, id, script) {
    await client.prompt(id, script);
    await client.update({ stopReason: "end_turn" }, id);
    await client.update({ stopReason: "end_turn" }, id);
    const childId = client.ofKind("subagent_update")[0]?.sessionId;
    if (childId) await client.update({ sessionId: childId, state: { state: "idle" } });
    return childId;
  }

  describe.each(["profile", "plain"])("to a %s client", (dialect) => {
    const additions =
      dialect === "plain"
        ? ["replay_complete", "state before the resume response", "the session of a -32002"]
        : [];

    for (const script of [
      "hello",
      "object",
      "null",
      "empty",
      "broken",
      "endless",
      "fail",
      "misspawn",
    ]) {
      same(
        `the ${script} script: live, replayed, and resumed with no replay`,
        async (connect) => {
          const { client, id } = await open(connect, dialect);
          await client.turn(id, script);
          await resumed(await connect(dialect), id, { replayFrom: START });
          await resumed(await connect(dialect), id);
        },
        additions,
      );
    }

    for (const script of ["delegate", "consult", "conceal", "whisper"]) {
      same(
        `the child of the ${script} script: live and replayed`,
        async (connect) => {
          const { client, id } = await open(connect, dialect);
          const childId = await delegated(client, id, script);
          const reader = await resumed(await connect(dialect), id, { replayFrom: START });
          if (!childId) return;
          await reader.update({ sessionId: childId, state: { state: "idle" } });
          await settled(reader.resume(childId, { replayFrom: START }));
        },
        additions,
      );
    }

    for (const optionId of ["allow", "deny"]) {
      same(
        `an approval answered with ${optionId}`,
        async (connect) => {
          const { client, id } = await open(connect, dialect);
          await client.prompt(id, "deploy");
          const approval = await client.approval();
          const reader = await resumed(await connect(dialect), id, { replayFrom: START });
          client.respond(approval, select(optionId));
          for (const each of [client, reader]) await each.update({ stopReason: "end_turn" });
        },
        additions,
      );
    }

    same("a choice, then free text", async (connect) => {
      const { client, id } = await open(connect, dialect);
      await client.prompt(id, "survey");
      client.respond(await client.form(), accept({ choice: "m" }));
      client.respond(await client.form(), accept({ text: "Ada" }));
      await client.update({ stopReason: "end_turn" });
    });

    same(
      "a cancel in mid-message, with a prompt queued",
      async (connect) => {
        const { client, id } = await open(connect, dialect);
        await client.prompt(id, "stall");
        await client.update({ content: { text: "it" } });
        await client.prompt(id, "hello");
        client.cancel(id);
        await client.update({ stopReason: "cancelled" });
      },
      ["final text"],
    );

    same(
      "a cancel during an approval",
      async (connect) => {
        const { client, id } = await open(connect, dialect);
        await client.prompt(id, "deploy");
        await client.approval();
        client.cancel(id);
        await client.update({ stopReason: "cancelled" });
        await client.frame({ method: "$/cancel_request" });
      },
      ["closed tools"],
    );

    same("a change of model, and a deletion, on two connections", async (connect) => {
      const { client, id } = await open(connect, dialect);
      const other = await resumed(await connect("profile"), id);
      await client.setModel(id, "large");
      await other.update({ sessionUpdate: "config_option_update" });
      await client.request("session/delete", { sessionId: id });
      await other.update({ code: "session_deleted" });
      await settled(other.request("session/close", { sessionId: id }));
    });

    same(
      "refusals",
      async (connect) => {
        const { client, id } = await open(connect, dialect);
        const childId = await delegated(client, id, "delegate");
        for (const [method, params] of refusedRequests(id, childId))
          await settled(client.request(method, params));
      },
      dialect === "plain" ? ["the session of a -32002"] : [],
    );
  });

  same(
    "a cancel while a child runs",
    async (connect) => {
      const { client, id } = await open(connect, "profile");
      await client.turn(id, "abandon");
      await client.update({ state: { state: "running" } });
      client.cancel(id);
      await client.update({ state: { stopReason: "cancelled" } });
      if (client.socket.url === servers.python.url) await client.update({ stopReason: "end_turn" });
    },
    ["no turn after a cancel"],
  );

  same("a replay from the middle of an event", async (connect) => {
    const { client, id } = await open(connect, "profile");
    await client.turn(id, "object");
    const cursor = cursorOf(await client.update({ status: "completed" }));
    await resumed(await connect("profile"), id, { replayFrom: after(cursor) });
  });

  same("retried and conflicting commands", async (connect) => {
    const { client, id } = await open(connect, "profile");
    const command = tantra({ commandId: randomUUID() });
    await client.turn(id, "hello", command);
    await client.prompt(id, "hello", command);
    await settled(client.prompt(id, "other", command));
    client.cancel(id, command);
    await client.update({ code: "command_conflict" });
  });

  same("an approval that moves with the writer", async (connect) => {
    const { client, id } = await open(connect, "profile");
    await client.prompt(id, "deploy");
    await client.approval();
    const other = await resumed(await connect("profile"), id);
    await settled(other.prompt(id, "hello"));
    other.cancel(id);
    await other.update({ code: "writer_required" });
    await other.claim(id);
    await other.approval();
    await client.frame({ method: "$/cancel_request" });
    await other.claim(id, { _meta: { deny: "claim_writer" } });
    await resumed(other, id, WRITE);
    other.respond(await other.approval(), select("allow"));
    for (const each of [client, other]) await each.update({ stopReason: "end_turn" });
  });

  same("a fenced plain client", async (connect) => {
    const { client, id } = await open(connect, "plain");
    await client.turn(id, "hello");
    const other = await resumed(await connect("profile"), id, WRITE);
    await settled(client.prompt(id, "hello"));
    await client.turn(id, "hello");
    await other.update({ reason: "replaced" });
    await other.update({ stopReason: "end_turn" });
    await other.update({ stopReason: "end_turn" });
  });

  same("list pages, and the limit of open sessions", async (connect) => {
    const client = await connect("plain");
    const mine = { _meta: { user: randomUUID() } };
    for (let count = 0; count < 50; count++) {
      const sessionId = await client.newSession(mine);
      if (count < 42) await client.request("session/close", { sessionId });
    }
    await settled(client.newSession(mine));
    const { nextCursor } = await client.request("session/list", mine);
    await client.request("session/list", { ...mine, cursor: nextCursor });
    await client.request("session/list", { ...mine, cwd: "/elsewhere" });
  });

  same("malformed JSON-RPC", async (connect) => {
    const client = await connect("plain");
    for (const frame of MALFORMED) {
      client.sendText(frame);
      await client.frame({});
    }
  });

  test("the ids of a tool call and a child are derived as ours are", async () => {
    const client = await dial(servers.python.url);
    const id = await client.newSession();
    const turnId = await client.turn(id, "delegate");
    expect(client.ofKind("subagent_update")[0].sessionId).toBe(
      deriveId(id, turnId, "call_1", "spawn"),
    );

    const second = await client.newSession();
    await client.prompt(second, "deploy");
    const { messageId } = await client.update({ sessionUpdate: "agent_message" }, second);
    const { toolCallId } = await client.update({ name: "deploy" });
    expect(toolCallId).toBe(deriveId(second, messageId, "call_1"));
  });
});

const MALFORMED = [
  "",
  "{",
  "[]",
  "1",
  "null",
  "{}",
  '{"id":1}',
  '{"jsonrpc":"1.0","id":1,"method":"x"}',
  '{"jsonrpc":"2.0","id":1}',
  '{"jsonrpc":"2.0","id":1.5,"method":"x"}',
  '{"jsonrpc":"2.0","id":true,"method":"x"}',
  '{"jsonrpc":"2.0","method":5}',
  '{"jsonrpc":"2.0","id":1,"method":"session/close","params":5}',
  '{"jsonrpc":"2.0","id":1,"method":"session/close","params":[]}',
  '{"jsonrpc":"2.0","id":1,"method":"session/cancel","params":{}}',
  '[1,{"jsonrpc":"2.0","id":1,"method":"x"},{"jsonrpc":"2.0","method":"y"}]',
];

function refusedRequests(sessionId, childId) {
  const cwd = "/";
  const prompt = [text("x")];
  const model = { configId: "model", type: "id", value: "large" };
  const replays = [{ type: "x" }, {}, "start", after("x"), after("01.0"), after(5), after("999.0")];
  return [
    ["initialize", {}],
    ["initialize", { protocolVersion: 2, info: 5 }],
    ...[
      {},
      { cwd: "a" },
      { cwd, _meta: 5 },
      { cwd, mcpServers: 5 },
      { cwd, _meta: { deny: "new" } },
    ].map((params) => ["session/new", params]),
    ...["x", "", 5, UNKNOWN, childId].map((cursor) => ["session/list", { cursor }]),
    ["session/list", { cursor: sessionId, _meta: { user: "another" } }],
    ["session/resume", { sessionId }],
    ["session/resume", { sessionId: sessionId.toUpperCase(), cwd }],
    ["session/resume", { sessionId: UNKNOWN, cwd, ...tantra({ mode: "x" }) }],
    ["session/resume", { sessionId: childId, cwd, ...WRITE }],
    ["session/resume", { sessionId, cwd, replayFrom: {}, _meta: { deny: "resume" } }],
    ...replays.map((replayFrom) => ["session/resume", { sessionId, cwd, replayFrom }]),
    ["session/prompt", { sessionId }],
    ["session/prompt", { sessionId, prompt: [{ type: "text" }] }],
    ["session/prompt", { sessionId, prompt: [{ type: "image", data: "", mimeType: "image/png" }] }],
    [
      "session/prompt",
      { sessionId, prompt, _meta: { deny: "prompt", tantra: { commandId: "x" } } },
    ],
    ...[UNKNOWN, childId].flatMap((id) => [
      ["session/prompt", { sessionId: id, prompt }],
      ["session/close", { sessionId: id }],
      ["session/delete", { sessionId: id }],
      ["_tantra/session/claim_writer", { sessionId: id }],
      ["session/set_config_option", { sessionId: id, ...model }],
      ["session/set_config_option", { sessionId: id, ...model, value: "x" }],
    ]),
    ["session/set_config_option", { sessionId, ...model, configId: "x" }],
    ["session/set_config_option", { sessionId, ...model, type: "boolean", value: true }],
    ["_tantra_acp/session/rename", { sessionId, title: "x" }],
  ];
}
