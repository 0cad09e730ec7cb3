import { externalAgent, SessionInvalidatedError } from "tantra-acp/server/node";
import { describe, expect, test } from "vitest";
import { latch, startSession } from "../runtime/harness.js";
import { inMemory } from "./in-memory.js";
import { say } from "./support.js";

async function relay(reply, transportOptions = {}, options = {}) {
  const { transport, heard } = inMemory(reply, transportOptions);
  const turns = [];
  const onTurn = (report) => turns.push(report);
  const agent = externalAgent({ transport, cwd: "C:\\remote", onTurn, ...options });
  return { heard, turns, ...(await startSession(agent)) };
}
const ok = (_prompt, tell) => tell(say("ok"));

test("a transport that says it is dead is closed, and opened again", async () => {
  let alive = true;
  const { session, heard, runtime } = await relay(ok, { isAlive: () => alive || heard.opens > 1 });
  await session.run("one");
  alive = false;
  await session.run("two");
  expect(heard).toMatchObject({ opens: 2, closes: 1, sessions: [{ cwd: "C:\\remote" }, {}] });
  expect(await session.texts()).toEqual(["ok", "ok"]);
  await runtime.close();
  expect([heard.closes, heard.closed.length]).toEqual([2, 1]);
});

test("one that cannot connect fails the turn with its name, and logs the cause", async () => {
  const open = () => Promise.reject(new Error("relay is down"));
  const { session, logger } = await relay(ok, { open, close() {} });
  await session.run("hi");
  expect(await session.endings()).toMatchObject([
    {
      error:
        "The agent `memory` could not be started: its transport failed, and the server's log has the cause",
    },
  ]);
  expect(logger.error.mock.calls.join()).toContain("relay is down");
});

describe("a prompt that the transport refuses", () => {
  const AUTHORIZED = { recoveryAuthorized: true };
  /** Refuses the prompts with these numbers, counted from 1. */
  function refusing(numbers, how = AUTHORIZED, before = async (_send) => {}) {
    let count = 0;
    return async (_request, send) => {
      if (!numbers.includes(++count)) return send();
      await before(send);
      throw new SessionInvalidatedError("stale session", how);
    };
  }

  test("is sent once more, to a new session that is caught up", async () => {
    let contributions = 0;
    const contextContributor = () => [`[Context ${++contributions}]`];
    const { session, heard, turns } = await relay(
      ok,
      { prompt: refusing([2]) },
      { contextContributor },
    );
    await session.run("one");
    await session.run("two");
    expect(heard.prompts[1]).toMatch(
      /^\[Context 2\]\n\n\[Said while you were away[^]*“one”[^]*\n\ntwo$/,
    );
    expect([heard.opens, heard.sessions.length, turns.length]).toEqual([1, 2, 2]);
    expect(await session.all("turn_completed")).toHaveLength(2);
  });

  test.each([
    ["without authorisation", () => refusing([1], {}), 1],
    ["twice", () => refusing([1, 2]), 2],
    ["after the agent has sent something", () => refusing([1], AUTHORIZED, (send) => send()), 1],
  ])("%s fails the turn", async (_case, prompt, sessions) => {
    const { session, heard, turns } = await relay(ok, { prompt: prompt() });
    await session.run("hi");
    expect(await session.endings()).toMatchObject([{ error: "stale session" }]);
    expect([heard.sessions.length, turns.length]).toEqual([sessions, 0]);
  });

  test("in a standalone turn fails it", async () => {
    const { session, runtime } = await relay(ok, { prompt: refusing([1]) });
    await runtime.post(session.id, { kind: "standalone", text: "sum up" });
    await session.idle();
    expect(await session.endings()).toMatchObject([{ error: "stale session" }]);
  });

  test("and is cancelled in its recovery leaves no session behind", async () => {
    const slow = latch();
    let count = 0;
    const newId = async () => (++count === 2 ? slow.opened.then(() => "s2") : `s${count}`);
    const { session, heard } = await relay(ok, { prompt: refusing([1]), newId });
    await session.prompt("one");
    await expect.poll(() => count).toBe(2);
    await session.cancel();
    await session.idle();
    slow.open();
    await session.run("two");
    expect([heard.closed, heard.prompts.length, count]).toEqual([["s1", "s2"], 1, 3]);
  });
});

describe("a usage envelope", () => {
  const spent = (amount) => ({
    sessionUpdate: "usage_update",
    used: 1,
    size: 2,
    cost: { amount, currency: "USD" },
  });
  const wrapped = (envelope) => ({ _meta: { "roomkit.live/usage": envelope } });
  const usage_report = { report_id: "r", source_result_id: "earlier", update: spent(3) };
  const whole = { node_id: "n", result_id: "res", replayed: true, model: "m", usage_report };

  async function reportOf(providesUsageMetadata, live, final) {
    const reply = async (_prompt, tell) => {
      await tell({ ...spent(9), ...(live && wrapped(live)) });
      return { stopReason: "end_turn", ...(final && wrapped(final)) };
    };
    const { session, turns } = await relay(reply, { providesUsageMetadata });
    await session.run("hi");
    return turns[0];
  }

  test("on the result is copied, in place of what was seen live", async () => {
    const { usage, usageMetadata } = await reportOf(true, undefined, whole);
    expect(usage.cost).toBe(3);
    expect(usageMetadata).toMatchObject({
      transport: "memory",
      identitySource: "transport",
      nodeId: "n",
      resultId: "res",
      replayed: true,
      prompt: { model: "m" },
      usageReport: { reportId: "r", sourceResultId: "earlier", identitySource: "transport" },
    });
  });

  test("on the result without a report leaves no cost", async () => {
    const { usage, usageMetadata } = await reportOf(true, whole, { result_id: "res" });
    expect([usage, usageMetadata.usageReport]).toEqual([{}, undefined]);
  });

  test("on an update never names the result", async () => {
    const { usageMetadata } = await reportOf(true, whole, undefined);
    expect([usageMetadata.nodeId, usageMetadata.resultId]).toEqual(["n", undefined]);
  });

  test("is ignored unless the transport vouches for it", async () => {
    const { usage, usageMetadata } = await reportOf(false, whole, whole);
    expect([usage.cost, usageMetadata.nodeId, usageMetadata.usageReport.identitySource]).toEqual([
      9,
      undefined,
      "local",
    ]);
  });
});
