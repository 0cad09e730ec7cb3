import { ConfigRefusedError } from "tantra-acp/server";
import { describe, expect, test } from "vitest";
import { drained, invalid, NOT_FOUND, serve, WRITER_REQUIRED } from "./support/serve.js";
import { CAPABILITIES, select, START, tantra, WRITE, withReason } from "./support/wire-client.js";

const TRY_CLAIM = "_tantra_acp/session/try_claim_writer";
const WITHDRAW = "_tantra_acp/session/withdraw_prompt";
const RENAME = "_tantra_acp/session/rename";

const withClientId = (clientId) => ({
  _meta: { tantra: { version: 1 }, "tantra-acp": { version: 2, clientId } },
});
const denying = ({ operation, meta }) => meta.deny !== operation;

const OWN_OPTIONS = [
  { optionId: "once", name: "Yes", kind: "allow_once" },
  { optionId: "always", name: "Always", kind: "allow_always" },
  { optionId: "never", name: "Never", kind: "reject_always" },
];
const FAST = { configId: "fast", name: "Fast", type: "boolean", currentValue: false };
const MODE = {
  configId: "mode",
  name: "Mode",
  type: "select",
  currentValue: "plan",
  options: [
    {
      groupId: "all",
      name: "All",
      options: ["plan", "edit"].map((value) => ({ value, name: value })),
    },
  ],
};

/** Uses all that only the extensions can show. */
const room = {
  members: [{ id: "ada", name: "Ada" }],
  async run(turn) {
    await turn.patch({ configOptions: [FAST, MODE] });
    await turn.emit({ type: "text_delta", text: "Hi", author: "ada" });
    await turn.ask({ kind: "approval", title: "Go?", options: OWN_OPTIONS });
  },
};

async function inRoom(speaks = "extended", options = {}) {
  const served = await serve({ agent: room, ...options });
  const { client, id } = await served.open(speaks);
  await client.prompt(id, "hi");
  return { ...served, client, id, approval: await client.approval() };
}

test("they are confirmed to a client that asks for them and for the profile", async () => {
  const { capabilities } = await (await serve()).attach().initialize(CAPABILITIES.extended);
  expect(capabilities._meta).toEqual({
    tantra: { version: 1 },
    "tantra-acp": { version: 2, user: expect.any(String) },
  });
});

test.each([
  ["did not ask", CAPABILITIES.profile, {}],
  ["asked without the profile", { _meta: { "tantra-acp": { version: 2 } } }, {}],
  ["asked a server that has them off", CAPABILITIES.extended, { extensions: false }],
])("a client that %s sees no trace of them", async (_name, capabilities, options) => {
  const { client, id, approval, attach } = await inRoom(capabilities, options);
  const hello = await attach().initialize(capabilities);
  await client.resume(id, { replayFrom: START });
  for (const method of [TRY_CLAIM, WITHDRAW, RENAME])
    await expect(client.request(method, { sessionId: id })).rejects.toMatchObject({ code: -32601 });
  await expect(client.setModel(id, "edit", { configId: "mode" })).rejects.toEqual(invalid());
  expect(approval.params.options.map(({ optionId }) => optionId)).toEqual(["allow", "deny"]);
  expect(JSON.stringify([hello, client.frames])).not.toMatch(/tantra.acp|configOptions/);
});

test.each([1, 3])("a client of version %i is told ours, and gets the profile", async (version) => {
  const capabilities = { _meta: { tantra: { version: 1 }, "tantra-acp": { version } } };
  const { client, id, attach } = await inRoom(capabilities);
  const hello = await attach().initialize(capabilities);
  expect(hello.capabilities._meta["tantra-acp"]).toEqual({ version: 2, user: expect.any(String) });
  await expect(client.request(RENAME, { sessionId: id })).rejects.toMatchObject({ code: -32601 });
  expect(JSON.stringify(client.frames)).not.toMatch(/tantra.acp/);
});

test("their updates come after the mirror and before the writer", async () => {
  const { id, join } = await inRoom();
  const late = await join(id, WRITE, "extended");
  expect(late.outline.slice(3)).toEqual([
    "_tantra_queue_update",
    "_tantra_acp_access",
    "_tantra_acp_room",
    "_tantra_acp_client_calls",
    "_tantra_acp_asks",
    "_tantra_acp_writer",
    "_tantra_writer",
    "session/request_permission",
  ]);
  expect(late.ofKind("_tantra_acp_room")[0].members).toEqual(room.members);
});

test("a member's update names its author", async () => {
  const { client } = await inRoom();
  expect(client.ofKind("agent_message_chunk")[0]._meta["tantra-acp"].author).toBe("ada");
});

test("a reader is shown each pending ask as the writer is asked it, until it is answered", async () => {
  const { open, join, rested } = await serve();
  const { client, id } = await open("extended");
  const reader = await join(id, {}, "extended");
  await client.prompt(id, "spawn deploy");
  const approval = await client.approval();
  client.respond(approval, select("allow"));
  await rested(id);
  const { method, params } = approval;
  expect(reader.ofKind("_tantra_acp_asks")).toMatchObject([{ asks: [] }]);
  const changes = reader.ofKind("_tantra_acp_asks_change");
  expect(changes.map(({ added, removed }) => [added, removed])).toEqual([
    [
      [
        {
          method,
          params: {
            ...params,
            _meta: {
              ...params._meta,
              "tantra-acp": { canAnswer: true, raisedAt: expect.any(String) },
            },
          },
        },
      ],
      [],
    ],
    [[], [params._meta.tantra.askId]],
  ]);
  expect(reader.asks).toEqual([]);
});

describe("the conditional claim", () => {
  test("leaves another's writer alone, and succeeds once that is free", async () => {
    const { open, join } = await serve();
    const { client, id } = await open("extended");
    const other = await join(id, {}, "extended");
    expect(await other.request(TRY_CLAIM, { sessionId: id })).toEqual({ writer: false });
    await client.turn(id, "hi");
    client.close();
    await other.update({ held: false });
    other.forget();
    expect(await other.request(TRY_CLAIM, { sessionId: id })).toEqual({ writer: true });
    await other.update({ held: true });
    expect(other.outline.filter((kind) => kind !== "_tantra_acp_writer")).toEqual([
      "result",
      "_tantra_writer",
    ]);
  });

  test("takes the writer from the same client's earlier connection only", async () => {
    const { open, join } = await serve();
    const { id } = await open(withClientId("tab"));
    const attempt = async (clientId) =>
      (await join(id, {}, withClientId(clientId))).request(TRY_CLAIM, { sessionId: id });
    expect([await attempt("other"), await attempt("tab")]).toEqual([
      { writer: false },
      { writer: true },
    ]);
  });

  test("takes the writer from a dead worker", async () => {
    const first = await serve();
    const { id } = await first.open();
    await first.store.retire((await first.writerOf(id)).workerId);
    const other = await (await serve({ store: first.store })).join(id, {}, "extended");
    expect(await other.request(TRY_CLAIM, { sessionId: id })).toEqual({ writer: true });
  });

  test("needs the root open, and the policy's leave", async () => {
    const { connect, join } = await serve({ policy: denying });
    const sessionId = await (await connect("plain")).newSession();
    await expect((await connect("extended")).request(TRY_CLAIM, { sessionId })).rejects.toEqual(
      withReason(NOT_FOUND),
    );
    const reader = await join(sessionId, {}, "extended");
    await expect(
      reader.request(TRY_CLAIM, { sessionId, _meta: { deny: "claim_writer" } }),
    ).rejects.toEqual(withReason(NOT_FOUND));
  });
});

test("the writer can withdraw a queued prompt, which then never runs, not even when retried", async () => {
  const { open, join, gate, rested } = await serve({ policy: denying });
  const { client, id } = await open("extended");
  const running = await client.prompt(id, "hold");
  await gate().reached;
  const { messageId: commandId } = await client.prompt(id, "oops");
  const withdraw = (by, params = {}) =>
    by.request(WITHDRAW, { sessionId: id, commandId, ...params });

  await expect(withdraw(await join(id, {}, "extended"))).rejects.toEqual(
    withReason(WRITER_REQUIRED),
  );
  await expect(withdraw(client, { _meta: { deny: "cancel" } })).rejects.toEqual(
    withReason(NOT_FOUND),
  );
  await expect(withdraw(client, { commandId: "x" })).rejects.toEqual(
    withReason(invalid("Invalid commandId")),
  );
  expect(await withdraw(client, { commandId: running.messageId })).toEqual({ withdrawn: false });
  expect(await withdraw(client)).toEqual({ withdrawn: true });
  await client.prompt(id, "oops", tantra({ commandId }));
  await drained();
  expect(client.ofKind("_tantra_acp_queue_change").at(-1)).toMatchObject({
    added: [],
    removed: [commandId],
  });
  gate().open();
  await rested(id);
  expect(client.ofKind("user_message")).toHaveLength(1);
});

test("a new name reaches every connection, and has 1 to 200 characters", async () => {
  const { open, join } = await serve({ policy: denying });
  const { client, id } = await open("extended");
  const plain = await join(id, {}, "plain");
  const rename = (title, _meta?) => client.request(RENAME, { sessionId: id, title, _meta });
  for (const title of ["", " ", "x".repeat(201), null])
    await expect(rename(title)).rejects.toEqual(withReason(invalid()));
  await expect(rename("x", { deny: "rename" })).rejects.toEqual(withReason(NOT_FOUND));
  const title = "😀".repeat(200);
  expect(await rename(title)).toEqual({});
  for (const each of [client, plain])
    await each.update({ sessionUpdate: "session_info_update", title });
});

describe("an agent's own permission options", () => {
  test.each([
    ["extended", "always", [{ kind: "approval", allow: true, optionId: "always" }]],
    ["extended", "never", [{ kind: "approval", allow: false, optionId: "never" }]],
    ["extended", "deny", [{ kind: "approval", allow: false }]],
    ["extended", "allow", []],
    ["profile", "allow", [{ kind: "approval", allow: true }]],
    ["profile", "always", []],
  ])("a client that speaks %s answers %s", async (dialect, optionId, responses) => {
    const { client, id, approval, events } = await inRoom(dialect);
    if (dialect === "extended") expect(approval.params.options).toEqual(OWN_OPTIONS);
    client.respond(approval, select(optionId));
    await drained();
    expect((await events(id, "ask_answered")).map(({ response }) => response)).toEqual(responses);
  });
});

describe("an agent's own config options", () => {
  const set = (client, id, configId, value) =>
    client.setModel(id, value, { configId, type: typeof value === "boolean" ? "boolean" : "id" });

  test("are announced, and take only what they offer", async () => {
    const { client, id } = await inRoom();
    expect(client.ofKind("config_option_update")[0].configOptions).toEqual([FAST, MODE]);
    for (const [configId, value] of [
      ["mode", "yolo"],
      ["mode", true],
      ["fast", "yes"],
      ["other", true],
    ])
      await expect(set(client, id, configId, value)).rejects.toEqual(withReason(invalid()));
    await set(client, id, "fast", true);
    expect(await set(client, id, "mode", "edit")).toEqual({
      configOptions: [
        { ...FAST, currentValue: true },
        { ...MODE, currentValue: "edit" },
      ],
    });
  });

  test("can be refused by the agent", async () => {
    const agent = { ...room, configure: () => Promise.reject(new ConfigRefusedError("no")) };
    const { client, id } = await inRoom("extended", { agent });
    await expect(set(client, id, "fast", true)).rejects.toEqual(withReason(invalid()));
  });
});
