import { room, scenario, type Agent, type RoomOptions } from "tantra-acp/server";
import { describe, expect, test, vi } from "vitest";
import { forever, latch, startSession } from "../runtime/harness.js";

const saying = (text: string) => scenario((t) => t.say(text));
const echo = scenario((t) => t.say(t.text));

async function startRoom(options: RoomOptions) {
  const started = await startSession(room(options));
  const said = async () =>
    (await started.session.all("text_part")).map(({ author, text }) => [author, text].join(": "));
  const authors = async () =>
    (await started.session.all("text_part")).map(({ author }) => author).join("");
  return { ...started, said, authors };
}

describe("addressing", () => {
  test.each([
    ["@b hi", ["b: hi"]],
    ["@B, @a: hi", ["b: hi", "a: hi"]],
    ["@b what did @a do?", ["b: what did @a do?"]],
    ["ask @b about it", ["b: ask @b about it"]],
    ["hi", ["a: hi"]],
    ["mail x@b or run `@b`", ["a: mail x@b or run `@b`"]],
    ["@types/node is stale", ["a: @types/node is stale"]],
  ])("%s", async (prompt, expected) => {
    const { session, said } = await startRoom({ members: { a: echo, b: echo } });
    await session.run(prompt);
    expect(await said()).toEqual(expected);
  });

  test("a prompt for nobody goes to the member that was addressed last", async () => {
    const { session, authors } = await startRoom({ members: { a: echo, b: echo } });
    for (const prompt of ["@b one", "two", "@a three", "four"]) await session.run(prompt);
    expect(await authors()).toBe("bbaa");
  });

  test("an unknown name fails the turn, and lists the members", async () => {
    const { session, said } = await startRoom({ members: { a: echo, b: echo } });
    await session.run("@c hi");
    expect(await said()).toEqual([]);
    expect(await session.endings()).toMatchObject([
      { error: "Nobody here is called @c. The members are @a, @b." },
    ]);
  });

  test("an agent hands over only with a name at the start of a line", async () => {
    const members = {
      a: saying("As @c said.\n```\n@c\n```\n@b your turn"),
      b: saying("done"),
      c: echo,
    };
    const { session, authors } = await startRoom({ members });
    await session.run("@a go");
    expect(await authors()).toBe("ab");
  });

  test.each([
    [undefined, "ababa"],
    [2, "ab"],
  ])(
    "with maxChainDepth %s, two that keep handing over say %s",
    async (maxChainDepth, expected) => {
      const { session, authors } = await startRoom({
        members: { a: saying("@b ping"), b: saying("@a pong") },
        maxChainDepth,
      });
      await session.run("@a go");
      expect(await authors()).toBe(expected);
      expect(await session.all("notice_raised")).toHaveLength(1);
    },
  );
});

describe("a discussion", () => {
  const once = (text: string) => {
    let spoken = false;
    return scenario(async (t) => {
      if (!spoken) await t.say(text);
      spoken = true;
    });
  };

  test("lets everyone answer, and ends when nobody has more to say", async () => {
    const { session, said } = await startRoom({
      discussion: true,
      members: { a: once("one"), b: once("two"), c: once("three") },
    });
    await session.run("thoughts?");
    expect(await said()).toEqual(["a: one", "b: two", "c: three"]);
    expect(await session.all("notice_raised")).toEqual([]);
  });

  test("a member that only listens is skipped, until it is let go", async () => {
    const { session, runtime, authors } = await startRoom({
      discussion: true,
      members: { a: once("x"), b: once("y") },
    });
    expect(
      (await runtime.configure(session.id, "listen_only:b", true)).configOptions,
    ).toMatchObject([
      { configId: "listen_only:a", currentValue: false },
      { configId: "listen_only:b", currentValue: true },
    ]);
    await session.run("all?");
    await session.run("@b you?");
    expect(await session.all("notice_raised")).toMatchObject([{ title: "@b is only listening." }]);
    await runtime.configure(session.id, "listen_only:b", false);
    await session.run("@b now?");
    expect(await authors()).toBe("ab");
  });

  test("holding a member cancels its prompt and its ask, and the others go on", async () => {
    const a = scenario(async (t) => {
      await t.say("half");
      await t.ask("Well?");
    });
    const { session, runtime, said } = await startRoom({
      discussion: true,
      members: { a, b: once("next") },
    });
    await session.prompt("go");
    await session.seen("ask_raised");
    await runtime.configure(session.id, "listen_only:a", true);
    await session.idle();
    expect(await said()).toEqual(["a: half", "b: next"]);
    expect(await session.all("ask_withdrawn")).toHaveLength(1);
    expect(await session.endings()).toMatchObject([{ type: "turn_completed" }]);
  });
});

test("a member that fails does not silence the next", async () => {
  const a = scenario(() => Promise.reject(new Error("broke")));
  const { session, said } = await startRoom({ members: { a, b: echo } });
  await session.run("@a @b go");
  expect(await said()).toEqual(["b: go"]);
  expect(await session.endings()).toMatchObject([{ error: "@a: broke" }]);
});

test("a cancel stops the member that speaks, and those that wait", async () => {
  const { session, said } = await startRoom({
    members: { a: scenario((t) => t.say("half").then(() => forever)), b: echo },
  });
  await session.prompt("@a @b go");
  await session.seen("text_delta");
  await session.cancel();
  await session.idle();
  expect(await said()).toEqual(["a: half"]);
});

test("members keep their own tool calls, memory and options", async () => {
  const counter: Agent = {
    configOptions: [{ configId: "fast", name: "Fast", type: "boolean", currentValue: false }],
    async run(turn) {
      const count = Number(turn.session.memory.count ?? 0) + 1;
      await turn.patch({ memory: { count } });
      await turn.emit({ type: "tool_call_requested", callId: "same", name: "count" });
      await turn.emit({ type: "text_delta", text: JSON.stringify([count, turn.session.config]) });
    },
  };
  const { session, runtime, said } = await startRoom({
    members: { a: counter, b: { ...counter, identity: { name: "Bea" } } },
  });
  expect((await runtime.configure(session.id, "b/fast", true)).configOptions).toMatchObject([
    { configId: "a/fast", name: "a: Fast", currentValue: false },
    { configId: "b/fast", name: "Bea: Fast", currentValue: true },
  ]);
  await session.run("@a go");
  await session.run("@a @b go");
  expect(await said()).toEqual(["a: [1,{}]", "a: [2,{}]", 'b: [1,{"fast":true}]']);
  expect(await session.all("tool_call_completed")).toMatchObject([
    { author: "a" },
    { author: "a" },
    { author: "b" },
  ]);
});

describe("children", () => {
  test("a task runs beside the room's turn, and its last message is the result", async () => {
    const closeSession = vi.fn(async () => {});
    const busy = latch();
    const worker = scenario(async (t) => {
      await t.say("Let me see.");
      await t.tool({ name: "read" });
      await t.say(`Did: ${t.text}`);
    });
    const members = { a: scenario(() => busy.opened), b: { ...worker, closeSession } };
    const { session, runtime } = await startRoom({ members });
    await session.prompt("@a wait");
    const id = await runtime.startTask(session.id, { agent: "b", input: "the logs", name: "Logs" });
    await session.seen("turn_completed", 1, id);

    expect(await session.headers()).toMatchObject([
      { status: "running" },
      { id, name: "Logs", finished: true },
    ]);
    expect(await session.all("message_sent", id)).toMatchObject([{ text: '"Did: the logs"' }]);
    expect(closeSession.mock.calls).toMatchObject([[{ session: { id } }]]);
    await expect(runtime.startTask(session.id, { agent: "c", input: "" })).rejects.toThrow(
      "cannot spawn 'c'",
    );
  });

  test("a blank after a task's last call is not its result", async () => {
    const a: Agent = {
      async run(turn) {
        await turn.emit({ type: "text_delta", text: "Fixed." });
        await turn.emit({ type: "tool_call_requested", callId: "c", name: "commit" });
        await turn.emit({ type: "text_delta", text: "\n" });
      },
    };
    const { session, runtime } = await startRoom({ members: { a } });
    const id = await runtime.startTask(session.id, { agent: "a", input: "go" });
    await session.idle();
    expect(await session.all("message_sent", id)).toMatchObject([{ text: '"Fixed."' }]);
  });

  test.each(["before", "after"])(
    "a task hears from a child of its own that finishes %s the task's first turn does",
    async (when) => {
      const [parent, child] = [latch(), latch()];
      const closeSession = vi.fn(async () => {});
      const worker = scenario((t) => t.spawn("scout", "go").then(() => parent.opened), {
        subagents: { scout: scenario((t) => child.opened.then(() => t.finish(42))) },
        onChild: (t) => t.say(`Found ${t.text}`),
      });
      const { session, runtime } = await startRoom({ members: { a: { ...worker, closeSession } } });
      const id = await runtime.startTask(session.id, { agent: "a", input: "go" });
      (when === "before" ? child : parent).open();
      await (when === "before"
        ? session.seen("input_queued", 2, id)
        : session.seen("turn_completed", 1, id));
      parent.open();
      child.open();
      await session.idle();
      expect(await session.all("message_sent", id)).toMatchObject([{ text: '"Found 42"' }]);
      expect(closeSession).toHaveBeenCalledOnce();
    },
  );

  test("/task starts one from a prompt", async () => {
    const { session } = await startRoom({ members: { a: echo } });
    await session.run("/task @a the logs");
    await session.run("/task @a");
    expect(await session.texts((await session.headers())[1]!.id)).toEqual(["the logs"]);
    expect((await session.endings()).at(-1)).toMatchObject({
      error: expect.stringContaining("/task @a check"),
    });
  });

  test("a member's own child reports to that member", async () => {
    const b = scenario((t) => t.spawn("scout", "go"), {
      subagents: { scout: scenario((t) => t.finish(42)) },
      onChild: (t) => t.say(t.text),
    });
    const { session, said } = await startRoom({ members: { a: echo, b } });
    await session.run("@b go");
    expect(await said()).toEqual(["b: 42"]);
  });
});

test.each([
  [{ members: {} }, "at least one member"],
  [{ members: { "Big Name": echo } }, "cannot name a member"],
  [{ members: { user: echo } }, "cannot name a member"],
  [{ members: { a: {} as Agent } }, "a is not an agent"],
  [{ members: { a: echo }, maxChainDepth: 0 }, "maxChainDepth"],
])("bad options %# are refused", (options, cause) => {
  expect(() => room(options)).toThrow(cause);
});
