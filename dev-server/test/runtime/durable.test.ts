import { randomUUID } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { MemoryStore, scenario, type Agent, type Store } from "tantra-acp/server";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { forever, latch, startSession, startWorker } from "./harness.js";

const ALLOW = { kind: "approval", allow: true } as const;
const durable = (script, options = {}) => scenario(script, { durable: true, ...options });

/** A session whose server can be ended and started again, with the same agent or another. */
async function startDurable(agent: Agent, how: "kill" | "close" = "kill") {
  let worker = await startSession(agent);
  const header = async () => (await worker.session.headers())[0]!;
  return {
    get session() {
      return worker.session;
    },
    get runtime() {
      return worker.runtime;
    },
    store: worker.store,
    header,
    suspended: () => expect.poll(async () => (await header()).turn?.durable?.state).toBe("waiting"),
    async restart(next = agent) {
      await (how === "kill" ? worker.kill() : worker.runtime.close({ drainMs: 0 }));
      const started = await startWorker(next, { store: worker.store });
      worker = { ...started, session: await started.open(worker.session.id) };
    },
  };
}

describe.each(["kill", "close"] as const)("after a %s", (how) => {
  test("an ask is still pending, under its id, and the allowed tool runs once", async () => {
    const run = vi.fn(() => "sent");
    const server = await startDurable(
      durable(async (t) => {
        await t.say("Checking. ");
        const call = await t.tool({ name: "refund", approval: true, run });
        await t.say(`Refund ${call.result}.`);
      }),
      how,
    );
    await server.session.prompt("go");
    await server.session.seen("ask_raised");
    const { pendingAsks } = await server.header();
    for (let restarts = 0; restarts < 4; restarts++) {
      await server.suspended();
      await server.restart();
    }
    expect((await server.header()).pendingAsks).toEqual(pendingAsks);
    await server.session.answer(ALLOW);
    await server.session.idle();

    expect(run).toHaveBeenCalledOnce();
    expect(await server.session.texts()).toEqual(["Checking. ", "Refund sent."]);
    expect(await server.session.all("ask_raised")).toHaveLength(1);
    expect(await server.session.endings()).toMatchObject([{ type: "turn_completed" }]);
  });

  test("streamed text stays as a final message, and the rest is a new one", async () => {
    let first = true;
    const server = await startDurable(
      durable(async (t) => {
        await t.think("Hm.");
        await t.say("One two ");
        if (first) await forever;
        await t.say("three.");
      }),
      how,
    );
    await server.session.prompt("go");
    await server.session.seen("text_delta", 2);
    first = false;
    await server.restart();
    await server.session.idle();

    const parts = await server.session.all("text_part");
    expect(parts.map(({ text }) => text)).toEqual(["One two ", "three."]);
    expect(parts[0]!.sampleId).not.toBe(parts[1]!.sampleId);
    expect(await server.session.all("reasoning_part")).toHaveLength(1);
  });

  test("a tool that had started is not run again, and what it asked is withdrawn", async () => {
    const run = vi.fn((call) => call.approve("Really?"));
    const server = await startDurable(
      durable(async (t) => t.say((await t.tool({ name: "charge", run })).outcome)),
      how,
    );
    await server.session.prompt("go");
    await server.session.seen("ask_raised");
    await server.restart();
    await server.session.idle();

    expect(run).toHaveBeenCalledOnce();
    expect(await server.session.all("tool_call_completed")).toMatchObject([{ outcome: "unknown" }]);
    expect(await server.session.all("ask_withdrawn")).toHaveLength(1);
    expect(await server.session.texts()).toEqual(["unknown"]);
  });

  test("the third cut-off without progress interrupts the turn, and the queue runs", async () => {
    const script = vi.fn(async (t) => {
      await t.plan([{ content: "Hang" }]);
      await t.say(t.text);
      if (t.text === "hang") await forever;
    });
    const server = await startDurable(durable(script), how);
    await server.session.prompt("hang");
    await server.session.prompt("next");
    await server.session.seen("text_delta");
    for (let runs = 1; runs <= 3; runs++) {
      await expect.poll(() => script).toHaveBeenCalledTimes(runs);
      expect(await server.session.endings()).toEqual([]);
      await server.restart();
    }
    await server.session.idle();

    expect(await server.session.texts()).toEqual(["hang", "next"]);
    expect(await server.session.endings()).toMatchObject([
      { type: "turn_interrupted", detail: "The turn was cut off 3 times without progress" },
      { type: "turn_completed" },
    ]);
  });
});

test("a turn that makes progress outlives any number of restarts", async () => {
  let runs = 0;
  const server = await startDurable(
    durable(async (t) => {
      const run = ++runs;
      for (let word = 1; word <= 6; word++) await (word > run ? forever : t.say(`${word} `));
    }),
  );
  await server.session.prompt("go");
  for (let run = 1; run < 6; run++) {
    await server.session.seen("text_delta", run);
    await server.restart();
  }
  await server.session.idle();
  expect((await server.session.texts()).join("")).toBe("1 2 3 4 5 6 ");
  expect(await server.session.endings()).toMatchObject([{ type: "turn_completed" }]);
});

describe("a turn that only waits", () => {
  const asking = () =>
    vi.fn(async (t) => t.say(t.text === "ask" ? `${t.model} ${await t.ask("Who?")}` : t.text));

  test("is not woken by a start-up or by a prompt, and keeps its model", async () => {
    const script = asking();
    const server = await startDurable(durable(script));
    await server.runtime.patchHeader(server.session.id, { model: "small" });
    await server.session.prompt("ask");
    await server.suspended();
    expect(script.mock.calls[0]![0].signal.aborted).toBe(true);
    expect(await server.store.dueSessions("anyone")).toEqual([]);

    await server.restart();
    await server.runtime.patchHeader(server.session.id, { model: "large" });
    await server.session.prompt("later");
    await server.session.answer({ kind: "free_text", text: "Ada" });
    await server.session.idle();
    expect(await server.session.texts()).toEqual(["small Ada", "later"]);
    expect(script).toHaveBeenCalledTimes(3);
  });

  test("is ended by Stop, with its call not run", async () => {
    const server = await startDurable(durable((t) => t.tool({ name: "a", approval: true })));
    await server.session.prompt("go");
    await server.suspended();
    await server.session.cancel();
    await server.session.idle();
    expect(await server.session.all("tool_call_completed")).toMatchObject([{ outcome: "not_run" }]);
    expect(await server.session.endings()).toMatchObject([
      { type: "turn_cancelled", withdrawnAsks: [expect.any(String)] },
    ]);
  });

  test("runs none of the script's catch or finally blocks as it is suspended", async () => {
    const cleanUp = vi.fn();
    const server = await startDurable(durable((t) => t.approve("Go?").finally(cleanUp)));
    await server.session.prompt("go");
    await server.suspended();
    await server.session.answer(ALLOW);
    await server.session.idle();
    expect(cleanUp).toHaveBeenCalledOnce();
  });

  test("is interrupted if a deploy has made its agent one that is not durable", async () => {
    const server = await startDurable(durable(asking()));
    await server.session.prompt("ask");
    await server.suspended();
    await server.restart(scenario(asking()));
    await server.session.answer({ kind: "free_text", text: "Ada" });
    await server.session.idle();
    expect(await server.session.endings()).toMatchObject([{ type: "turn_interrupted" }]);
  });

  test("is not one with a tool, a text or a timeout under way beside its ask", async () => {
    const tool = latch();
    const script = vi.fn(async (t) => {
      const answer = t.approve("Go?");
      await t.tool({ name: "slow", run: () => tool.opened });
      await t.say("still here", { pace: 5 });
      await t.say(String(await Promise.race([answer, t.sleep(20)])));
    });
    const server = await startDurable(durable(script));
    await server.session.prompt("go");
    await server.session.seen("tool_call_started");
    tool.open();
    await server.session.idle();
    expect(await server.session.texts()).toEqual(["still hereundefined"]);
    expect(script).toHaveBeenCalledOnce();
  });

  test("gives each of several asks its own answer, in whatever order they come", async () => {
    const server = await startDurable(
      durable(async (t) => {
        const echo = async (name) => {
          const answer = await t.ask("Same words?");
          return (await t.tool({ name: "echo", result: `${name}=${answer}` })).result;
        };
        await t.say([(await Promise.all([echo("a"), echo("b")])).join()]);
        await t.approve("Done?");
      }),
    );
    await server.session.prompt("go");
    await server.session.seen("ask_raised", 2);
    const { id: sessionId, writer } = server.session;
    const [a, b] = (await server.header()).pendingAsks;
    for (const [{ askId }, text] of [
      [b!, "2"],
      [a!, "1"],
    ] as const) {
      await server.suspended();
      const response = { kind: "free_text", text } as const;
      await server.runtime.answer(writer, { commandId: randomUUID(), sessionId, askId, response });
    }
    await server.session.seen("ask_raised", 3);
    await server.suspended();
    await server.session.answer(ALLOW);
    await server.session.idle();
    expect(await server.session.texts()).toEqual(["a=1,b=2"]);
    expect(await server.session.endings()).toMatchObject([{ type: "turn_completed" }]);
  });
});

describe("a scenario that takes another path is interrupted, and does nothing new", () => {
  const run = vi.fn();
  const refund = { name: "refund", input: { sum: 50 }, approval: true, run };
  const after = (text, spec) => async (t) => {
    await t.say(text);
    if (spec) await t.tool(spec).catch(() => t.say("caught"));
  };

  test.each([
    ["other text", after("Howdy.", refund), 'it said "Howdy."'],
    ["more text", after("Hello. Hi.", refund), "it said"],
    ["another tool", after("Hello.", { ...refund, name: "charge" }), "came to charge, not refund"],
    ["another input", after("Hello.", { ...refund, input: { sum: 5000 } }), "other arguments"],
    ["no approval", after("Hello.", { ...refund, approval: false }), "ran a tool too early"],
    ["no tool", after("Hello.", undefined), "ended too early"],
  ])("%s", async (_what, changed, reason) => {
    const server = await startDurable(durable(after("Hello.", refund)));
    await server.session.prompt("go");
    await server.suspended();
    await server.restart(durable(changed));
    await server.session.answer({ kind: "approval", allow: false });
    await server.session.idle();

    const [ending] = await server.session.endings();
    expect(ending).toMatchObject({
      type: "turn_interrupted",
      detail: expect.stringContaining(reason),
    });
    expect(await server.session.texts()).toEqual(["Hello."]);
    expect(run).not.toHaveBeenCalled();
  });
});

test("a custom agent goes on from turn.messages(), which reads no chunks", async () => {
  const seen: unknown[] = [];
  const agent: Agent = {
    durable: true,
    async run(turn) {
      const last = (await turn.messages()).at(-1)!;
      if (last.role === "user") {
        for (const text of ["One ", "two ", "three."])
          await turn.emit({ type: "text_delta", text });
        await turn.emit({
          type: "tool_call_requested",
          callId: "c",
          name: "pay",
          args: 1,
          memo: "m",
        });
      }
      await turn.ask({ kind: "approval", title: "Pay?" }, { callId: "c" });
      await turn.runTool("c", () => "paid");
      await turn.runTool("c", () => "paid twice");
      seen.push(turn.resumed, await turn.messages());
    },
  };
  const store = new MemoryStore();
  const readEvents = vi.fn(store.readEvents.bind(store));
  const { session } = await startSession(agent, { store, overrides: { readEvents } });
  const turnId = randomUUID();
  await session.prompt("go", turnId);
  await expect.poll(async () => (await session.headers())[0]!.turn?.durable?.state).toBe("waiting");
  await session.answer(ALLOW);
  await session.idle();

  const approval = { request: { kind: "approval", title: "Pay?" }, response: ALLOW };
  const call = { callId: "c", name: "pay", input: 1, memo: "m", approval };
  const calls = [{ ...call, outcome: "succeeded", result: "paid" }];
  expect(seen).toEqual([
    true,
    [
      { role: "user", turnId, input: expect.objectContaining({ text: "go" }) },
      { role: "assistant", turnId, reasoning: "", text: "One two three.", calls },
    ],
  ]);
  expect(readEvents).not.toHaveBeenCalled();
});

test("killed between any two commits, a turn finishes with no effect and no text doubled", async () => {
  let effects: string[] = [];
  const tool = (name, approval = false) => ({
    name,
    approval,
    async run(call) {
      effects.push(name);
      // Several commits fall within each call, so that some kill is sure to.
      for (let line = 0; line < 6; line++) await call.progress("…").then(() => setImmediate());
    },
  });
  const child = durable(async (t) => {
    await t.say("child words here");
    await t.tool(tool("in child", true));
    await t.finish("done");
  });
  const parent = durable(
    async (t) => {
      await t.think("a thought");
      await t.say("first words ", { pace: 1 });
      await t.plan([{ content: "Work" }]);
      const calls = await t.tools([tool("a"), tool("b"), tool("approved", true)]);
      const childId = await t.spawn("child", "task");
      await t.status(childId);
      await t.say("last words", { pace: 1 });
      outcomes = calls.map(({ outcome = "succeeded" }) => outcome);
    },
    { subagents: { child }, onChild: (t, { kind }) => t.say(` ${kind}`) },
  );

  let outcomes: string[] = [];
  const everyOutcome = new Set<string>();
  let commits = 0;
  for (let killed = true; killed; commits++) {
    effects = [];
    const store = new MemoryStore();
    let budget = Infinity;
    const transact: Store["transact"] = (rootId, plan) =>
      store.transact(rootId, async (reader) => {
        const commit = await plan(reader);
        if (commit && budget-- <= 0) throw new Error("killed");
        return commit;
      });
    /** Allows each ask as it comes, until the tree is at rest or the worker is dead. */
    const attend = (session, dead = () => false) =>
      expect
        .poll(
          async () => {
            const headers = await session.headers();
            if (headers.some(({ pendingAsks }) => pendingAsks.length > 0))
              await session.answer(ALLOW).catch(() => {});
            return dead() || headers.every(({ status }) => status === "idle");
          },
          { interval: 1 },
        )
        .toBe(true);

    const first = await startSession(parent, { store, overrides: { transact } });
    await first.session.prompt("go");
    budget = commits;
    await attend(first.session, () => budget < 0);
    killed = budget < 0;
    await first.kill();
    const session = await (await startWorker(parent, { store })).open(first.session.id);
    await attend(session);

    const [root, spawned, ...others] = await session.headers();
    expect(others).toEqual([]);
    expect(new Set(effects).size).toBe(effects.length);
    ["a", "b", "approved"].forEach((name, index) => {
      if (outcomes[index] !== "unknown") expect(effects).toContain(name);
      everyOutcome.add(outcomes[index]!);
    });
    for (const [id, said] of [
      [root!.id, "first words last words finished"],
      [spawned!.id, "child words here"],
    ]) {
      expect((await session.all("text_delta", id)).map(({ text }) => text).join("")).toBe(said);
      expect((await session.texts(id)).join("")).toBe(said);
      expect(await session.all("ask_raised", id)).toHaveLength(1);
      expect(await session.all("tool_call_completed", id)).toHaveLength(
        (await session.all("tool_call_requested", id)).length,
      );
      for (const { type } of await session.endings(id)) expect(type).toBe("turn_completed");
    }
    expect(await session.all("plan_updated")).toHaveLength(1);
  }
  expect(commits).toBeGreaterThan(12);
  expect(everyOutcome).toEqual(new Set(["succeeded", "unknown"]));
}, 60_000);

test("a turn with many asks is run again once for a row of answers, and then suspended", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const run = vi.fn();
  const refund = (t, sum) => t.tool({ name: "refund", input: { sum }, approval: true, run });
  const script = vi.fn((t) => Promise.all(Array.from({ length: 20 }, (_, sum) => refund(t, sum))));
  const server = await startDurable(durable(script));
  await server.session.prompt("go");
  await server.suspended();
  for (const [index, { askId }] of (await server.runtime.asks({ limit: 3 })).entries()) {
    await server.runtime.answerAsk(askId, true);
    await expect.poll(() => server.session.all("tool_call_completed")).toHaveLength(index + 1);
  }
  expect(script).toHaveBeenCalledTimes(2);
  await vi.advanceTimersByTimeAsync(30_000);
  await server.suspended();
  expect(await server.runtime.asks()).toHaveLength(17);
});
