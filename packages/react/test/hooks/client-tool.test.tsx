import { renderHook } from "@testing-library/react";
import { outcomeOf } from "tantra-acp/client";
import { AcpProvider, useClientTool } from "tantra-acp/react";
import { scenario } from "tantra-acp/server";
import { describe, expect, test, vi } from "vitest";
import { deferred } from "../../../../dev-server/src/support/timing.js";
import { openTab, said, startServer } from "../support/tabs.js";

const forever = new Promise(() => {});

const script = async (t) => {
  const { result, error, outcome } = await t.clientTool("navigate", { to: "A-17" });
  await t.say([outcome === "unknown" ? outcome : (error ?? `at ${result}`)]);
};

function mount({ store }, handler) {
  const wrapper = ({ children }) => <AcpProvider store={store}>{children}</AcpProvider>;
  return renderHook((latest) => useClientTool("navigate", latest), {
    wrapper,
    initialProps: handler,
  });
}

const callIn = (session) => session.now().entries.find(({ kind }) => kind === "tool");

describe.each([false, true])("with durable: %s", (durable) => {
  async function start(agent = scenario(script, { durable })) {
    const acp = await startServer({ scenario: agent });
    const tab = openTab(acp);
    return { acp, tab, session: await tab.open() };
  }

  test("of two tabs one runs the call, with its latest handler, and both see the result", async () => {
    const { acp, tab, session } = await start();
    const second = openTab(acp);
    const watched = await second.open(session.id);
    const [stale, here, there] = [vi.fn(), vi.fn(({ to }) => to), vi.fn()];
    mount(tab, stale).rerender(here);
    mount(second, there);
    session.send("go");
    await watched.untilSaid("at A-17");
    expect([stale, here, there].map(({ mock }) => mock.calls.length)).toEqual([0, 1, 0]);
    expect(callIn(watched)).toMatchObject({ status: "completed", rawOutput: "A-17" });
  });

  test("a call waits for a handler, and Stop ends it as not run", async () => {
    const { tab, session } = await start();
    session.send("go");
    await expect.poll(() => callIn(session)).toMatchObject({ client: true, status: "pending" });
    session.cancel();
    await expect.poll(() => outcomeOf(callIn(session))).toBe("not_run");

    session.send("again");
    await expect
      .poll(() => session.now().entries.at(-1))
      .toMatchObject({ client: true, status: "pending" });
    mount(tab, () => "last");
    await session.untilSaid("at last");
  });

  test("Stop aborts a handler that runs", async () => {
    const { tab, session } = await start();
    const handler = vi.fn(() => forever);
    mount(tab, handler);
    session.send("go");
    await expect.poll(() => handler).toHaveBeenCalled();
    session.cancel();
    await expect.poll(() => outcomeOf(callIn(session))).toBe("stopped");
    await expect.poll(() => handler.mock.calls[0][1].signal.aborted).toBe(true);
  });

  test("a child's call runs, though the child is not open", async () => {
    const child = scenario(async (t) => t.finish((await t.clientTool("navigate")).result), {
      durable,
    });
    const parent = scenario((t) => t.spawn("child", "go"), {
      subagents: { child },
      onChild: (t) => t.say(t.text),
    });
    const { tab, session } = await start(parent);
    mount(tab, (_input, { sessionId }) => sessionId !== session.id);
    session.send("go");
    await session.untilSaid("true");
  });
});

describe("a handler", () => {
  async function start(handler, options = {}) {
    const acp = await startServer({ scenario: scenario(script, { durable: true }) });
    const tab = openTab(acp, options);
    const session = await tab.open();
    const spy = vi.fn(handler);
    return { acp, tab, session, spy, mounted: mount(tab, spy) };
  }

  test.each([
    ["throws", "failed", () => Promise.reject(new Error("No such order")), "No such order"],
    ["returns a BigInt", "succeeded", () => 2512292042121000001n, "2512292042121000001"],
    ["returns what is not JSON", "succeeded", () => globalThis, "cannot be written as JSON"],
    ["returns too much", "succeeded", () => "x".repeat(2 ** 20), "larger than"],
  ])("that %s has %s", async (_what, outcome, handler, reason) => {
    const { session } = await start(handler);
    session.send("go");
    await session.untilSaid(reason);
    expect(outcomeOf(callIn(session))).toBe(outcome);
  });

  test.each(["dropSockets", "restart"])(
    "runs once through %s, and its result is stored",
    async (fault) => {
      const done = deferred<string>();
      const { acp, session, spy } = await start(() => done.promise);
      session.send("go");
      await expect.poll(() => spy).toHaveBeenCalled();
      await acp[fault]();
      done.resolve("last");
      await session.untilSaid("at last");
      expect(spy).toHaveBeenCalledOnce();
    },
  );

  test.each(["start", "finish"])("runs once when the response to its %s is lost", async (step) => {
    const { acp, session, spy } = await start(() => "last");
    await acp.loseResponse(`_tantra_acp/tool/${step}`);
    session.send("go");
    await session.untilSaid("at last");
    expect(spy).toHaveBeenCalledOnce();
  });

  test("that leaves the chat behind still reports", async () => {
    const done = deferred<string>();
    const timing = { sessionGraceMs: 0, connectionGraceMs: 0 };
    const { acp, session, spy, mounted } = await start(() => done.promise, { timing });
    session.send("go");
    await expect.poll(() => spy).toHaveBeenCalled();
    mounted.unmount();
    session.release();
    const later = await openTab(acp).open(session.id);
    done.resolve("last");
    await later.untilSaid("at last");
  });

  test("may take longer than the grace, and if its tab dies the outcome is unknown", async () => {
    vi.useFakeTimers({
      toFake: ["setTimeout", "clearTimeout", "setInterval", "clearInterval"],
      shouldAdvanceTime: true,
    });
    try {
      const { tab, session, spy } = await start(() => forever);
      session.send("go");
      await expect.poll(() => spy).toHaveBeenCalled();
      await vi.advanceTimersByTimeAsync(10_000);
      expect([callIn(session).status, said(session.now())]).toEqual(["in_progress", ""]);

      const reloaded = tab.reload();
      mount(reloaded, spy);
      const again = await reloaded.open(session.id);
      await vi.advanceTimersByTimeAsync(5000);
      await again.untilSaid("unknown");
      expect(outcomeOf(callIn(again))).toBe("unknown");
      expect(spy).toHaveBeenCalledOnce();
    } finally {
      vi.useRealTimers();
    }
  });
});
