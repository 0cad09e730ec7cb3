import { MemoryStore, room } from "tantra-acp/server";
import { describe, expect, test } from "vitest";
import { startSession, startWorker } from "../runtime/harness.js";
import { openChat, silent, startServer } from "../testing/support.js";
import { chatWith } from "./chat.js";
import {
  call,
  can,
  permit,
  puppet,
  say,
  script,
  select,
  selected,
  stage,
  startPuppet,
  stop,
  update,
} from "./support.js";

const noticesOf = async ({ session }) =>
  (await session.all("notice_raised")).map(({ title }) => title);

test("history that an agent replays on a resume is dropped", async () => {
  const fake = await startPuppet({ hello: can("resume"), replay: "resume" });
  await fake.play(say("first"), { exit: 1 });
  await fake.play(say("second"));
  expect(fake.heard("session/resume")).toHaveLength(1);
  expect(await fake.session.texts()).toEqual(["first", "second"]);
});

test("a command goes alone, and what it held back goes with the next prompt", async () => {
  const { session, prompts } = await startPuppet(
    {},
    { instructions: "Be brief.", contextContributor: () => ["Notes"] },
  );
  for (const text of ["/status", "/etc/hosts is wrong", "/model large", "thanks"])
    await session.run(text);
  const [status, path, model, thanks] = prompts();
  expect([status, model, thanks]).toEqual(["/status", "/model large", "Notes\n\nthanks"]);
  expect(path).toMatch(/Be brief\.\n\nNotes\n\n\/etc\/hosts is wrong$/);
});

test("instructions go as a system prompt where the agent takes one", async () => {
  const { session, prompts, heard } = await startPuppet(
    { hello: can("systemPrompt") },
    { instructions: "Be brief." },
  );
  await session.run("hello");
  expect(heard("session/new")[0].systemPrompt).toEqual({
    mode: "append",
    content: [{ type: "text", text: "Be brief." }],
  });
  expect(prompts()).toEqual(["hello"]);
});

test("a prompt that failed inside the agent is not sent again", async () => {
  const { play, session, prompts } = await startPuppet();
  await play({ respond: { error: { code: -32603, message: "overloaded" } } });
  await session.run("again");
  expect(prompts()[1]).toBe("again");
});

test("a session is named after its first prompt, until the agent names it", async () => {
  const { session, play, header } = await startPuppet();
  await session.run("Fix the build");
  expect((await header()).title).toBe("Fix the build");
  await play({ sessionUpdate: "session_info_update", title: "Build fix" });
  await expect.poll(async () => (await header()).title).toBe("Build fix");
});

test("a stop reason that ACP does not have is no success", async () => {
  const { play, failure } = await startPuppet();
  await play(stop("gave_up"));
  expect(await failure()).toContain('"gave_up"');
});

describe("a permission request under another id", () => {
  const rawInput = { path: "a.txt" };
  const asks = permit({ toolCallId: "other", rawInput });

  test("joins the one call that it can mean", async () => {
    const { play, ofKind } = await chatWith({ permissions: "allow" });
    await play(
      call({ rawInput }),
      call({ toolCallId: "c2", rawInput: { path: "b.txt" }, status: "completed" }),
      asks,
      update({ status: "completed" }),
    );
    expect(ofKind("tool").map(({ status }) => status)).toEqual(["completed", "completed"]);
  });

  test.each([
    [
      "two calls have its input",
      [call({ rawInput }), call({ toolCallId: "c2", rawInput }), asks],
      3,
    ],
    [
      "its kind differs",
      [call({ rawInput, kind: "read" }), permit({ toolCallId: "other", rawInput, kind: "delete" })],
      2,
    ],
  ])("gets a card of its own if %s", async (_name, steps, cards) => {
    const { play, ofKind } = await chatWith({ permissions: "allow" });
    await play(...steps);
    expect(ofKind("tool")).toHaveLength(cards);
  });
});

describe("capabilities", () => {
  const web = { type: "http", name: "web", url: "https://mcp.example", headers: [] };

  test("ours name what the page can show", async () => {
    const { play, heard } = await startPuppet();
    await play();
    expect(heard("initialize")[0].clientCapabilities).toMatchObject({
      session: { notices: {}, compaction: {} },
      plan: {},
      subagents: {},
    });
  });

  test("what the agent does not advertise is left out, with a warning", async () => {
    const fake = await startPuppet({}, { additionalDirectories: ["/lib"], mcpServers: [web] });
    await fake.play();
    expect(fake.heard("session/new")).toEqual([
      { cwd: fake.cwd, mcpServers: [], _meta: expect.anything() },
    ]);
    expect(await noticesOf(fake)).toEqual([
      expect.stringContaining("the MCP server web, additional directories"),
    ]);
  });

  test("an HTTP server goes to an agent that takes those", async () => {
    const { play, heard } = await startPuppet(
      { hello: { agentCapabilities: { mcpCapabilities: { http: true } } } },
      { mcpServers: [web] },
    );
    await play();
    expect(heard("session/new")[0].mcpServers).toEqual([web]);
  });

  test.each([false, true])(
    "a deleted session is deleted in the agent (after a restart: %s)",
    async (restarts) => {
      const [place, store] = [stage(), new MemoryStore()];
      const start = () =>
        startWorker(puppet({ hello: can("delete"), sessionId: "theirs" }, {}, place).agent, {
          store,
        });
      let { runtime, open } = await start();
      const session = await open();
      await session.run("hello");
      if (restarts) {
        await runtime.close();
        ({ runtime, open } = await start());
      }
      await runtime.delete(session.id);
      await place.untilHeard("session/delete");
      expect(place.heard("session/delete")).toEqual([{ sessionId: "theirs" }]);
    },
  );

  test("an only mode brings no advice to pick another", async () => {
    const fake = await startPuppet({ options: [select("mode", "agent")] });
    await fake.play();
    expect(await noticesOf(fake)).toEqual([]);
  });

  test("a sign-in says what to run, and a terminal's method is never sent to the agent", async () => {
    const hello = {
      authMethods: [
        { type: "terminal", id: "login", name: "Subscription", args: ["--cli", "login"] },
      ],
    };
    const errors = { "session/new": { code: -32000, message: "Authentication required" } };
    for (const options of [{}, { authMethod: "login" }]) {
      const { play, failure, methods } = await startPuppet({ hello, errors }, options);
      await play();
      expect(await failure()).toContain("run `<the agent's command> --cli login` in a terminal");
      expect(methods()).not.toContain("authenticate");
    }
  });
});

describe("an agent's own subagent", () => {
  const scout = (state, stopReason?) => ({
    sessionUpdate: "subagent_update",
    sessionId: "s1",
    title: "Scout",
    state: { state, stopReason },
  });
  const inChild = (one) => ({ child: "s1", update: one });

  test("is in the roster with its transcript, and its approval reaches the root", async () => {
    const { acp, chat, begin, answers, prompts } = await chatWith({ permissions: "ask" });
    const asks = permit({ title: "rm" });
    begin(
      scout("running"),
      inChild(say("Looking.")),
      { ...asks, params: { ...asks.params, sessionId: "s1" } },
      inChild(say("Found it.")),
      scout("idle", "end_turn"),
      say("Done."),
    );
    await chat.answer("rm", "once");
    await chat.until({
      running: false,
      roster: [{ title: "Scout", state: { stopReason: "_tantra_finished" } }],
    });
    expect(answers()).toEqual([selected("once")]);
    expect(chat.said()).toEqual(["Done."]);

    const [{ sessionId }] = chat.now().roster;
    chat.store.retain(sessionId);
    const texts = () =>
      chat.store
        .getState()
        .sessions.get(sessionId)
        ?.entries.flatMap((entry) => (entry.kind === "agent" ? entry.text : []));
    await expect.poll(texts).toEqual(["Looking.", "Found it."]);
    chat.send("thanks");
    await chat.untilSaid("ok");
    expect(prompts().slice(1)).toEqual(["thanks"]);
    expect(await acp.prompts()).toHaveLength(2);
  });

  test("does not look finished when the agent dies", async () => {
    const { chat, begin } = await chatWith();
    begin(scout("running"), inChild(say("Looking.")), { exit: 1 });
    await chat.until({ running: false, roster: [{ state: { stopReason: "error" } }] });
    expect(chat.now().entries).toContainEqual(expect.objectContaining({ stopReason: "error" }));
  });
});

describe("a task", () => {
  async function taskThat(...steps) {
    const { agent } = puppet({}, { name: "Coder" });
    const acp = await startServer({
      scenario: room({ members: { coder: agent } }),
      logger: silent,
    });
    const chat = await openChat(acp);
    chat.send(`/task @coder ${script(...steps)}`);
    return { acp, chat };
  }
  const says = (chat, rawOutput) =>
    expect
      .poll(() => chat.now().entries.slice(2))
      .toMatchObject([
        { title: "Coder's task", status: "failed", rawOutput: expect.stringMatching(rawOutput) },
      ]);

  test.each([
    [[{ respond: { error: { code: -32603, message: "overloaded" } } }], /failed: .*overloaded/],
    [[say("Half a sen"), stop("max_tokens")], /token limit/],
    [[stop("refusal")], /refused/],
    [[], /without a word/],
  ])("that ends with %j says so in the room", async (steps, reason) => {
    await says((await taskThat(...steps)).chat, reason);
  });

  test("that a restart interrupts says so", async () => {
    const { acp, chat } = await taskThat({ until: "cancel" });
    await chat.until({ roster: [{ state: { state: "running" } }], state: { state: "idle" } });
    await expect
      .poll(async () => (await acp.runtime.header(chat.now().roster[0].sessionId)).status)
      .toBe("running");
    await acp.restart();
    await says(chat, /interrupted/);
  });

  test("is named after its request, and its warnings reach the room", async () => {
    const { agent } = puppet();
    const started = await startSession(room({ members: { coder: agent } }));
    await started.session.run(
      `/task @coder tidy up ${script(permit(), update({ status: "completed" }), say("Done."))}`,
    );
    expect(await noticesOf(started)).toEqual([
      expect.stringMatching(/^coder: tidy up .*ran a call that was refused/),
    ]);
  });
});
