import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { MemoryStore, room, scenario } from "tantra-acp/server";
import { SqliteStore } from "tantra-acp/server/node";
import { describe, expect, test } from "vitest";
import { closing, tempDirectory } from "../journal/fixtures.js";
import { latch, startSession, startWorker } from "./harness.js";

const steerable = (script, options = {}) => scenario(script, { steerable: true, ...options });

async function start(agent) {
  const worker = await startSession(agent);
  const { runtime, session } = worker;
  const steer = (text, more = {}) =>
    runtime.prompt(session.writer, { commandId: randomUUID(), text, steer: true, ...more });
  return { ...worker, steer };
}

/** The prompts and replies in order. A prompt that joined a turn has a plus. */
async function storyOf(session) {
  return (await session.events()).flatMap((event) => {
    if (event.type === "turn_started") return `> ${event.input.text}`;
    if (event.type === "input_taken") return `+ ${event.input.text}`;
    return event.type === "text_part" ? event.text : [];
  });
}

/** Its first turn waits for `held`, and then takes all that steers it. */
function listener(held) {
  return steerable(async (t) => {
    await t.say("Working.");
    await held.opened;
    for (let steer; (steer = await t.takeSteer());) await t.say(`Heard ${steer.text}`);
  });
}

test("steering prompts are taken in order, between messages, and others keep their place", async () => {
  const held = latch();
  const { session, steer, runtime } = await start(listener(held));
  const commandId = randomUUID();
  await session.prompt("go");
  await session.seen("text_delta");
  await session.prompt("later");
  await session.prompt("two", commandId);
  await steer("one");
  await runtime.steer(session.writer, { commandId });
  held.open();
  await session.idle();
  expect((await storyOf(session)).join("|")).toBe(
    "> go|Working.|+ one|Heard one|+ two|Heard two|> later|Working.",
  );
});

test("one that is not taken starts the next turn, ahead of the queue", async () => {
  const held = latch();
  const { session, steer } = await start(steerable(() => held.opened));
  await session.prompt("go");
  await session.seen("turn_started");
  await session.prompt("later");
  await steer("now");
  held.open();
  await session.idle();
  expect(await storyOf(session)).toEqual(["> go", "> now", "> later"]);
});

test.each([
  ["another user's prompt", "hurry", { submittedBy: "bob" }],
  ["a slash command", "/compact", {}],
])("%s joins no turn, and runs next", async (_name, text, more) => {
  const held = latch();
  const { session, steer } = await start(listener(held));
  await session.prompt("go");
  await session.seen("text_delta");
  await steer(text, more);
  held.open();
  await session.idle();
  expect(await storyOf(session)).toEqual(["> go", "Working.", `> ${text}`, "Working."]);
});

test("a commit whose reply is lost gives the prompt once", async () => {
  const [held, heard] = [latch(), []];
  const { session, steer, line } = await start({
    steerable: true,
    async run(turn) {
      await held.opened;
      line.repliesToLose = 3;
      heard.push(await turn.takeSteer(), await turn.takeSteer());
    },
  });
  await session.prompt("go");
  await session.seen("turn_started");
  await steer("one");
  held.open();
  await session.idle();
  expect(heard).toMatchObject([{ text: "one" }, undefined]);
});

describe("asks", () => {
  const refunds = (ran, options = {}, before = async () => {}) =>
    scenario(async (t) => {
      if (t.text !== "go") return;
      await before();
      for (const name of ["first", "second"])
        await t.tool({ name, approval: true, run: () => ran.push(name) });
    }, options);

  test.each([false, true])("end, the waiting one and the next (durable: %s)", async (durable) => {
    const ran = [];
    const { session, steer } = await start(refunds(ran, { steerable: true, durable }));
    await session.prompt("go");
    await session.seen("ask_raised");
    await steer("never mind");
    await session.idle();
    const no = { response: { allow: false, steered: true } };
    expect(await session.all("ask_answered")).toMatchObject([no, no]);
    expect([ran, await storyOf(session)]).toEqual([[], ["> go", "> never mind"]]);
  });

  test("wait again if the agent only goes on asking", async () => {
    const { session, steer } = await start(
      steerable(async (t) => {
        while (!(await t.approve("Sure?")));
      }),
    );
    await session.prompt("go");
    await session.seen("ask_raised");
    await steer("no");
    await session.seen("ask_raised", 102);
    expect((await session.headers())[0].pendingAsks).toHaveLength(1);
  });

  test("stay for an agent that cannot be steered", async () => {
    const { session, steer, runtime } = await start(refunds([]));
    await session.prompt("go");
    await session.seen("ask_raised");
    await steer("never mind");
    expect(await runtime.asks()).toHaveLength(1);
    expect(await session.types()).not.toContain("input_steered");
  });

  test("that are raised while the others are judged end too", async () => {
    const held = latch();
    const { session, steer } = await start(
      steerable(async (t) => {
        if (t.text === "go")
          await Promise.all([t.approve("One?"), held.opened.then(() => t.approve("Two?"))]);
      }),
    );
    await session.prompt("go");
    await session.seen("ask_raised");
    await steer("no", {
      mayAnswer: () => (held.open(), session.seen("ask_raised", 2).then(() => true)),
    });
    await session.idle();
    expect(await session.all("ask_answered")).toHaveLength(2);
  });

  test("that come after the prompt was heard survive a repeat of it", async () => {
    const { session, steer, runtime } = await start(
      steerable(async (t) => t.approve((await t.waitForSteer()).text)),
    );
    const commandId = randomUUID();
    await session.prompt("go");
    await steer("only 20", { commandId });
    await session.seen("ask_raised");
    expect(await steer("only 20", { commandId })).toMatchObject({ duplicate: true });
    await runtime.steer(session.writer, { commandId });
    expect(await runtime.asks()).toMatchObject([{ request: { title: "only 20" } }]);
  });

  test("end, and a tool that runs beside them does not", async () => {
    const held = latch();
    const { session, steer } = await start(
      steerable(async (t) => {
        await Promise.all([t.tool({ name: "build", run: () => held.opened }), t.approve("Ship?")]);
        await t.takeSteer();
      }),
    );
    await session.prompt("go");
    await session.seen("ask_raised");
    await steer("no");
    held.open();
    await session.idle();
    expect(await session.all("tool_call_completed")).toMatchObject([{ outcome: "succeeded" }]);
  });
});

test.each([
  ["memory", () => new MemoryStore()],
  ["SQLite", async () => closing(await SqliteStore.open(join(tempDirectory(), "sessions.db")))],
])(
  "a durable scenario waits in no worker, and each look finds the same after a crash (%s)",
  async (_name, newStore) => {
    const agent = steerable(
      async (t) => {
        await t.say(`Found ${(await t.takeSteer())?.text}. `);
        await t.say(`Then ${(await t.waitForSteer()).text}. `);
        await t.say(`And ${(await t.waitForSteer()).text}.`);
      },
      { durable: true },
    );
    let worker = await startWorker(agent, { store: await newStore() });
    let session = await worker.open();
    await session.prompt("go");
    for (const text of ["one", "two"]) {
      await expect
        .poll(async () => (await session.headers())[0].turn?.durable.state)
        .toBe("waiting");
      await worker.kill();
      worker = await startWorker(agent, { store: worker.store });
      session = await worker.open(session.id);
      await worker.runtime.prompt(session.writer, { commandId: randomUUID(), text, steer: true });
      await session.seen("input_taken");
    }
    await session.idle();
    expect((await storyOf(session)).join("|")).toBe(
      "> go|Found undefined. |+ one|Then one. |+ two|And two.",
    );
  },
);

test("a scenario that looks without saying that it is steerable is told so", async () => {
  const { session } = await start(scenario((t) => t.waitForSteer()));
  await session.run("go");
  expect(await session.endings()).toMatchObject([{ error: expect.stringContaining("steerable") }]);
});

test("a Stop hits a steered turn by its last prompt, and spares one that was steered since", async () => {
  const { session, steer, runtime } = await start(
    steerable(async (t) => (await t.waitForSteer(), t.waitForSteer())),
  );
  const [first, second] = [randomUUID(), randomUUID()];
  const stop = (prompts) =>
    runtime.cancel(session.writer, {
      commandId: randomUUID(),
      scope: { seq: 0, prompts, children: [], related: true },
    });
  await session.prompt("go", first);
  await steer("on", { commandId: second });
  await session.seen("input_taken");
  await stop([first]);
  expect((await session.headers())[0].turn.cancelled).toBe(false);
  await stop([second]);
  await session.idle();
  expect(await session.endings()).toMatchObject([{ type: "turn_cancelled" }]);
});

describe("in a room", () => {
  test("the member that is speaking takes it", async () => {
    const member = (name) =>
      steerable(async (t) => t.say(`${name} heard ${(await t.waitForSteer()).text}`));
    const { session, steer } = await start(
      room({ members: { ann: member("Ann"), bob: member("Bob") } }),
    );
    await session.prompt("@bob go");
    await steer("faster");
    await session.idle();
    expect(await storyOf(session)).toEqual(["> @bob go", "+ faster", "Bob heard faster"]);
  });

  test("a member that cannot be steered may still ask", async () => {
    const held = latch();
    const bob = scenario(async (t) => (await held.opened, t.approve("Go on?")));
    const { session, steer, runtime } = await start(
      room({ members: { ann: steerable(() => {}), bob } }),
    );
    await session.prompt("@bob go");
    await steer("faster");
    held.open();
    await expect.poll(() => runtime.asks()).toHaveLength(1);
  });
});
