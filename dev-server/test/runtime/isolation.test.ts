import { scenario, type Agent } from "tantra-acp/server";
import { expect, test, vi } from "vitest";
import { startSession } from "./harness.js";

test("a listener that throws is dropped and told, and the others go on", async () => {
  const { runtime, session, logger } = await startSession(scenario((t) => t.say("all well")));
  const bug = new Error("a bug in the app");
  const fail = () => {
    throw bug;
  };
  const broken = { onChange: vi.fn(fail), onError: vi.fn(fail) };
  const sound = { onChange: vi.fn(), onError: vi.fn() };
  runtime.watchTree(session.id, broken);
  runtime.watchTree(session.id, sound);
  await session.run("go");

  expect(await session.texts()).toEqual(["all well"]);
  expect(broken.onChange).toHaveBeenCalledOnce();
  expect(broken.onError.mock.calls).toEqual([[bug]]);
  expect(logger.error).toHaveBeenCalledWith(expect.stringContaining(session.id), bug);
  expect(sound.onChange.mock.lastCall[0].headers).toMatchObject([{ status: "idle", turnCount: 1 }]);
  expect(sound.onError).not.toHaveBeenCalled();
});

test("an agent that polls its child lets timers run", async () => {
  const child = scenario(async (t) => {
    await t.sleep(1);
    await t.finish("done");
  });
  let finished = false;
  const parent: Agent = {
    subagents: { child },
    async run(turn) {
      if (turn.number > 1) return;
      const childId = await turn.spawn("child", "go");
      // Bounded, so that starving the timer fails the test and does not hang it.
      for (let polls = 0; polls < 5000 && !finished; polls++)
        ({ finished } = await turn.status(childId));
    },
  };
  const { session } = await startSession(parent);
  await session.run("go");
  expect(finished).toBe(true);
});

test("history has every event however large, and ends though its reader appends", async () => {
  const large = Array(10).fill("x".repeat(100_000));
  const read: string[] = [];
  const { session } = await startSession({
    async run(turn) {
      for (const text of large) await turn.emit({ type: "text_delta", text });
      await turn.flush();
      for await (const { event } of turn.history()) {
        if (event.type === "text_delta") read.push(event.text);
        await turn.emit({ type: "notice_raised", severity: "info", title: "read one" });
        await turn.flush();
      }
    },
  });
  await session.run("go");
  expect(read).toEqual(large);
});
