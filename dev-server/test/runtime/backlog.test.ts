import { randomUUID } from "node:crypto";
import { QueueFullError, scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { endRestoredWork } from "../../src/runtime/restore.js";
import { latch, startSession, startWorker } from "./harness.js";

const numbers = (from: number, to: number) =>
  Array.from({ length: to - from }, (_, index) => `${from + index}`);

/** A parent that is held in its first turn, and a child that sends it numbered messages on request. */
async function startFlood() {
  const parentGoesOn = latch();
  const child = scenario(
    async (t) => {
      const [from, to] = t.text.split(" ").map(Number);
      for (const text of numbers(from, to)) await t.send(t.session.parentId, text);
      await t.finish("done");
    },
    { maxSteps: Infinity },
  );
  const agent = scenario((t) => (t.text === "hold" ? parentGoesOn.opened : undefined), {
    subagents: { child },
    onChild() {},
  });
  const started = await startSession(agent);
  const { runtime, session } = started;
  await session.prompt("hold");
  await session.seen("turn_started");

  async function send(from: number, to: number) {
    const id = await runtime.startTask(session.id, { agent: "child", input: `${from} ${to}` });
    await session.seen("turn_completed", 1, id);
  }
  const turns = async () =>
    (await session.all("turn_started")).map(({ input }) => input.text.replace(/^\[.*?] /, ""));
  return { ...started, agent, send, turns, parentGoesOn };
}

test("a long queue of agents' inputs does not grow the header, and runs in order", async () => {
  const { session, send, turns, parentGoesOn } = await startFlood();
  await send(0, 40);
  const [{ inbox, backlog }] = await session.headers();
  expect([inbox.length, backlog.count]).toEqual([8, 33]);

  parentGoesOn.open();
  await session.idle();
  expect(await turns()).toEqual(["hold", ...numbers(0, 40), '"done"']);
  expect((await session.headers())[0]).not.toHaveProperty("backlog");
});

test("prompts keep their places among them, through a withdrawal and a crash", async () => {
  const { runtime, store, session, agent, send, turns, kill } = await startFlood();
  const withdrawn = randomUUID();
  await send(0, 20);
  await session.prompt("kept");
  await session.prompt("withdrawn", withdrawn);
  await send(20, 40);
  await runtime.withdraw(session.writer, withdrawn);
  await kill();

  await startWorker(agent, { store });
  await session.idle();
  const reports = (from: number) => [...numbers(from, from + 20), '"done"'];
  expect(await turns()).toEqual(["hold", ...reports(0), "kept", ...reports(20)]);
});

test.each([
  ["a cancel", ({ session }) => session.cancel()],
  ["a restored backup", ({ kill, store }) => kill().then(() => endRestoredWork(store))],
])("%s withdraws every one", async (_name, end) => {
  const flood = await startFlood();
  const { session, send, turns } = flood;
  await send(0, 40);
  await end(flood);
  await session.idle();
  expect(await session.all("input_withdrawn")).toHaveLength(41);
  expect(await turns()).toEqual(["hold"]);
});

test("all of them count towards the limit of a queue", async () => {
  const { session, send } = await startFlood();
  for (let from = 0; from < 1000; from += 100) await send(from, from + 99);
  await expect(session.prompt("one too many")).rejects.toThrow(QueueFullError);
});
