import { AskDeclinedError, scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { onEachStore } from "../journal/fixtures.js";
import { startSession, startWorker } from "./harness.js";

const HOUR = 3_600_000;

function shop(approval, ran: unknown[] = []) {
  const run = () => void ran.push("refund");
  return scenario(async (t) => t.say((await t.tool({ name: "refund", approval, run })).outcome), {
    durable: true,
  });
}

function clock() {
  const time = { ms: Date.now(), now: () => new Date(time.ms) };
  return time;
}

async function asked(runtime) {
  await expect.poll(() => runtime.asks(), { timeout: 10_000 }).toHaveLength(1);
  return (await runtime.asks())[0];
}

onEachStore("deadlines", (newStore) => {
  test("a deadline outlives its worker, is not extended, and ends its call unrun", async () => {
    const store = await newStore();
    const [time, ran] = [clock(), []];
    const start = () => startWorker(shop({ expiresInMs: HOUR }, ran), { store, now: time.now });
    const first = await start();
    const { id, prompt } = await first.open();
    await prompt("Go");
    const { expiresAt } = await asked(first.runtime);
    expect(Date.parse(expiresAt)).toBe(time.ms + HOUR);
    await first.kill();

    time.ms += HOUR - 1;
    const second = await start();
    await second.runtime.expireAsks();
    expect(await asked(second.runtime)).toMatchObject({ expiresAt });
    await second.kill();

    time.ms += 1;
    const session = await (await start()).open(id);
    await expect.poll(session.texts, { timeout: 10_000 }).toEqual(["expired"]);
    expect(await session.all("ask_answered")).toMatchObject([
      { response: { allow: false, expired: true } },
    ]);
    expect(ran).toEqual([]);
  });
});

test("a yes after the deadline does not count, also before any worker has noticed", async () => {
  const [time, ran] = [clock(), []];
  const { runtime, session } = await startSession(shop({ expiresInMs: HOUR }, ran), time);
  await session.prompt("Go");
  const { askId } = await asked(runtime);
  time.ms += HOUR;
  expect(await runtime.answerAsk(askId, true)).toBe(false);
  await session.idle();
  expect([await session.texts(), ran]).toEqual([["expired"], []]);
});

test("a near deadline is kept without waiting for a sweep", async () => {
  const { session } = await startSession(shop({ expiresInMs: 20 }), { leaseMs: HOUR });
  await session.run("Go");
  expect(await session.texts()).toEqual(["expired"]);
});

test("a question that expires throws, and says why", async () => {
  let thrown;
  const question = { kind: "free_text", prompt: "Name?" } as const;
  const { session } = await startSession({
    run: (turn) =>
      turn.ask(question, { expiresInMs: 0 }).then(null, (error) => void (thrown = error)),
  });
  await session.run("Go");
  expect(thrown).toBeInstanceOf(AskDeclinedError);
  expect(thrown).toMatchObject({ expired: true, message: "Nobody answered in time" });
});

test.each([-1, NaN, "60", Date.UTC(2030, 0)])("expiresInMs: %j fails the turn", async (ms) => {
  const { session } = await startSession(shop({ expiresInMs: ms }));
  await session.run("Go");
  expect(await session.endings()).toMatchObject([
    { error: expect.stringContaining("expiresInMs must be a number from 0 to ten years") },
  ]);
});

test.each([
  [undefined, "2", 2],
  ["1", "2", 2],
  ["1", "1", 1],
])("a yes for version %s, under version %s, takes %i asks", async (before, after, asks) => {
  const ran = [];
  const first = await startSession(shop({ version: before }, ran));
  await first.session.prompt("Go");
  await asked(first.runtime);
  await first.kill();
  const second = await startWorker(shop({ version: after }, ran), { store: first.store });
  const session = await second.open(first.session.id);
  for (let count = 1; count <= asks; count++) {
    await session.seen("ask_raised", count);
    expect(ran).toEqual([]);
    await session.answer({ kind: "approval", allow: true });
  }
  await session.idle();
  expect([await session.texts(), ran]).toEqual([["succeeded"], ["refund"]]);
});
