import { scenario } from "tantra-acp/server";
import { expect, test, vi } from "vitest";
import { forever, latch, startSession, startWorker } from "./harness.js";

/** Pays, which takes until the test says so, and then ships. */
function shop({ durable = true } = {}) {
  const paid = latch();
  const pay = vi.fn(() => paid.opened);
  const ship = vi.fn();
  const agent = scenario(
    async (t) => {
      await t.tool({ name: "pay", run: pay });
      await t.tool({ name: "ship", run: ship });
      await t.say("done");
    },
    { durable },
  );
  return { agent, paid, pay, ship };
}

const outcomes = async (session) =>
  (await session.all("tool_call_completed")).map(({ outcome }) => outcome);

test("a running tool finishes, and the next process takes the next step", async () => {
  const { agent, paid, pay, ship } = shop();
  const { session, runtime, store } = await startSession(agent);
  await session.prompt("go");
  await expect.poll(() => pay).toHaveBeenCalled();
  const closed = runtime.close();
  await session.prompt("stored meanwhile");
  paid.open();
  await closed;
  expect(await outcomes(session)).toEqual(["succeeded"]);
  expect(ship).not.toHaveBeenCalled();

  await startWorker(agent, { store });
  await session.idle();
  expect(await session.texts()).toEqual(["done", "done"]);
  expect([pay, ship].map(({ mock }) => mock.calls.length)).toEqual([2, 2]);
});

test("a turn that is not durable is interrupted once its tool has finished", async () => {
  const { agent, paid, pay, ship } = shop({ durable: false });
  const { session, runtime } = await startSession(agent);
  await session.prompt("go");
  await expect.poll(() => pay).toHaveBeenCalled();
  const closed = runtime.close();
  paid.open();
  await closed;
  expect(await outcomes(session)).toEqual(["succeeded"]);
  expect(ship).not.toHaveBeenCalled();
  expect(await session.endings()).toMatchObject([{ reason: "runtime_closed" }]);
});

test("no tool starts beside one that is finishing, and it runs in the next process", async () => {
  const [slow, quick] = [latch(), latch()];
  const later = vi.fn();
  const agent = scenario(
    (t) =>
      Promise.all([
        t.tool({ name: "slow", run: () => slow.opened }),
        t
          .tool({ name: "quick", run: () => quick.opened })
          .then(() => t.tool({ name: "later", run: later })),
      ]),
    { durable: true },
  );
  const { session, runtime, store } = await startSession(agent);
  await session.prompt("go");
  await session.seen("tool_call_started", 2);
  const closed = runtime.close();
  quick.open();
  await session.seen("tool_call_requested", 3);
  slow.open();
  await closed;
  expect(later).not.toHaveBeenCalled();

  await startWorker(agent, { store });
  await session.idle();
  expect(await outcomes(session)).toEqual(["succeeded", "succeeded", "succeeded"]);
  expect(later).toHaveBeenCalledOnce();
});

test("a tool that outlasts drainMs is cut off, and its outcome is unknown", async () => {
  const { session, runtime } = await startSession(
    scenario((t) => t.tool({ name: "pay", run: () => forever })),
  );
  await session.prompt("go");
  await session.seen("tool_call_started");
  await runtime.close({ drainMs: 10 });
  expect(await outcomes(session)).toEqual(["unknown"]);
});

test("orderly stops do not count as crashes, however many a turn meets", async () => {
  const run = vi.fn(() => forever);
  const agent = { durable: true, run };
  const { session, store, ...first } = await startSession(agent);
  await session.prompt("go");
  for (let { runtime } = first, runs = 1; runs <= 4; runs++) {
    await expect.poll(() => run).toHaveBeenCalledTimes(runs);
    await runtime.close();
    ({ runtime } = await startWorker(agent, { store }));
  }
  expect(await session.endings()).toEqual([]);
});

test("a drainMs that is no duration is refused", async () => {
  const { runtime } = await startWorker(shop().agent);
  await expect(runtime.close({ drainMs: NaN })).rejects.toThrow("drainMs must be a number");
});
