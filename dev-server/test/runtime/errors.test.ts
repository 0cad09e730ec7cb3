import { PublicError, room, scenario } from "tantra-acp/server";
import { describe, expect, test } from "vitest";
import { record } from "../../src/testing/recording/record.js";
import { startSession } from "./harness.js";

const SECRET = "connect failed: postgres://app:FAKE@db";
const AGENT_FAILED = "The agent failed. The server's log has the cause.";
const TOOL_FAILED = "The tool failed. The server's log has the cause.";

const throwing = (error) => ({ run: () => Promise.reject(error) });

/** An agent with one tool. `heard` is what it would tell its model: at once, and from the journal. */
function withTool(effect) {
  const heard: unknown[] = [];
  const agent = {
    async run(turn) {
      await turn.emit({ type: "tool_call_requested", callId: "pay", name: "pay" });
      heard.push(await turn.runTool("pay", effect));
      const { outcome, result } = (await turn.messages()).at(-1).calls[0];
      heard.push({ outcome, result });
    },
  };
  return { agent, heard };
}

describe("what an agent throws", () => {
  test("goes to the logger, and the journal gets a fixed sentence", async () => {
    const error = new Error(SECRET);
    const { session, logger } = await startSession(throwing(error));
    await session.run("go");
    expect(await session.endings()).toMatchObject([{ error: AGENT_FAILED }]);
    expect(logger.error).toHaveBeenCalledWith(expect.any(String), error);
  });

  test("is shown if it is public, whatever describeError says", async () => {
    const agent = throwing(new PublicError("There is no order A-99"));
    const { session } = await startSession(agent, { describeError: () => "Oops" });
    await session.run("go");
    expect(await session.endings()).toMatchObject([{ error: "There is no order A-99" }]);
  });

  test("gets the fixed sentence where describeError returns nothing", async () => {
    const agent = throwing(new Error(SECRET));
    const { session } = await startSession(agent, { describeError: () => undefined });
    await session.run("go");
    expect(await session.endings()).toMatchObject([{ error: AGENT_FAILED }]);
  });

  test("reaches neither the parent of a child nor a room", async () => {
    const child = throwing(new Error(SECRET));
    const parent = scenario((t) => t.spawn("child", "go"), { subagents: { child } });
    for (const agent of [parent, room({ members: { child } })]) {
      const { session } = await startSession(agent);
      await session.run("go");
      const journal = JSON.stringify(await session.events());
      expect(journal).toContain(AGENT_FAILED);
      expect(journal).not.toContain("FAKE");
    }
  });

  test("is shown if the agent is a scenario, unless describeError words it", async () => {
    const error = new RangeError("Out of stock");
    const agent = scenario(() => Promise.reject(error));
    const describeError = (thrown) => (thrown === error ? "Worded" : undefined);
    for (const [options, shown] of [
      [{}, "Out of stock"],
      [{ describeError }, "Worded"],
    ]) {
      const { session } = await startSession(agent, options);
      await session.run("go");
      expect(await session.endings()).toMatchObject([{ error: shown }]);
    }
  });
});

describe("what a tool throws", () => {
  test("goes to the logger and to the model, and the call shows a fixed sentence", async () => {
    const error = new Error(SECRET);
    const { agent, heard } = withTool(() => Promise.reject(error));
    const { session, logger, store } = await startSession(agent);
    await session.run("go");
    expect(await session.all("tool_call_completed")).toMatchObject([{ result: TOOL_FAILED }]);
    expect(heard).toEqual(Array(2).fill({ outcome: "failed", result: SECRET }));
    expect(logger.error).toHaveBeenCalledWith(expect.any(String), error);
    expect(JSON.stringify(await record(store))).not.toContain("FAKE");
  });

  test.each([
    ["it is public", new PublicError("No such order"), "No such order"],
    ["describeError words it", new Error(SECRET), "The database is down"],
  ])("is shown if %s", async (_, error, shown) => {
    const { agent } = withTool(() => Promise.reject(error));
    const { session } = await startSession(agent, { describeError: () => "The database is down" });
    await session.run("go");
    expect(await session.all("tool_call_completed")).toMatchObject([{ result: shown }]);
  });
});

describe("a tool that ran has succeeded", () => {
  const cycle: Record<string, unknown> = {};
  cycle.self = cycle;
  const NOT_KEPT = expect.stringContaining("The tool succeeded, but its result was not kept");

  test.each([
    ["holds a BigInt", () => ({ id: 2512292042121000001n }), { id: "2512292042121000001" }],
    ["is circular", () => cycle, NOT_KEPT],
    ["is too large", () => "x".repeat(17 * 2 ** 20), NOT_KEPT],
    ["is too deep", () => JSON.parse("[".repeat(500) + "]".repeat(500)), NOT_KEPT],
    ["has a toJSON that throws", () => ({ toJSON: () => JSON.parse(SECRET) }), NOT_KEPT],
  ])("also if its result %s", async (_, effect, result) => {
    const { agent, heard } = withTool(effect);
    const { session } = await startSession(agent);
    await session.run("go");
    expect(heard).toEqual(Array(2).fill({ outcome: "succeeded", result }));
    expect(await session.endings()).toMatchObject([{ type: "turn_completed" }]);
  });
});
