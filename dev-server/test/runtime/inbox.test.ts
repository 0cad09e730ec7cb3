import { randomUUID } from "node:crypto";
import {
  CommandConflictError,
  QueueFullError,
  MemoryStore,
  Runtime,
  RuntimeClosedError,
  scenario,
  WriterRequiredError,
} from "tantra-acp/server";
import { describe, expect, test } from "vitest";
import { forever, latch, startSession, startWorker } from "./harness.js";

const echo = scenario((t) => t.say(`${t.turn}:${t.text}`));

describe("the inbox", () => {
  test("runs prompts in order, one at a time", async () => {
    const first = latch();
    const { session } = await startSession(
      scenario(async (t) => {
        if (t.turn === 1) await first.opened;
        await t.say(t.text);
      }),
    );
    for (const text of ["a", "b", "c"]) await session.prompt(text);
    await session.seen("turn_started");
    expect((await session.headers())[0]!.inbox).toHaveLength(2);

    first.open();
    await session.idle();
    expect(await session.texts()).toEqual(["a", "b", "c"]);
  });

  test("a prompt is in the store before it is acknowledged", async () => {
    const { session } = await startSession(echo);
    await session.prompt("hello");
    expect(await session.all("input_queued")).toMatchObject([{ input: { text: "hello" } }]);
  });

  test("a withdrawn prompt never runs, not even when it is retried", async () => {
    const first = latch();
    const { session, runtime } = await startSession(
      scenario((t) => first.opened.then(() => t.say(t.text))),
    );
    const [running, waiting] = [randomUUID(), randomUUID()];
    await session.prompt("a", running);
    await session.prompt("b", waiting);
    await session.seen("turn_started");

    expect(await runtime.withdraw(session.writer, running)).toBe(false);
    expect(await runtime.withdraw(session.writer, waiting)).toBe(true);
    await session.prompt("b", waiting);
    first.open();
    await session.idle();
    expect(await session.texts()).toEqual(["a"]);
  });

  test.each([
    ["1,000 inputs", 1000, "x"],
    ["16 Mi characters", 16, "x".repeat(1024 * 1024)],
  ])("holds %s, and a refused prompt keeps its command id", async (_limit, count, text) => {
    const { session } = await startSession(
      scenario((t) => (t.turn === 1 ? forever : t.say(t.text))),
    );
    await session.prompt("running");
    await session.seen("turn_started");
    for (let index = 0; index < count; index++) await session.prompt(text);

    const commandId = randomUUID();
    await expect(session.prompt("over", commandId)).rejects.toThrow(QueueFullError);
    await session.cancel();
    await session.prompt("over", commandId);
    await session.idle();
    expect(await session.texts()).toEqual(["over"]);
  });
});

describe("command ids", () => {
  test("a retry runs nothing, also after a restart", async () => {
    const { session, store, kill } = await startSession(echo);
    const commandId = randomUUID();
    await Promise.all([session.prompt("hi", commandId), session.prompt("hi", commandId)]);
    await session.idle();
    await kill();

    const again = await (await startWorker(echo, { store })).open(session.id);
    await again.prompt("hi", commandId);
    await again.run("next");
    expect(await again.texts()).toEqual(["1:hi", "2:next"]);
  });

  test("other text, another sender or another kind of command conflicts", async () => {
    const { session, runtime } = await startSession(echo);
    const commandId = randomUUID();
    await session.prompt("hi", commandId);

    await expect(session.prompt("ho", commandId)).rejects.toThrow(CommandConflictError);
    await expect(
      runtime.prompt(session.writer, { commandId, text: "hi", submittedBy: "x" }),
    ).rejects.toThrow(CommandConflictError);
    await expect(session.cancel(commandId)).rejects.toThrow(CommandConflictError);
  });

  test("only the writer can retry", async () => {
    const { session, open } = await startSession(echo);
    const commandId = randomUUID();
    await session.prompt("hi", commandId);
    await open(session.id);
    await expect(session.prompt("hi", commandId)).rejects.toThrow(WriterRequiredError);
  });
});

describe("cancel", () => {
  const stuck = scenario(async (t) => {
    await t.say(t.text);
    if (t.text === "stuck") await forever;
  });

  test("ends a turn that ignores its signal, and drops the queue", async () => {
    const { session } = await startSession(stuck);
    await session.prompt("stuck");
    await session.prompt("queued");
    await session.seen("text_delta");
    await session.cancel();
    await session.idle();

    expect(await session.endings()).toMatchObject([{ type: "turn_cancelled" }]);
    expect(await session.texts()).toEqual(["stuck"]);
  });

  test("a repeated one hits only its first targets", async () => {
    const { session } = await startSession(stuck);
    const commandId = randomUUID();
    await session.cancel(commandId);
    await session.prompt("stuck");
    await session.seen("text_delta");
    await session.cancel(commandId);
    expect((await session.headers())[0]!.turn).toMatchObject({ cancelled: false });
  });

  test("reaches an agent that streams without ever waiting", async () => {
    const { session } = await startSession({
      async run(turn) {
        for (;;) await turn.emit({ type: "text_delta", text: "x" });
      },
    });
    await session.prompt("go");
    await expect.poll(async () => (await session.headers())[0]!.lastSeq).toBeGreaterThan(600);
    await session.cancel();
    await session.idle();
    expect(await session.texts()).toEqual(["x".repeat((await session.all("text_delta")).length)]);
  });

  test("an agent with a grace period keeps its last words", async () => {
    const { session } = await startSession({
      cancelGraceMs: 60_000,
      async run(turn) {
        await turn.emit({ type: "text_delta", text: "before " });
        await new Promise((resolve) => turn.signal.addEventListener("abort", resolve));
        await turn.emit({ type: "text_delta", text: "after" });
      },
    });
    await session.prompt("go");
    await session.seen("text_delta");
    await session.cancel();
    await session.idle();
    expect(await session.texts()).toEqual(["before after"]);
    expect(await session.endings()).toMatchObject([{ type: "turn_cancelled" }]);
  });

  test("an approval that comes after it does not run the tool", async () => {
    const { session, runtime } = await startSession(
      scenario((t) => t.tool({ name: "ship", approval: true })),
    );
    await session.prompt("go");
    await session.seen("ask_raised");
    const [{ askId }] = (await session.all("ask_raised")) as [{ askId: string }];
    const response = { kind: "approval", allow: true } as const;
    const [, answered] = await Promise.all([
      session.cancel(),
      runtime.answer(session.writer, {
        commandId: randomUUID(),
        sessionId: session.id,
        askId,
        response,
      }),
    ]);
    await session.idle();

    expect(answered).toBe(false);
    expect(await session.all("tool_call_completed")).toMatchObject([{ outcome: "not_run" }]);
    expect(await session.endings()).toMatchObject([
      { type: "turn_cancelled", withdrawnAsks: [askId] },
    ]);
  });
});

test("a Runtime that is not running says so", async () => {
  const runtime = new Runtime({ store: new MemoryStore(), agents: { main: echo } });
  await expect(runtime.create({ agent: "main" })).rejects.toThrow(RuntimeClosedError);
  await runtime.start();
  await expect(runtime.create({ agent: "other" })).rejects.toThrow(
    'no agent named "other". Its agents are ["main"]',
  );
  await runtime.close();
  await expect(runtime.create({ agent: "main" })).rejects.toThrow(RuntimeClosedError);
});

test("a Runtime is refused without a store, and told which there are", () => {
  expect(() => new Runtime({ agents: { main: echo } })).toThrow(/needs a store.*SqliteStore/);
});
