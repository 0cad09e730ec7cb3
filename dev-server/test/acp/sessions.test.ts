import { describe, expect, test } from "vitest";
import manifest from "../../../package.json" with { type: "json" };
import { drained, invalid, NOT_FOUND, notFound, serve, UNKNOWN } from "./support/serve.js";
import { select, tantra, WRITE } from "./support/wire-client.js";

describe("initialize", () => {
  test.each([2, 3])("answers version 2 to a client of version %i", async (protocolVersion) => {
    expect(await (await serve()).attach().request("initialize", { protocolVersion })).toEqual({
      protocolVersion: 2,
      capabilities: {
        session: { prompt: {}, mcp: {}, delete: {} },
        _meta: { tantra: { version: 1 } },
      },
      info: { name: "test-server", version: manifest.version },
      authMethods: [],
    });
  });

  test("with another version of the profile, a client is a plain one", async () => {
    const client = await (await serve()).connect({ _meta: { tantra: { version: 2 } } });
    await client.newSession();
    await drained();
    expect(client.outline).toEqual(["result", "session_info_update", "state_update"]);
  });
});

test.each([
  ["initialize", {}],
  ["initialize", { protocolVersion: 2, info: 5 }],
  ["session/new", {}],
  ["session/new", { cwd: "relative" }],
  ["session/new", { cwd: "/", _meta: 5 }],
  ["session/new", { cwd: "/", mcpServers: 5 }],
  ["session/list", { cursor: 5 }],
  ["session/resume", { sessionId: UNKNOWN, cwd: "relative" }],
  ["session/prompt", { sessionId: UNKNOWN, prompt: "hi" }],
  ["session/prompt", { sessionId: UNKNOWN, prompt: [{ type: "text" }] }],
  ["session/close", { sessionId: 5 }],
  ["session/delete", {}],
])("%s refuses %j", async (method, params) => {
  const client = await (await serve()).connect("plain");
  await expect(client.request(method, params)).rejects.toEqual(invalid());
});

describe("session/new", () => {
  test("stamps the scope and the cwd, ignores what it does not know, and sends a snapshot", async () => {
    const { connect, runtime } = await serve({ scope: (auth) => ({ user: auth.principal }) });
    const client = await connect();
    const id = await client.newSession({ cwd: "/repo", mcpServers: [{ name: "x" }], later: 1 });
    const { metadata, updatedAt } = await runtime.header(id);
    expect(metadata).toEqual({ user: "ada", acp_cwd: "/repo" });
    expect(client.frames[0].result).toEqual({ sessionId: id });
    expect(client.updates()).toEqual([
      { sessionUpdate: "session_info_update", updatedAt },
      { sessionUpdate: "state_update", state: "idle" },
      { sessionUpdate: "_tantra_queue_update", entries: [] },
      { sessionUpdate: "_tantra_writer", writer: true, reason: "claimed" },
    ]);
  });
});

describe("session/list", () => {
  const ids = ({ sessions }) => sessions.map(({ sessionId }) => sessionId);
  async function listing() {
    const served = await serve({ scope: (auth) => ({ user: auth.principal }) });
    const create = async (metadata = {}, options = {}) =>
      (
        await served.runtime.create({
          agent: "assistant",
          metadata: { user: "ada", acp_cwd: "/a", ...metadata },
          ...options,
        })
      ).id;
    const client = await served.connect();
    return { ...served, create, list: (params?) => client.request("session/list", params) };
  }

  test("shows the caller's roots of this agent, newest first, by cwd if asked", async () => {
    const { create, list, open, rested } = await listing();
    const first = await create({}, { title: "First" });
    await create({ user: "bob" });
    await create({}, { agent: "other" });
    const { client, id } = await open();
    await client.prompt(id, "spawn hi");
    await rested(id);

    expect(ids(await list())).toEqual([id, first]);
    expect(await list({ cwd: "/a" })).toEqual({
      sessions: [{ sessionId: first, cwd: "/a", title: "First", updatedAt: expect.any(String) }],
    });
  });

  test("pages by 50, and a full page always has a cursor", async () => {
    const { create, list } = await listing();
    const created = [];
    while (created.length < 100) created.unshift(await create());
    const first = await list();
    await create();
    const second = await list({ cursor: first.nextCursor });
    expect([ids(first), ids(second)]).toEqual([created.slice(0, 50), created.slice(50)]);
    expect(await list({ cursor: second.nextCursor })).toEqual({ sessions: [] });
  });

  test("refuses a cursor that is not one of the caller's roots, as it does a malformed one", async () => {
    const { create, list, open, rested } = await listing();
    const { client, id } = await open();
    await client.prompt(id, "spawn hi");
    const foreign = [await create({ user: "bob" }), await create({}, { agent: "other" })];
    for (const cursor of ["", "x", UNKNOWN, ...foreign, ...(await rested(id))]) {
      await expect(list({ cursor })).rejects.toEqual(invalid("Invalid cursor"));
    }
  });
});

test("a session that is unknown, misspelt or another agent's is not found, by any method", async () => {
  const { open, runtime } = await serve({ models: ["a"] });
  const { client, id } = await open();
  const other = await runtime.create({ agent: "other" });
  for (const sessionId of [UNKNOWN, "x", id.toUpperCase(), id.replaceAll("-", ""), other.id]) {
    const requests = [
      client.resume(sessionId),
      client.prompt(sessionId, "hi"),
      client.claim(sessionId),
      client.setModel(sessionId, "a"),
      client.request("session/close", { sessionId }),
      client.request("session/delete", { sessionId }),
    ];
    for (const request of requests) await expect(request).rejects.toEqual(NOT_FOUND);
  }
});

describe("session/close", () => {
  test("takes back its requests, frees the writer and stops the updates", async () => {
    const { open, join, writerOf } = await serve();
    const { client, id } = await open();
    await client.prompt(id, "deploy");
    const approval = await client.approval();
    client.forget();
    expect(await client.request("session/close", { sessionId: id })).toEqual({});
    expect(client.frames[0].params).toEqual({ requestId: approval.id });
    await drained();
    expect(await writerOf(id)).toBeNull();

    const other = await join(id, WRITE);
    other.respond(await other.approval(), select("allow"));
    await other.update({ stopReason: "end_turn" });
    expect(client.outline).toEqual(["$/cancel_request", "result"]);
    await expect(client.prompt(id, "hi")).rejects.toEqual(NOT_FOUND);
  });

  test("a lost client frees the writer, and its running and queued prompts go on", async () => {
    const { open, gate, rested, events, writerOf } = await serve();
    const { client, id } = await open();
    await client.prompt(id, "hold");
    await client.prompt(id, "next");
    client.close();
    gate().open();
    await rested(id);
    expect(await events(id, "turn_completed")).toHaveLength(2);
    expect(await writerOf(id)).toBeNull();
  });
});

describe("session/delete", () => {
  const NOTICE = {
    sessionUpdate: "_tantra_notice",
    level: "warning",
    code: "session_deleted",
    message: "Session deleted",
  };

  test("removes a running tree, and tells the other profile connections once", async () => {
    const { open, join, gate, runtime } = await serve();
    const { client, id } = await open();
    await client.turn(id, "spawn hold");
    await gate().reached;
    const childId = client.ofKind("subagent_update")[0].sessionId;
    const [other, plain] = [await join(id), await join(id, {}, "plain")];
    await other.resume(childId);
    await drained();
    for (const each of [client, other, plain]) each.forget();

    await client.request("session/delete", { sessionId: id });
    await drained();
    expect([client.updates(), other.updates(id), plain.updates()]).toEqual([[], [NOTICE], []]);
    expect(await runtime.header(childId)).toBeUndefined();
    for (const each of [client, other, plain]) {
      for (const sessionId of [id, childId])
        await expect(each.request("session/close", { sessionId })).rejects.toEqual(
          each === plain ? notFound(sessionId) : NOT_FOUND,
        );
    }
  });

  test("needs neither an open session nor the writer, and takes back the writer's requests", async () => {
    const { open, connect } = await serve();
    const { client, id } = await open();
    await client.prompt(id, "deploy");
    const approval = await client.approval();
    expect(await (await connect()).request("session/delete", { sessionId: id })).toEqual({});
    await client.frame({ method: "$/cancel_request", params: { requestId: approval.id } });
  });

  test.each([
    ["delete", (runtime, id) => runtime.delete(id)],
    ["cleanup", (runtime) => runtime.cleanup(new Date(Date.now() + 1000))],
  ])("the application's %s is noticed too", async (_name, remove) => {
    const { open, runtime } = await serve();
    const { client, id } = await open();
    await remove(runtime, id);
    await drained();
    expect(client.updates()).toEqual([NOTICE]);
  });
});

describe("the limit of 8 open sessions", () => {
  const TOO_MANY = invalid("Too many open sessions");

  test("counts roots and resumed children, but not a session that is resumed again", async () => {
    const { open, rested, runtime } = await serve();
    const { client, id } = await open();
    await client.prompt(id, "spawn spawn hi");
    const [childId, grandchildId] = await rested(id);
    await client.resume(childId);
    let last;
    for (let count = 2; count < 8; count++) last = await client.newSession();
    const unopened = await runtime.create({ agent: "assistant" });

    await expect(client.newSession()).rejects.toEqual(TOO_MANY);
    await expect(client.resume(unopened.id)).rejects.toEqual(TOO_MANY);
    await expect(client.resume(grandchildId)).rejects.toEqual(TOO_MANY);
    expect(await runtime.listRoots({ limit: 99 })).toHaveLength(8);
    await client.resume(last);
    await client.resume(childId);
    await client.request("session/close", { sessionId: last });
    await client.resume(grandchildId);
  });

  test("does not count the children that are pushed", async () => {
    const { open, rested } = await serve();
    const { client, id } = await open("plain");
    for (let count = 0; count < 8; count++) await client.prompt(id, "spawn hi");
    await rested(id);
    expect(await client.newSession()).not.toBe(id);
  });

  test.each(["read", "write", "new"])(
    "lets exactly 8 of 10 simultaneous requests through: %s",
    async (mode) => {
      const { connect, runtime } = await serve();
      const roots = await Promise.all(
        Array.from({ length: 10 }, () => runtime.create({ agent: "assistant" })),
      );
      const client = await connect();
      const outcomes = await Promise.allSettled(
        roots.map(({ id }) =>
          mode === "new" ? client.newSession() : client.resume(id, tantra({ mode })),
        ),
      );
      expect(outcomes.flatMap(({ reason }) => reason ?? [])).toEqual([TOO_MANY, TOO_MANY]);
    },
  );
});
