import { v4 } from "uuid";
import { describe, expect, test } from "vitest";
import { drained, invalid, NOT_FOUND, serve } from "./support/serve.js";
import { CAPABILITIES, select, START, text, withReason } from "./support/wire-client.js";

const FORKS = CAPABILITIES.extended;

/** A session that has had these prompts. */
async function talked(prompts, options = {}) {
  const world = await serve(options);
  const { client, id } = await world.open(FORKS);
  for (const prompt of prompts) {
    await client.prompt(id, prompt);
    await world.rested(id);
  }
  const read = (sessionId) => world.join(sessionId, { replayFrom: START }, FORKS);

  /** Forks a session before its prompt number `turn`, and waits for what then runs. */
  async function fork(sessionId, turn, prompt, { commandId = v4(), by = client } = {}) {
    const { cursorId } = (await read(sessionId)).ofKind("cursor_update")[turn - 1];
    const blocks = prompt === "same" ? prompt : prompt && [text(prompt)];
    const _meta = { tantra: { commandId }, "tantra-acp": { prompt: blocks } };
    const made = await by.request("session/fork", { sessionId, cwd: "/", cursorId, _meta });
    await world.rested(made.sessionId);
    return made.sessionId;
  }
  const said = async (sessionId) =>
    (await world.events(sessionId, "text_part")).map((part) => part.text);
  const versions = async (sessionId) =>
    (await read(sessionId)).ofKind("_tantra_acp_versions").at(-1)?.prompts ?? [];
  const roots = async () => (await world.runtime.listRoots({ limit: 100 })).length;
  return { ...world, client, id, read, fork, said, versions, roots };
}

describe("a fork", () => {
  test("has the turns before its cursor, with their times, and then the edit", async () => {
    const { id, fork, said, runtime } = await talked(["a", "b", "c"]);
    const before = await runtime.readEvents(id);
    const edited = await fork(id, 2, "B");
    expect(await said(edited)).toEqual(["Heard a", "Heard B"]);
    expect(await runtime.readEvents(id)).toEqual(before);
    expect((await runtime.readEvents(edited))[3].at).toBe(before[3].at);
  });

  test("runs the same prompt again with its context, and an edit keeps that too", async () => {
    const script = (t) => t.say(`${t.text} ${t.context.order} ${t.turn}`);
    const { client, id, fork, said, rested } = await talked([], { script });
    await client.prompt(id, "late?", { _meta: { "tantra-acp": { context: { order: "A-17" } } } });
    await rested(id);
    expect(await said(await fork(id, 1, "same"))).toEqual(["late? A-17 1"]);
    expect(await said(await fork(id, 1, "lost?"))).toEqual(["lost? A-17 1"]);
  });

  test("runs none of the prompts that were queued at its cursor", async () => {
    const { client, id, gate, rested, fork, said } = await talked([]);
    for (const prompt of ["hold", "b", "c"]) await client.prompt(id, prompt);
    gate().open();
    await rested(id);
    expect(await said(await fork(id, 2))).toEqual(["Heard hold"]);
  });

  test("is made once, however often and from wherever it is retried", async () => {
    const { id, fork, said, roots, connect } = await talked(["a"]);
    const retry = { commandId: v4(), by: await connect(FORKS) };
    const ids = await Promise.all([fork(id, 1, "A", retry), fork(id, 1, "A", retry)]);
    expect(await fork(id, 1, "A", retry)).toBe(ids[0]);
    expect([ids[1], await roots(), await said(ids[0])]).toEqual([ids[0], 2, ["Heard A"]]);
    await expect(fork(id, 1, "B", retry)).rejects.toMatchObject({ message: "Command conflict" });
  });

  test("has subagents of its own, as they were at its cursor", async () => {
    const { id, fork, runtime, rested, events } = await talked(["spawn finish", "spawn x", "b"]);
    const forkId = await fork(id, 2);
    const [childId, ...later] = await rested(forkId);
    expect(later).toEqual([]);
    expect(await rested(id)).not.toContain(childId);
    expect(await runtime.header(childId)).toMatchObject({ parentId: forkId, finished: true });
    expect(await events(forkId, "child_created")).toMatchObject([{ childId }]);
    expect((await events(forkId, "turn_started")).at(-1).input.senderId).toBe(childId);
  });

  test("stops its copy of a subagent that was still at work, and not the original", async () => {
    const { client, id, gate, fork, runtime, rested } = await talked([]);
    await client.turn(id, "spawn hold");
    await gate().reached;
    await client.turn(id, "b");
    const [copyId] = await rested(await fork(id, 2));
    expect((await runtime.header(copyId)).lastTurn.type).toBe("turn_cancelled");
    expect((await runtime.readTree(id)).headers[1].status).toBe("running");
  });

  test("without a cursor is a whole copy, and a conversation of its own", async () => {
    const { client, id, said, versions } = await talked(["a", "b"]);
    const { sessionId } = await client.request("session/fork", { sessionId: id, cwd: "/" });
    expect(await said(sessionId)).toEqual(["Heard a", "Heard b"]);
    expect(await versions(sessionId)).toEqual([]);
  });

  test("is refused at a cursor that was not announced", async () => {
    const view = (logged) => (logged.event.input?.text === "secret" ? null : logged);
    const { client, id, runtime } = await talked(["secret"], { view });
    const { seq, event } = (await runtime.readEvents(id)).find((it) => it.event.turnId);
    for (const cursorId of [`${seq}:${event.turnId}`, "1:x", "99:x", "", "1e3"]) {
      const params = { sessionId: id, cwd: "/", cursorId };
      await expect(client.request("session/fork", params)).rejects.toEqual(
        withReason(invalid("Invalid cursor")),
      );
    }
  });

  test.each(["resume", "prompt", "new"])("needs policy to allow %s", async (denied) => {
    const policy = ({ auth, operation }) => auth.principal !== "bob" || operation !== denied;
    const { id, fork, connect, roots } = await talked(["a"], { policy });
    const by = await connect(FORKS, { principal: "bob" });
    await expect(fork(id, 1, "A", { by })).rejects.toEqual(withReason(NOT_FOUND));
    expect(await roots()).toBe(1);
  });

  test("is unknown to a client without the extensions", async () => {
    const { id, join } = await talked(["a"]);
    const client = await join(id, { replayFrom: START }, "profile");
    expect(client.ofKind("cursor_update")).toEqual([]);
    await expect(client.request("session/fork", { sessionId: id, cwd: "/" })).rejects.toMatchObject(
      {
        code: -32601,
      },
    );
  });
});

describe("versions", () => {
  test("are listed at each prompt where they part, and reach an open session", async () => {
    const { client, id, fork, versions, events } = await talked(["a", "b"]);
    const second = await fork(id, 2, "B");
    const third = await fork(second, 2, "same");
    const other = await fork(third, 1, "A");
    const turnIds = async (sessionId) =>
      (await events(sessionId, "turn_started")).map(({ turnId }) => turnId);

    const [first, last] = await turnIds(second);
    expect(await versions(second)).toEqual(
      expect.arrayContaining([
        {
          messageId: first,
          messageIds: [first, (await turnIds(other))[0]],
          sessionIds: [second, other],
          toolsRan: false,
        },
        {
          messageId: last,
          messageIds: [(await turnIds(id))[1], last, (await turnIds(third))[1]],
          sessionIds: [id, second, third],
          toolsRan: false,
        },
      ]),
    );
    expect(await versions(other)).toMatchObject([{ messageId: (await turnIds(other))[0] }]);
    await drained();
    expect(client.ofKind("_tantra_acp_versions").at(-1).prompts).toEqual(await versions(id));
    expect(await versions(id)).toHaveLength(2);
  });

  test.each([
    ["allow", true],
    ["deny", false],
  ])("say whether a tool ran in what was left behind: %s", async (answer, toolsRan) => {
    const { client, id, rested, fork, versions } = await talked(["a"]);
    await client.prompt(id, "deploy");
    client.respond(await client.approval(), select(answer));
    await rested(id);
    expect(await versions(await fork(id, 1, "A"))).toMatchObject([{ toolsRan }]);
  });

  test("leave out those that policy keeps from the reader", async () => {
    const { id, fork, versions, connect } = await talked(["a"], {
      scope: ({ principal }) => ({ user: principal }),
      policy: ({ auth, root }) => auth.principal === "bob" || root.metadata.user === auth.principal,
    });
    const own = await fork(id, 1, "A");
    await fork(id, 1, "B", { by: await connect(FORKS, { principal: "bob" }) });
    expect(await versions(id)).toMatchObject([{ sessionIds: [id, own] }]);
  });

  test("outlive the first of them", async () => {
    const { id, fork, versions, runtime } = await talked(["a"]);
    const forks = [await fork(id, 1, "A"), await fork(id, 1, "B")];
    await runtime.delete(id);
    expect(await versions(forks[0])).toMatchObject([{ sessionIds: forks }]);
  });

  test("are renamed and deleted together", async () => {
    const { client, id, fork, runtime, roots } = await talked(["a"]);
    const sessionId = await fork(id, 1, "A");
    await client.request("_tantra_acp/session/rename", { sessionId, title: "Both" });
    expect((await runtime.header(id)).title).toBe("Both");
    await client.request("session/delete", { sessionId });
    expect(await roots()).toBe(0);
  });
});
