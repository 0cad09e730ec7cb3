import {
  ConfigRefusedError,
  ModelBusyError,
  scenario,
  SessionNotFoundError,
  type Agent,
  type Turn,
} from "tantra-acp/server";
import { describe, expect, test } from "vitest";
import { forever, latch, startSession } from "./harness.js";

describe("header changes", () => {
  test("a new model applies from the next turn", async () => {
    const changed = latch();
    const { session, runtime } = await startSession(
      scenario((t) => changed.opened.then(() => t.say(String(t.model)))),
    );
    await session.prompt("a");
    await session.seen("turn_started");
    await runtime.patchHeader(session.id, { model: "big" });
    changed.open();
    await session.run("b");
    expect(await session.texts()).toEqual(["null", "big"]);
  });

  test("a coordinated store refuses a new model while work is active, but not a title", async () => {
    const { session, runtime } = await startSession(
      scenario(() => forever),
      { overrides: { coordinated: true } },
    );
    await session.prompt("a");
    await expect(runtime.patchHeader(session.id, { model: "big" })).rejects.toThrow(ModelBusyError);
    expect(await runtime.patchHeader(session.id, { title: "Busy" })).toMatchObject({
      title: "Busy",
      model: null,
    });
  });

  test("records are merged, and undefined removes a key", async () => {
    const { session, runtime } = await startSession(scenario(() => {}));
    await runtime.patchHeader(session.id, { metadata: { a: "1", b: "2" } });
    const { metadata } = await runtime.patchHeader(session.id, {
      metadata: { a: undefined, c: "3" },
    });
    expect(metadata).toEqual({ b: "2", c: "3" });
  });

  test("an agent decides on its own options", async () => {
    const { session, runtime } = await startSession({
      run: async () => {},
      configOptions: [{ configId: "fast", name: "Fast", type: "boolean", currentValue: false }],
      async configure(own, configId, value) {
        if (configId !== "fast") throw new Error("no such option");
        await own.patch({ config: { fast: value } });
      },
    });
    expect(await runtime.configure(session.id, "fast", true)).toMatchObject({
      config: { fast: true },
      configOptions: [{ currentValue: true }],
    });
    await expect(runtime.configure(session.id, "slow", true)).rejects.toThrow(ConfigRefusedError);
  });
});

describe("deletion", () => {
  test("stops the work, removes the tree, and retires the id", async () => {
    const signals: AbortSignal[] = [];
    const child = scenario((t) => (signals.push(t.signal), forever));
    const root = scenario((t) => t.spawn("child", "wait"), {
      subagents: { child },
    });
    const { session, runtime, logger } = await startSession(root, {
      newId: () => "00000000-0000-4000-8000-000000000001",
    });
    await session.prompt("go");
    await expect.poll(() => signals).toHaveLength(1);
    const childId = (await session.headers())[1]!.id;
    await runtime.delete(session.id);

    await expect.poll(() => signals[0]!.aborted).toBe(true);
    expect(await runtime.header(childId)).toBeUndefined();
    await expect(session.prompt("more")).rejects.toThrow(SessionNotFoundError);
    await expect(runtime.create({ agent: "main" })).rejects.toThrow("has been used before");
    expect(logger.error).not.toHaveBeenCalled();
  });

  test("cleanup takes only the trees that have been wholly idle since before the time", async () => {
    let day = 1;
    const late = latch();
    const child = scenario((t) => (t.text === "stuck" ? forever : late.opened));
    const root = scenario((t) => t.spawn("child", t.text), {
      subagents: { child },
    });
    const {
      session: old,
      runtime,
      open,
    } = await startSession(root, { now: () => new Date(2026, 0, day) });
    const [busyChild, recent] = [await open(), await open()];
    await busyChild.prompt("stuck");
    await recent.prompt("later");
    await busyChild.seen("turn_completed");
    day = 3;
    late.open();
    await recent.idle();

    expect(await runtime.cleanup(new Date(2026, 0, 1))).toEqual([]);
    expect(await runtime.cleanup(new Date(2026, 0, 2))).toEqual([old.id]);
    expect(await runtime.cleanup(new Date(2026, 0, 4))).toEqual([recent.id]);
    await expect(runtime.cleanup(new Date("soon"))).rejects.toThrow("valid date");
  });

  test("cleanup goes through more roots than fit a page", async () => {
    const { runtime } = await startSession(scenario(() => {}));
    for (let count = 0; count < 600; count++) await runtime.create({ agent: "main" });
    expect(await runtime.cleanup(new Date(Date.now() + 1000))).toHaveLength(601);
  });
});

describe("an agent of one's own", () => {
  test("is replaced without cutting its turn", async () => {
    const swapped = latch();
    const { session, runtime } = await startSession(
      scenario((t) => swapped.opened.then(() => t.say("old"))),
    );
    await session.prompt("a");
    await session.seen("turn_started");
    runtime.setAgent(
      "main",
      scenario((t) => t.say("new")),
    );
    swapped.open();
    await session.run("b");
    expect(await session.texts()).toEqual(["old", "new"]);
  });

  test("cannot emit after its turn, except as late output", async () => {
    let kept!: Turn;
    const { session } = await startSession({ run: async (turn) => void (kept = turn) });
    await session.run("go");

    await expect(kept.emit({ type: "text_delta", text: "no" })).rejects.toThrow(
      "The turn has ended",
    );
    await kept.emitLate({ type: "text_delta", text: "late" });
    await kept.emitLate({ type: "sample_completed" });
    await kept.flush();
    expect(await session.texts()).toEqual(["late"]);
  });

  test("can withdraw an ask and go on", async () => {
    const withdrawal = new AbortController();
    const agent: Agent = {
      async run(turn) {
        await turn
          .ask({ kind: "free_text", prompt: "?" }, { signal: withdrawal.signal })
          .catch(() => {});
        await turn.emit({ type: "text_delta", text: "went on" });
      },
    };
    const { session } = await startSession(agent);
    await session.prompt("go");
    await session.seen("ask_raised");
    withdrawal.abort();
    await session.idle();
    expect((await session.types()).slice(-5)).toEqual([
      "ask_raised",
      "ask_withdrawn",
      "text_delta",
      "text_part",
      "turn_completed",
    ]);
  });

  test.each([
    [{ type: "turn_completed" }, "cannot emit"],
    [{ type: "text_delta", text: 1 }, "must be a string"],
    [{ type: "tool_progress", callId: "x", message: "" }, "was not requested"],
    [{ type: "tool_call_requested", callId: "x", name: "n", args: 1n }, "BigInt"],
  ])("bad output %# fails its turn, and keeps what came before", async (output, cause) => {
    const { session, logger } = await startSession({
      async run(turn) {
        await turn.emit({ type: "text_delta", text: "kept" });
        await turn.emit(output as never);
      },
    });
    await session.run("go");
    expect(await session.texts()).toEqual(["kept"]);
    expect(await session.endings()).toMatchObject([{ type: "turn_failed" }]);
    expect(logger.error.mock.calls[0][1].message).toContain(cause);
  });
});
