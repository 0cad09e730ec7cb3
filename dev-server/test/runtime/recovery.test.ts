import { MemoryStore, scenario, type Store } from "tantra-acp/server";
import { describe, expect, test, vi } from "vitest";
import { forever, latch, startSession, startWorker } from "./harness.js";

const SHORT_LEASE = { leaseMs: 30 };

describe("after a crash", () => {
  const busy = scenario(async (t) => {
    await t.think("hm");
    await t.say(t.text);
    if (t.text === "ask") await t.tool({ name: "ship", approval: true });
    if (t.text === "half a") await forever;
  });

  test("the open turn is interrupted with its text made final, and the queue runs", async () => {
    const { session, store, kill } = await startSession(busy);
    await session.prompt("half a");
    await session.prompt("next");
    await session.seen("text_delta", 2);
    await kill();
    await startWorker(busy, { store });
    await session.idle();

    expect(await session.texts()).toEqual(["half a", "next"]);
    expect(await session.endings()).toMatchObject([
      { type: "turn_interrupted", reason: "process_stopped" },
      { type: "turn_completed" },
    ]);
  });

  test("an open ask is withdrawn and its tool closed", async () => {
    const { session, store, kill } = await startSession(busy);
    await session.prompt("ask");
    await session.seen("ask_raised");
    await kill();
    await startWorker(busy, { store });
    await session.idle();

    expect(await session.all("tool_call_completed")).toMatchObject([{ outcome: "not_run" }]);
    expect(await session.endings()).toMatchObject([{ withdrawnAsks: [expect.any(String)] }]);
  });

  test("recovery reads from the oldest thing left open, not from the start of the turn", async () => {
    const long = scenario(async (t) => {
      await t.say("settled ".repeat(1000));
      await t.tool({ name: "done", result: "ok" });
      await t.tool({
        name: "stuck",
        async run() {
          await t.say("said meanwhile");
          await t.endMessage();
          await t.say("half a");
          await forever;
        },
      });
    });
    const { session, store, kill } = await startSession(long);
    await session.prompt("go");
    await session.seen("text_delta", 1004);
    await kill();
    const read: string[] = [];
    const transact: Store["transact"] = (rootId, plan) =>
      store.transact(rootId, (reader) =>
        plan({
          ...reader,
          async events(...range) {
            const page = await reader.events(...range);
            read.push(...page.map(({ event }) => event.type));
            return page;
          },
        }),
      );
    await startWorker(long, { store, overrides: { transact } });
    await session.idle();

    expect((await session.texts()).slice(1)).toEqual(["said meanwhile", "half a"]);
    expect(await session.all("tool_call_completed")).toMatchObject([
      { result: "ok" },
      { outcome: "unknown" },
    ]);
    expect(read[0]).toBe("tool_call_requested");
    expect(read.filter((type) => type === "text_delta")).toHaveLength(4);
  });

  test("at any commit, nothing acknowledged is lost and no turn runs twice", async () => {
    const runs: string[] = [];
    const child = scenario(async (t) => {
      runs.push(t.text);
      await t.say("child words");
      await t.finish("done");
    });
    const parent = scenario(
      async (t) => {
        runs.push(t.text);
        await t.say("some words");
        await t.tool({ name: "work", progress: ["a"], result: "ok" });
        await t.spawn("child", `for ${t.text}`);
      },
      { subagents: { child } },
    );

    let crashes = 0;
    for (let crashed = true; crashed; crashes++) {
      runs.length = 0;
      const store = new MemoryStore();
      let budget = Infinity;
      const transact: Store["transact"] = (rootId, plan) =>
        store.transact(rootId, async (reader) => {
          const commit = await plan(reader);
          if (commit && budget-- <= 0) throw new Error("killed");
          return commit;
        });
      const { session, kill } = await startSession(parent, { store, overrides: { transact } });
      budget = crashes;
      const sent = await Promise.allSettled([session.prompt("one"), session.prompt("two")]);
      const atRest = async () => (await session.headers()).every(({ status }) => status === "idle");
      await expect.poll(async () => budget < 0 || (await atRest()), { interval: 1 }).toBe(true);
      crashed = budget < 0;
      await kill();
      await startWorker(parent, { store });
      await session.idle();

      expect(new Set(runs).size).toBe(runs.length);
      const started = (await session.all("turn_started")) as { input: { origin: string } }[];
      const accepted = sent.filter(({ status }) => status === "fulfilled");
      expect(started.filter(({ input }) => input.origin === "user")).toHaveLength(accepted.length);
      for (const { id } of await session.headers()) {
        const count = async (type: string) => (await session.all(type, id)).length;
        const streamed = (await session.all("text_delta", id)).map(({ text }) => text);
        expect((await session.texts(id)).join("")).toBe(streamed.join(""));
        expect(await session.endings(id)).toHaveLength(await count("turn_started"));
        expect(await count("tool_call_completed")).toBe(await count("tool_call_requested"));
      }
    }
    expect(crashes).toBeGreaterThan(15);
  });
});

test("closing interrupts the running turn, keeps the queue, and closes the agents", async () => {
  const close = vi.fn(async () => {});
  const agent = scenario((t) => (t.turn === 1 ? forever : t.say(t.text)));
  const { session, runtime, store } = await startSession({ ...agent, close });
  await session.prompt("stuck");
  await session.prompt("queued");
  await session.seen("turn_started");
  await runtime.close();
  expect(await session.endings()).toMatchObject([
    { type: "turn_interrupted", reason: "runtime_closed" },
  ]);
  expect(close).toHaveBeenCalledOnce();

  await startWorker(agent, { store });
  await session.idle();
  expect(await session.texts()).toEqual(["queued"]);
});

describe("an unsteady store", () => {
  test("an outage delays a turn's output and loses none", async () => {
    const [outage, emitted] = [latch(), latch()];
    const { session, line } = await startSession(
      scenario(async (t) => {
        await t.say("before ");
        await outage.opened;
        await t.say("during");
        emitted.open();
      }),
    );
    await session.prompt("go");
    await session.seen("text_delta");
    line.down = true;
    outage.open();
    await emitted.opened;
    line.down = false;
    await session.idle();
    expect(await session.texts()).toEqual(["before during"]);
  });

  test("a commit whose reply is lost is not written twice", async () => {
    const go = latch();
    const child = scenario(() => {});
    const { session, line } = await startSession(
      scenario(
        async (t) => {
          await go.opened;
          await t.say("once");
          await t.spawn("child", "task");
        },
        { subagents: { child } },
      ),
    );
    await session.prompt("go");
    await session.seen("turn_started");
    line.repliesToLose = 5;
    go.open();
    await session.idle();

    expect(line.repliesToLose).toBe(0);
    expect(await session.all("text_delta")).toHaveLength(1);
    expect(await session.headers()).toHaveLength(2);
  });
});

describe("two Runtimes on one store", () => {
  const asking = (name: string) =>
    scenario(async (t) => {
      await t.say(name);
      if (t.text === "ask") await t.say(` ${await t.ask("Who?")}`);
      if (t.text === "stuck") await forever;
    });

  test.each([
    ["with hints", {}],
    ["when every hint is lost", { watch: () => () => {} }],
  ])("commands from one reach the turn on the other, %s", async (_how, overrides) => {
    const a = await startSession(asking("a"), { overrides, ...SHORT_LEASE });
    await a.session.run("hello");
    const b = await startWorker(asking("b"), { store: a.store, overrides, ...SHORT_LEASE });
    const session = await b.open(a.session.id);

    await session.prompt("ask");
    await session.answer({ kind: "free_text", text: "me" });
    await session.prompt("stuck");
    await session.seen("text_delta", 5);
    await session.cancel();
    await session.idle();
    expect(await session.texts()).toEqual(["a", "a me", "a"]);
  });

  describe("of which one lacks the agent", () => {
    async function promptWithoutIt() {
      const clock = { ms: Date.now() };
      const options = { overrides: { coordinated: true }, now: () => new Date(clock.ms) };
      const first = await startSession(asking("a"), options);
      await first.kill();
      const dueSessions = vi.fn((id) => first.store.dueSessions(id));
      const other = await startWorker(asking("b"), {
        ...options,
        overrides: { coordinated: true, dueSessions },
        store: first.store,
        agents: { other: asking("b") },
        leaseMs: 900,
      });
      const session = await other.open(first.session.id);
      await session.prompt("hello");
      dueSessions.mockClear();
      await expect.poll(() => dueSessions.mock.calls.length).toBeGreaterThan(1);
      expect(await session.all("turn_started")).toEqual([]);
      return { session, clock, store: first.store };
    }

    test("the turn is left for the one that has it", async () => {
      const { session, store } = await promptWithoutIt();
      await startWorker(asking("a"), { store });
      await session.idle();
      expect(await session.texts()).toEqual(["a"]);
    });

    test("the turn fails when nobody has come for it in a minute", async () => {
      const { session, clock } = await promptWithoutIt();
      clock.ms += 60_000;
      await session.idle();
      expect(await session.endings()).toMatchObject([
        { type: "turn_failed", error: 'This server has no agent named "main"' },
      ]);
    });
  });

  test("the survivor takes over by itself", async () => {
    const a = await startSession(asking("a"));
    await a.session.prompt("stuck");
    await a.session.prompt("queued");
    await a.session.seen("text_delta");
    await startWorker(asking("b"), { store: a.store, ...SHORT_LEASE });
    await a.kill();
    await a.session.idle();
    expect(await a.session.texts()).toEqual(["a", "b"]);
  });

  test("a worker that was taken for dead can commit nothing", async () => {
    const woken = latch();
    const a = await startSession(
      scenario(async (t) => {
        await t.say("before");
        await woken.opened;
        await t.say("after");
        await t.gate("stored").finally(tried.open);
      }),
    );
    const tried = latch();
    await a.session.prompt("go");
    await a.session.seen("text_delta");
    await a.store.retire(a.line.workers[0]!);
    woken.open();
    await tried.opened;

    await expect(a.session.prompt("more")).rejects.toThrow("does not hold the lease");
    await expect(a.runtime.claimWriter(a.session.id)).rejects.toThrow("does not hold the lease");
    await startWorker(asking("b"), { store: a.store });
    await a.session.idle();
    expect(await a.session.texts()).toEqual(["before"]);
  });

  test("a worker that is cut off past its lease stops its agents, and comes back as a new one", async () => {
    const signals: AbortSignal[] = [];
    const agent = scenario((t) => (signals.push(t.signal) === 1 ? forever : t.say("back")));
    const { session, line, open } = await startSession(agent, {
      overrides: { coordinated: true },
      leaseMs: 2000,
    });
    await session.prompt("go");
    await expect.poll(() => signals).toHaveLength(1);
    line.down = true;
    await expect.poll(() => signals[0]!.aborted).toBe(true);
    line.down = false;
    await session.idle();

    await (await open(session.id)).run("again");
    expect(await session.endings()).toMatchObject([
      { type: "turn_interrupted" },
      { type: "turn_completed" },
    ]);
  });

  test("a deletion on one closes the agent's session on the other", async () => {
    const closeSession = vi.fn(async () => {});
    const a = await startSession({ run: async () => {}, closeSession });
    await a.session.run("hello");
    const b = await startWorker(asking("b"), { store: a.store });
    await b.runtime.delete(a.session.id);
    await expect
      .poll(() => closeSession.mock.calls)
      .toMatchObject([[{ session: { id: a.session.id } }]]);
  });
});
