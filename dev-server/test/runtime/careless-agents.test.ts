import { room, scenario } from "tantra-acp/server";
import { describe, expect, test, vi } from "vitest";
import { forever, latch, startSession } from "./harness.js";

const question = { kind: "free_text", prompt: "Why?" };
const delta = (text) => ({ type: "text_delta", text });

/** Runs `script` as a child, to its end. */
async function inChild(script) {
  const parent = scenario((t) => t.spawn("kid", "go"), { subagents: { kid: scenario(script) } });
  const { session } = await startSession(parent);
  await session.run("go");
  const child = (await session.headers()).find(({ parentId }) => parentId !== null);
  return { session, child };
}

// Vitest fails the run on an unhandled rejection, as Node would end the server.
describe("calls that are not awaited, after a cancel,", () => {
  const ofTurn = (turn) => [
    turn.emit(delta("late")),
    turn.ask(question),
    turn.spawn("kid", "go"),
    turn.send("id", "hi"),
    turn.status("id"),
    turn.finish(1),
  ];
  const ofCall = (call) => [
    call.progress("late"),
    call.revise({ title: "late" }),
    call.approve("Late?"),
    call.choose("Late?", ["yes"]),
    call.ask("Late?"),
  ];

  test.each([
    ["an agent", ofTurn, (hold) => ({ run: hold })],
    ["a member of a room", ofTurn, (hold) => room({ members: { one: { run: hold } } })],
    ["a tool", ofCall, (hold) => scenario((t) => t.tool({ name: "slow", run: hold }))],
  ])("from %s reject quietly", async (_who, calls, agentOf) => {
    const hold = vi.fn(() => forever);
    const { session } = await startSession(agentOf(hold));
    await session.prompt("go");
    await expect.poll(() => hold.mock.calls.length).toBe(1);
    await session.cancel();
    await session.idle();
    const dropped = calls(hold.mock.calls[0][0]);
    await new Promise(setImmediate);
    for (const call of dropped) await expect(call).rejects.toThrow("The turn has ended");
  });
});

test("an ask that races the end of its turn is never raised", async () => {
  let asked;
  const kid = {
    async run(turn) {
      void turn.finish("done");
      await (asked = turn.ask(question));
    },
  };
  const parent = scenario((t) => t.spawn("kid", "go"), { subagents: { kid } });
  const { session } = await startSession(parent);
  await session.run("go");
  await expect(asked).rejects.toThrow("The turn has ended");
  const child = (await session.headers()).find(({ finished }) => finished);
  expect(await session.types(child.id)).not.toContain("ask_raised");
});

describe("text that is not awaited", () => {
  const SAID = "one two three";

  test.each([
    ["finish", (t) => t.finish("x")],
    ["a dropped finish", (t) => void t.finish("x")],
    ["a tool", (t) => t.tool({ name: "ls" })],
    ["send", (t) => t.send(t.session.parentId, "hi")],
    ["endMessage", (t) => t.endMessage()],
    ["a throw", () => Promise.reject(new Error("boom"))],
  ])("is whole before %s", async (name, next) => {
    const { session, child } = await inChild((t) => {
      void t.say(SAID, { pace: 1 });
      return next(t);
    });
    expect(await session.texts(child.id)).toEqual([SAID]);
    expect(child.finished).toBe(name.endsWith("finish"));
  });

  test("is stored before a gate is reached", async () => {
    const stored = [];
    const gate = async () => void stored.push(...(await session.all("text_delta")));
    const script = (t) => (void t.say(SAID, { pace: 1 }), t.gate("here"));
    const { session } = await startSession(scenario(script), { pacing: { wordMs: 0, gate } });
    await session.run("go");
    expect(stored.map(({ text }) => text).join("")).toBe(SAID);
  });
});

test.each([
  [(t) => t.choose("n", [1, 2]), "An ask is malformed at options.0"],
  [(t) => t.choose("n", "ab"), "An ask is malformed at options"],
  [(t) => t.ask(), "An ask is malformed at prompt"],
  [(t) => t.approve({}), "An ask is malformed at title"],
  [(t) => t.title({}), "A patch is malformed at title"],
  [(t) => t.usage({ used: "a" }), "usage_reported is malformed at used"],
  [(t) => t.plan([{ content: 1 }]), "plan_updated is malformed at entries.0.content"],
  [(t) => t.notice("x", "loud"), "notice_raised is malformed at severity"],
  [(t) => t.compact(), "compaction_applied is malformed at summary"],
  [(t) => t.tool({ name: "ls", locations: ["/a"] }), "tool_call_requested is malformed"],
  [(t) => t.say(), "must be a string"],
  [(t) => t.send(undefined, "hi"), "A session id must be a string"],
  [(t) => t.status(), "A session id must be a string"],
  [(t) => t.spawn("kid", "go", {}), "A name must be a string"],
])("%s fails the turn, and stores nothing else", async (script, cause) => {
  const { session, logger } = await startSession(scenario(script));
  await session.run("go");
  expect((await session.events()).slice(-2)).toMatchObject([
    { type: "turn_started" },
    { type: "turn_failed", error: expect.stringContaining(cause) },
  ]);
  expect(logger.error.mock.calls[0][1]).toBeInstanceOf(TypeError);
  expect((await session.headers())[0].title).not.toEqual({});
});

test("a malformed call that is not awaited is logged", async () => {
  const { session, logger } = await startSession(scenario((t) => void t.usage({ used: "a" })));
  await session.run("go");
  expect(logger.warn).toHaveBeenCalledWith(expect.any(String), expect.any(TypeError));
});

test("a result of run that is no stop reason ends the turn as usual", async () => {
  const { session } = await startSession({ run: (turn) => turn.flush() });
  await session.run("go");
  expect(await session.endings()).toMatchObject([{ stopReason: "completed" }]);
});

test("a watcher hears of changes until the turn ends, whatever other watchers throw", async () => {
  const titles = new Set();
  const watching = latch();
  const { session, runtime, logger } = await startSession({
    async run(turn) {
      turn.watch(() => JSON.parse("{"));
      turn.watch(() => Promise.reject(new Error("later")));
      turn.watch(({ title }) => titles.add(title));
      watching.open();
      await turn.ask(question);
    },
  });
  await session.prompt("go");
  await watching.opened;
  await runtime.patchHeader(session.id, { title: "during" });
  await session.answer({ kind: "free_text", text: "So." });
  await session.idle();
  await runtime.patchHeader(session.id, { title: "after" });

  expect(await session.endings()).toMatchObject([{ stopReason: "completed" }]);
  expect([titles.has("during"), titles.has("after")]).toEqual([true, false]);
  expect(logger.error).toHaveBeenCalledWith(expect.stringContaining("watcher"), new Error("later"));
});

test("history is the journal after a given event, however many pages that is", async () => {
  const read = [];
  const { session } = await startSession({
    async run(turn) {
      for (let i = 0; i < 2500; i++) await turn.emit(delta(`${i} `));
      await turn.flush();
      for await (const { event } of turn.history(turn.session.turn.seq)) read.push(event.text);
    },
  });
  await session.run("go");
  expect(read).toEqual(Array.from({ length: 2500 }, (_, i) => `${i} `));
});
