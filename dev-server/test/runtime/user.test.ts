import { randomUUID } from "node:crypto";
import { scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { latch, startSession } from "./harness.js";

test("a child works for the user who asked, and so do the turns that it wakes", async () => {
  const { open, opened } = latch();
  const child = scenario(async (t) => {
    await opened;
    await t.say([`child for ${t.user}`]);
    await t.send(t.session.parentId!, "news");
  });
  const { runtime, session } = await startSession(
    scenario((t) => (t.text === "go" ? t.spawn("child", "look") : t.say([`hi ${t.user}`])), {
      subagents: { child },
      onChild: (t, { kind }) => t.say([`${kind} for ${t.user}`]),
    }),
  );
  const prompt = (text: string, submittedBy: string) =>
    runtime.prompt(session.writer, { commandId: randomUUID(), text, submittedBy });

  await prompt("go", "ada");
  await prompt("hello", "ben");
  await session.seen("turn_completed", 2);
  open();
  await session.seen("turn_completed", 4);

  expect(await session.texts()).toEqual(["hi ben", "message for ada", "turn_ended for ada"]);
  expect(await session.texts((await session.headers())[1]!.id)).toEqual(["child for ada"]);
});

test("whoever approves does not become the user, also when the turn goes on from the journal", async () => {
  const { runtime, session } = await startSession(
    scenario(
      async (t) => {
        await t.tool({ name: "refund", approval: true });
        await t.say([`for ${t.user}`]);
      },
      { durable: true },
    ),
  );
  await runtime.prompt(session.writer, { commandId: randomUUID(), text: "go", submittedBy: "ada" });
  await expect.poll(async () => (await session.headers())[0]!.turn?.durable?.state).toBe("waiting");
  await runtime.answer(session.writer, {
    commandId: randomUUID(),
    sessionId: session.id,
    askId: (await session.headers())[0]!.pendingAsks[0]!.askId,
    response: { kind: "approval", allow: true },
    submittedBy: "manager",
  });
  await session.idle();
  expect(await session.texts()).toEqual(["for ada"]);
});

test("the application says whom its post or task is for, and a post that names nobody has no user", async () => {
  const greet = scenario((t) => t.say([`${t.user} ${JSON.stringify(t.context)}`]));
  const { runtime, session } = await startSession({ ...greet, subagents: { greet } });
  await runtime.post(session.id, { text: "a", submittedBy: "ada", context: { order: 17 } });
  await runtime.post(session.id, { text: "b" });
  await session.idle();
  expect(await session.texts()).toEqual(['ada {"order":17}', "undefined {}"]);

  const task = await runtime.startTask(session.id, {
    agent: "greet",
    input: "c",
    submittedBy: "ben",
  });
  await session.idle();
  expect(await session.texts(task)).toEqual(["ben {}"]);
});
