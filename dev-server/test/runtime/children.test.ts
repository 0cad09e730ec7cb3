import { randomUUID } from "node:crypto";
import { scenario, type Agent, type ScriptTurn } from "tantra-acp/server";
import { v5 } from "uuid";
import { expect, test } from "vitest";
import { forever, startSession } from "./harness.js";

function parentOf(
  child: Agent,
  onChild: (t: ScriptTurn, report: { childId: string; kind: string }) => unknown = (t, { kind }) =>
    t.say([`${kind}: ${t.text}`]),
) {
  return scenario((t) => t.spawn("child", "look around", "Scout"), {
    subagents: { child },
    onChild,
  });
}

const attempt = (t: ScriptTurn, call: Promise<unknown>) =>
  call.catch((error: Error) => t.say([error.message]));

test("a child gets its input, its root's metadata and model, and an id derived from the call", async () => {
  const { runtime, open } = await startSession(
    parentOf(scenario((t) => t.say([`${t.text} on ${t.model}`]))),
  );
  const root = await runtime.create({ agent: "main", metadata: { team: "x" }, model: "small" });
  const session = await open(root.id);
  const turnId = randomUUID();
  await session.prompt("go", turnId);
  await session.idle();

  const [{ callId }] = (await session.all("child_created")) as [{ callId: string }];
  const id = v5(`${turnId.replaceAll("-", "")}:${callId}:spawn`, root.id);
  expect((await session.headers())[1]).toMatchObject({
    id,
    parentId: root.id,
    depth: 1,
    name: "Scout",
    metadata: { team: "x" },
  });
  expect(await session.texts(id)).toEqual(["look around on small"]);
});

test("finishing hands the parent sorted, compact JSON, and closes the child for good", async () => {
  const child = scenario(async (t) => {
    await t.finish({ b: 1, a: [{ d: 2, c: 3 }] });
    await t.say("never said");
  });
  const { session, logger } = await startSession(
    parentOf(child, (t, { childId }) => attempt(t, t.send(childId, "more"))),
  );
  await session.run("go");

  const { id, finished } = (await session.headers())[1]!;
  expect(finished).toBe(true);
  expect((await session.all("input_queued"))[1]).toMatchObject({
    input: { origin: "finished", text: `[agent ${id} finished] {"a":[{"c":3,"d":2}],"b":1}` },
  });
  expect(await session.texts(id)).toEqual([]);
  expect(await session.endings(id)).toMatchObject([{ stopReason: "finished" }]);
  expect(await session.texts()).toEqual([`${id} has finished`]);
  expect(logger.error).not.toHaveBeenCalled();
});

test("any other end wakes the parent without the child's text, and the child can be used again", async () => {
  const child = scenario(async (t) => {
    await t.say("private");
    if (t.turn === 1) throw new Error("boom");
    await t.send(t.session.parentId!, `got ${t.text}`);
    await t.finish(null);
  });
  const { session } = await startSession(
    parentOf(child, async (t, { childId, kind }) => {
      await t.say([t.text]);
      if (kind === "turn_ended") await t.send(childId, "again");
    }),
  );
  await session.run("go");

  const [report, ...rest] = (await session.texts()) as string[];
  const child_id = (await session.headers())[1]!.id;
  expect(JSON.parse(report!)).toEqual({
    child_id,
    turn_id: expect.any(String),
    outcome: "failed",
    stop_reason: null,
    error: "boom",
  });
  expect(rest).toEqual(["got again", "null"]);
});

test.each([
  [undefined, 4],
  [1, 2],
])("with maxDepth %s, a line of descent has %i sessions", async (maxDepth, length) => {
  const subagents: Record<string, Agent> = {};
  subagents.self = scenario((t) => attempt(t, t.spawn("self", "deeper")), {
    subagents,
  });
  const { session } = await startSession(subagents.self, { maxDepth });
  await session.run("go");

  const headers = await session.headers();
  expect(headers).toHaveLength(length);
  expect(await session.all("family_call_failed", headers.at(-1)!.id)).toMatchObject([
    { name: "spawn", error: `max depth ${length - 1} reached` },
  ]);
});

test("calls that break a rule fail, and the turn goes on", async () => {
  const grandchild = scenario((t) => attempt(t, t.send(t.session.rootId, "skip a level")));
  const child = scenario(
    async (t) => {
      await t.spawn("grandchild", "wait");
      await attempt(t, t.finish("too early"));
    },
    { subagents: { grandchild } },
  );
  const root = scenario(
    async (t) => {
      await attempt(t, t.spawn("constructor", "undeclared"));
      await attempt(t, t.finish("a root"));
      await attempt(t, t.status(t.session.id));
      await t.say([(await t.status(await t.spawn("child", "go"))).agent]);
    },
    { subagents: { child } },
  );
  const { session } = await startSession(root);
  await session.run("go");

  const [, middle, last] = await session.headers();
  expect(await session.texts()).toEqual([
    "agent 'main' cannot spawn 'constructor'; declared: ['child']",
    "only a child can finish",
    `${session.id} is not one of this agent's children`,
    "child",
  ]);
  expect(await session.texts(middle!.id)).toEqual(["a descendant has not finished"]);
  expect(await session.texts(last!.id)).toEqual([
    `${session.id} is not this agent's parent or one of its children`,
  ]);
});

test("a child can ask", async () => {
  const { session } = await startSession(
    parentOf(scenario(async (t) => t.finish(await t.choose("Which?", ["a", "b"])))),
  );
  await session.prompt("go");
  expect(await session.answer({ kind: "choice", selected: "c" })).toBe(false);
  expect(await session.answer({ kind: "approval", allow: true })).toBe(false);
  expect(await session.answer({ kind: "choice", selected: "b" })).toBe(true);
  await session.idle();
  expect(await session.texts()).toEqual(['finished: "b"']);
});

test("a cancel stops the whole tree, and starts no turn", async () => {
  const { session } = await startSession(parentOf(scenario(() => forever)));
  await session.prompt("go");
  await expect
    .poll(async () => (await session.headers()).map(({ status }) => status))
    .toEqual(["idle", "running"]);
  await session.cancel();
  await session.idle();

  expect(await session.all("turn_started")).toHaveLength(1);
  expect((await session.headers())[1]!.lastTurn).toEqual({ type: "turn_cancelled" });
});

test("agents that answer each other for ever can be cancelled", async () => {
  const { session } = await startSession(
    parentOf(
      scenario(() => {}),
      (t, { childId }) => t.send(childId, "again"),
    ),
  );
  await session.prompt("go");
  await session.seen("turn_started", 10);
  await session.cancel();
  await session.idle();
  expect(
    (await session.types()).slice((await session.types()).indexOf("cancellation_requested")),
  ).not.toContain("turn_started");
});
