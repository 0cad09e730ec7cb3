import { randomUUID } from "node:crypto";
import { tool } from "ai";
import { aiSdkAgent } from "tantra-acp/ai";
import { MemoryStore, Runtime, scenario, type RuntimeEvent } from "tantra-acp/server";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { openStore } from "../../src/serve/open-store.js";
import { call, modelOf, text as says } from "../ai-sdk/support.js";
import { AWKWARD, closing, onEachStore } from "../journal/fixtures.js";
import { forever, latch, postedChat, startWorker } from "./harness.js";

const refund = (t, approval = {}) =>
  t.tool({
    name: "refund",
    input: { sum: 120 },
    approval: { editable: true, ...approval },
    run: ({ input }) => `sent ${input.sum}`,
  });

const shop = () =>
  scenario(
    async (t) => {
      if (t.text === "refund") await refund(t);
      else if (t.text === "hurry") await refund(t, { expiresInMs: 1 });
      else if (t.text === "delegate") await t.spawn("child", "go");
      else if (t.text === "work") await t.tool({ name: "slow", run: () => forever });
      else if (t.text === "fail") throw new Error("no");
      else await t.say("one two three");
    },
    {
      durable: true,
      subagents: { child: scenario((t) => refund(t), { durable: true }) },
      onChild: () => {},
    },
  );

function listener(react = (_event: RuntimeEvent, _options): unknown => undefined) {
  const heard: RuntimeEvent[] = [];
  return {
    heard,
    onEvent: (event, options) => (heard.push(event), react(event, options)),
    types: (rootId?) =>
      heard.filter((event) => event.rootId === (rootId ?? event.rootId)).map(({ type }) => type),
    until: (count) =>
      expect.poll(() => heard.length, { timeout: 10_000 }).toBeGreaterThanOrEqual(count),
  };
}

const untilEmpty = (store) =>
  expect.poll(() => store.events.waitingTrees("", 1), { timeout: 10_000 }).toEqual([]);

onEachStore("onEvent", (newStore, newLocation) => {
  test("an approval is told from its ask to its session's deletion, with the input that ran", async () => {
    const { heard, onEvent, until } = listener();
    const store = await newStore();
    const { runtime } = await startWorker(shop(), { store, onEvent });
    const metadata = { org: AWKWARD };
    const rootId = await postedChat(runtime, "refund", metadata);
    await until(1);
    const [{ askId }] = await runtime.asks();
    await runtime.answerAsk(askId, { allow: true, input: { sum: 20 } }, { by: "grace" });
    await until(4);
    await runtime.delete(rootId);
    await until(5);
    await untilEmpty(store);

    const session = { rootId, sessionId: rootId, metadata, at: expect.stringMatching(/^\d{4}-/) };
    const turn = { ...session, agent: "main", requestedBy: "ada", turnId: expect.any(String) };
    const asked = { ...turn, askId, call: { name: "refund", input: { sum: 120 } } };
    expect(heard).toMatchObject([
      { type: "ask_raised", ...asked, request: { kind: "approval" } },
      {
        type: "ask_settled",
        ...asked,
        outcome: "answered",
        answeredBy: "grace",
        response: { allow: true, input: { sum: 20 } },
      },
      {
        type: "call_ended",
        ...turn,
        call: { name: "refund", input: { sum: 20 } },
        outcome: "succeeded",
        result: "sent 20",
      },
      { type: "turn_ended", ...turn, outcome: "completed" },
      { type: "session_deleted", ...session },
    ]);
    expect(new Set(heard.map(({ id }) => id)).size).toBe(5);
  });

  test("with three workers, each event is heard once and in its tree's order", async () => {
    const { heard, onEvent, until, types } = listener((event) =>
      event.type === "ask_raised" ? workers[0].runtime.answerAsk(event.askId, true) : undefined,
    );
    const location = await newLocation();
    const first = closing(await openStore(location));
    const workers = [];
    for (let n = 0; n < 3; n++) {
      const store = n > 0 && first.coordinated ? closing(await openStore(location)) : first;
      workers.push(await startWorker(shop(), { store, onEvent }));
    }
    const rootIds = await Promise.all(
      Array.from({ length: 9 }, (_, n) => postedChat(workers[n % 3].runtime, "refund")),
    );
    await until(36);
    await untilEmpty(first);
    expect(heard).toHaveLength(36);
    for (const rootId of rootIds)
      expect(types(rootId)).toEqual(["ask_raised", "ask_settled", "call_ended", "turn_ended"]);
  });

  test("another worker hears what a killed one had taken, under the same id, also of a deleted session", async () => {
    const store = await newStore();
    const stuck = listener(() => forever);
    const first = await startWorker(shop(), { store, onEvent: stuck.onEvent });
    const rootId = await postedChat(first.runtime, "refund", { org: "acme" });
    await stuck.until(1);
    await first.runtime.delete(rootId);
    await first.kill();

    const { heard, onEvent, until } = listener();
    await startWorker(shop(), { store, onEvent });
    await until(5);
    expect(heard[0]).toEqual(stuck.heard[0]);
    expect(heard).toMatchObject([
      { type: "ask_raised", call: { input: { sum: 120 } } },
      { type: "call_ended", outcome: "not_run" },
      { type: "ask_settled", outcome: "withdrawn", call: { name: "refund" } },
      { type: "turn_ended", outcome: "cancelled" },
      { type: "session_deleted", metadata: { org: "acme" } },
    ]);
  });

  test("what a script with no handler does is heard too, unless nobody listens for 30 days", async () => {
    const store = await newStore();
    const { onEvent, until, heard } = listener();
    const server = await startWorker(shop(), { store, onEvent });
    const { id: old } = await server.runtime.create({ agent: "main" });
    const { id: recent } = await server.runtime.create({ agent: "main" });
    await server.runtime.close();
    const longAgo = () => new Date(Date.now() - 31 * 86_400_000);
    await (await startWorker(shop(), { store, now: longAgo })).runtime.delete(old);
    await (await startWorker(shop(), { store })).runtime.delete(recent);

    await startWorker(shop(), { store, onEvent });
    await until(1);
    await untilEmpty(store);
    expect(heard).toMatchObject([{ type: "session_deleted", rootId: recent }]);
  });
});

test("a handler that throws or hangs delays only the events of its own tree", async () => {
  let failures = 2;
  const { heard, onEvent, types } = listener(({ metadata }) => {
    if (metadata.hangs) return forever;
    if (metadata.throws && failures-- > 0) throw new Error("the mail server is down");
    return undefined;
  });
  const { runtime, logger } = await startWorker(shop(), { onEvent });
  const hung = await postedChat(runtime, "hurry", { hangs: "yes" });
  const failing = await postedChat(runtime, "hurry", { throws: "yes" });
  const healthy = await postedChat(runtime, "hurry");
  const whole = ["ask_raised", "ask_settled", "call_ended", "turn_ended"];
  await expect.poll(() => types(healthy)).toEqual(whole);
  await expect
    .poll(() => types(failing), { timeout: 5000 })
    .toEqual(["ask_raised", "ask_raised", ...whole]);

  expect(types(hung)).toEqual(["ask_raised"]);
  expect(await runtime.header(hung)).toMatchObject({ status: "idle" });
  const tries = heard.filter(({ rootId }) => rootId === failing).slice(0, 3);
  expect(new Set(tries.map(({ id }) => id)).size).toBe(1);
  expect(logger.error).toHaveBeenCalledTimes(2);
  expect(heard.filter(({ rootId }) => rootId === healthy).slice(0, 3)).toMatchObject([
    { expiresAt: expect.any(String) },
    { outcome: "expired" },
    { outcome: "expired" },
  ]);
});

test("a handler that takes over 30 s is aborted, and gets its event again", async () => {
  vi.useFakeTimers({ shouldAdvanceTime: true, toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const signals: AbortSignal[] = [];
  const { heard, onEvent, until } = listener(
    (_, { signal }) => signals.push(signal) > 1 || forever,
  );
  const { runtime } = await startWorker(shop(), { onEvent });
  await postedChat(runtime, "hi");
  await until(1);
  await vi.advanceTimersByTimeAsync(31_000);
  await until(2);
  expect(heard[1]).toEqual(heard[0]);
  expect(signals.map(({ aborted }) => aborted)).toEqual([true, false]);
});

test("an orderly stop waits for a handler, so that its event is not repeated", async () => {
  const mail = latch();
  const { onEvent, until } = listener(() => mail.opened);
  const { runtime, store } = await startWorker(shop(), { onEvent });
  await postedChat(runtime, "hi");
  await until(1);
  const closed = runtime.close();
  setImmediate(mail.open);
  await closed;
  expect(await store.events.waitingTrees("", 1)).toEqual([]);
});

test("a child's events name the child and the root's user", async () => {
  const { heard, onEvent, until } = listener();
  const { runtime } = await startWorker(shop(), { onEvent });
  const rootId = await postedChat(runtime, "delegate");
  await until(2);
  const [{ sessionId }] = await runtime.asks();
  expect(sessionId).not.toBe(rootId);
  expect(heard.find(({ type }) => type === "ask_raised")).toMatchObject({
    rootId,
    sessionId,
    agent: "child",
    requestedBy: "ada",
  });
});

test("a failed turn, a stopped tool and a withdrawn ask say how they ended", async () => {
  const { heard, onEvent, until } = listener();
  const session = await (await startWorker(shop(), { onEvent })).open();
  await session.run("fail");
  await session.prompt("work");
  await session.seen("tool_call_started");
  await session.cancel();
  await session.idle();
  await session.prompt("refund");
  await session.seen("ask_raised");
  await session.cancel();
  await until(7);
  expect(heard.map(({ type, outcome }) => `${type} ${outcome}`)).toEqual([
    "turn_ended failed",
    "call_ended stopped",
    "turn_ended cancelled",
    "ask_raised undefined",
    "call_ended not_run",
    "ask_settled withdrawn",
    "turn_ended cancelled",
  ]);
});

test("an ask that Always allow answers calls nobody, and is still on record", async () => {
  const { heard, onEvent, until, types } = listener();
  const agent = scenario((t) => refund(t, { remember: true }));
  const { runtime } = await startWorker(agent, { onEvent });
  runtime.allowances.register("main", async () => true);
  const rootId = await postedChat(runtime, "first");
  await until(1);
  const [{ askId }] = await runtime.asks();
  await runtime.answerAsk(askId, { allow: true, remember: true }, { by: "ada" });
  await runtime.post(rootId, { text: "second", submittedBy: "ada" });
  await until(7);
  expect(types().slice(4)).toEqual(["ask_settled", "call_ended", "turn_ended"]);
  expect(heard[4]).toMatchObject({ response: { allow: true, rememberedFrom: askId } });
});

test("a fork's copies are no events, nor is the end of the turn that it cuts short", async () => {
  const { onEvent, until, types } = listener();
  const { runtime } = await startWorker(shop(), { onEvent });
  const rootId = await postedChat(runtime, "hi");
  await runtime.post(rootId, { text: "refund" });
  await until(2);
  const fork = await runtime.fork(rootId, { commandId: randomUUID() });
  await runtime.delete(fork.id);
  await until(3);
  expect(types(fork.id)).toEqual(["session_deleted"]);
});

test("a turn's usage adds up its own requests to the model, also across a restart", async () => {
  const { heard, onEvent, until } = listener();
  const pay = tool({ inputSchema: z.object({}), needsApproval: true, execute: () => "paid" });
  const agent = aiSdkAgent({ model: modelOf([call("c", "pay")], says("Done.")), tools: { pay } });
  const first = await startWorker(agent, { onEvent });
  const rootId = await postedChat(first.runtime, "pay");
  await until(1);
  await first.runtime.close();
  const { runtime } = await startWorker(agent, { store: first.store, onEvent });
  await runtime.answerAsk(heard[0].askId, true);
  await runtime.post(rootId, { text: "thanks" });
  await until(5);
  expect(heard.slice(3)).toMatchObject([
    { type: "turn_ended", usage: { inputTokens: 200, outputTokens: 40, used: 120 } },
    { type: "turn_ended", usage: { inputTokens: 100, outputTokens: 20 } },
  ]);
});

test("an app with no handler stores no event", async () => {
  const { runtime, store, open } = await startWorker(shop());
  const session = await open();
  await session.run("hurry");
  await runtime.delete(session.id);
  expect(await store.events.waitingTrees("", 1)).toEqual([]);
});

test("an onEvent that is no function is refused at once", () => {
  const options = { agents: {}, store: new MemoryStore(), onEvent: "https://example.com" };
  expect(() => new Runtime(options)).toThrow("onEvent must be a function");
});
