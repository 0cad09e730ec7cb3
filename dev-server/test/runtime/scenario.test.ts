import { applyPatch } from "diff";
import { demo, scenario } from "tantra-acp/server";
import { describe, expect, test } from "vitest";
import { latch, startSession } from "./harness.js";

async function play(...args: Parameters<typeof scenario>) {
  const started = await startSession(scenario(...args));
  await started.session.run("go");
  return { ...started.session, logger: started.logger };
}

describe("text", () => {
  test("a string streams by words and an array by chunks, into one message", async () => {
    const session = await play(async (t) => {
      await t.say(" two  words\n");
      await t.say(["as one"], { pace: 1 });
    });
    expect((await session.all("text_delta")).map(({ text }) => text)).toEqual([
      " ",
      "two  ",
      "words\n",
      "as one",
    ]);
    expect(await session.texts()).toEqual([" two  words\nas one"]);
  });

  test("a thought shares its sample with the text after it, and never with the text before", async () => {
    const session = await play(async (t) => {
      await t.think("a");
      await t.say("b");
      await t.think("c");
      await t.endMessage();
      await t.say("d");
    });
    const samples = (await session.events()).flatMap((event) =>
      event.type.endsWith("_part") && "sampleId" in event ? event.sampleId : [],
    );
    expect(samples.map((id) => samples.indexOf(id))).toEqual([0, 0, 2, 3]);
  });

  test("a forgotten await loses nothing, and a dropped ask harms nothing", async () => {
    const session = await play((t) => {
      void t.say("one two ", { pace: 1 });
      void t.say("three");
      void t.ask("Never answered");
    });
    expect(await session.texts()).toEqual(["one two three"]);
    expect(await session.endings()).toMatchObject([{ type: "turn_completed" }]);
  });
});

describe("tools", () => {
  test("approvals come one by one, then the allowed calls run together", async () => {
    const [first, second] = [latch(), latch()];
    const { session } = await startSession(
      scenario(async (t) => {
        const results = await t.tools([
          {
            name: "a",
            input: { to: "prod", n: [1, 2] },
            approval: true,
            run: () => (first.open(), second.opened.then(() => "A")),
          },
          { name: "b", approval: { title: "Sure?", body: "Really" } },
          { name: "c", run: () => (second.open(), first.opened.then(() => "C")) },
          { name: "d", error: "broke" },
        ]);
        await t.say([JSON.stringify(results)]);
      }),
    );
    await session.prompt("go");
    await session.answer({ kind: "approval", allow: true });
    await session.seen("ask_raised", 2);
    expect(await session.all("tool_call_started")).toEqual([]);
    await session.answer({ kind: "approval", allow: false });
    await session.idle();

    expect(await session.all("ask_raised")).toMatchObject([
      { request: { title: "Run a?", body: '{"to": "prod", "n": [1, 2]}' } },
      { request: { title: "Sure?", body: "Really" } },
    ]);
    expect(JSON.parse((await session.texts())[0] as string)).toEqual([
      { allowed: true, outcome: "succeeded", result: "A" },
      { allowed: false, outcome: "denied", error: "denied by user" },
      { allowed: true, outcome: "succeeded", result: "C" },
      { allowed: true, outcome: "failed", error: "broke" },
    ]);
  });

  test("a script that takes a failed call for one that ran is stopped before it says so", async () => {
    const { session } = await startSession(
      scenario(async (t) => {
        const { allowed } = await t.tool({ name: "pay", error: "No funds" });
        await t.say(allowed ? "Paid." : "Skipped.");
      }),
    );
    await session.run("go");
    expect(await session.texts()).toEqual([]);
    expect(await session.endings()).toMatchObject([
      { error: expect.stringContaining('as if pay had succeeded, but its outcome is "failed"') },
    ]);
  });

  test.each([{ sum: "50" }, {}, null])(
    "an edit to %j, which is of another type, does not run",
    async (input) => {
      const ran: unknown[] = [];
      const run = (call) => ran.push(call.input);
      const { session } = await startSession(
        scenario((t) =>
          t.tool({ name: "refund", input: { sum: 5 }, approval: { editable: true }, run }),
        ),
      );
      await session.prompt("go");
      await session.answer({ kind: "approval", allow: true, input });
      await session.idle();
      expect(ran).toEqual([]);
      expect(await session.all("tool_call_completed")).toMatchObject([
        { outcome: "failed", result: expect.stringContaining("must be of type") },
      ]);
    },
  );

  test("a script that looks at a failed call's error, or at nothing, goes on", async () => {
    const { session } = await startSession(
      scenario(async (t) => {
        await t.tool({ name: "ping", error: "Down" });
        const { allowed, error } = await t.tool({ name: "pay", error: "No funds" });
        await t.say(allowed ? (error ?? "Paid.") : "Skipped.");
      }),
    );
    await session.run("go");
    expect(await session.texts()).toEqual(["No funds"]);
  });

  test("a running call can report, revise itself and ask", async () => {
    const { session } = await startSession(
      scenario(async (t) => {
        await t.tool({
          name: "survey",
          progress: ["first"],
          async run(call) {
            await call.progress("second");
            await call.revise({ title: "Asking" });
            return call.ask("Name?");
          },
        });
      }),
    );
    await session.prompt("go");
    await session.answer({ kind: "free_text", text: "Ada" });
    await session.idle();
    expect((await session.events()).slice(4, -1)).toMatchObject([
      { type: "tool_call_started" },
      { message: "first" },
      { message: "second" },
      { title: "Asking" },
      { type: "ask_raised", call: { callId: "call_1" } },
      { type: "ask_answered" },
      { outcome: "succeeded", result: "Ada" },
    ]);
  });

  const lines = (mark: string) =>
    Array.from({ length: 3000 }, (_, index) => mark + index).join("\n");

  test.each([
    ["modify", "a\nb\n", "a\nc\n"],
    ["add", null, "new\n"],
    ["delete", "old\n", null],
    ["modify", lines("a"), `${lines("b")}\n`],
  ])("diff %# is a patch that applies", async (operation, oldText, newText) => {
    const session = await play((t) =>
      t.tool({ name: "edit", diff: { path: "/p/a b.ts", oldText, newText } }),
    );
    const [{ content }] = (await session.all("tool_call_requested")) as [
      { content: [{ changes: unknown; patch: { text: string } }] },
    ];
    expect(content[0].changes).toEqual([{ operation, path: "/p/a b.ts" }]);
    expect(content[0].patch.text).toMatch(/^diff --git \/p\/a b\.ts \/p\/a b\.ts\n/);
    expect(applyPatch(oldText ?? "", content[0].patch.text)).toBe(newText ?? "");
  });

  test.each([
    [undefined, 40],
    [2, 2],
  ])("with maxSteps %s, the calls of step %i are not run", async (maxSteps, steps) => {
    const session = await play(
      async (t) => {
        for (;;) await t.tool({ name: "again" });
      },
      { maxSteps },
    );
    const calls = await session.all("tool_call_completed");
    expect(calls.filter(({ outcome }) => outcome === "succeeded")).toHaveLength(steps - 1);
    expect(calls.at(-1)).toMatchObject({ result: "not executed: max steps reached" });
    expect(await session.endings()).toMatchObject([{ stopReason: "max_steps" }]);
  });
});

test("a script reports plans, usage, compactions, notices and titles, and picks its stop reason", async () => {
  const session = await play(async (t) => {
    await t.plan([{ content: "Read" }]);
    await t.usage({ used: 1, size: 2 });
    await t.compact("In short");
    await t.notice("Careful", "warning");
    await t.title("Named");
    return "refusal";
  });
  expect((await session.events()).slice(3)).toMatchObject([
    { entries: [{ content: "Read", priority: "medium", status: "pending" }] },
    { used: 1, size: 2 },
    { summary: "In short" },
    { title: "Careful", severity: "warning" },
    { stopReason: "refusal" },
  ]);
  expect((await session.headers())[0]).toMatchObject({
    title: "Named",
    usage: { used: 1, size: 2 },
  });
});

test("a script that throws fails its turn, with the stack in the log", async () => {
  const session = await play(() => {
    throw new Error("oops");
  });
  expect(await session.endings()).toMatchObject([{ type: "turn_failed", error: "oops" }]);
  expect(session.logger.error.mock.calls[0]![1].stack).toContain("scenario.test.ts");
});

test("outside a test, a gate passes through", async () => {
  const session = await play((t) => t.gate("built").then(() => t.say("through")));
  expect(await session.texts()).toEqual(["through"]);
});

describe("the demo", () => {
  test.each([
    ["Hello!", "reasoning_part"],
    ["edit", "tool_call_completed"],
    ["team", "child_created"],
    ["plan", "plan_updated"],
    ["compact", "compaction_applied"],
    ["fail", "turn_failed"],
    ["stream many", "turn_failed"],
    ["/task @coder write", "child_created"],
  ])("%s leads to %s", async (prompt, type) => {
    const { session } = await startSession(demo);
    await session.run(prompt);
    expect(await session.types()).toContain(type);
  });

  test("stream sends as many chunks as asked", async () => {
    const { session } = await startSession(demo);
    await session.run("stream 1500");
    expect(await session.all("text_delta")).toHaveLength(1500);
  });

  test.each(["constructor", "@nobody hi"])("%s is echoed, with the list", async (prompt) => {
    const { session } = await startSession(demo);
    await session.run(prompt);
    expect((await session.texts())[0]).toMatch(new RegExp(`^You said: ${prompt}[^]*\`deploy\``));
  });
});
