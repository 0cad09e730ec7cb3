import { room } from "tantra-acp/server";
import { describe, expect, test } from "vitest";
import { serve } from "../acp/support/serve.js";
import { startSession, startWorker } from "../runtime/harness.js";
import { call, can, isRunning, puppet, say, script, select, startPuppet, stop } from "./support.js";

const SCOPE = "roomkit.live/sessionScope";
const options = [select("mode", "auto", "default", "plan"), select("model", "small", "large")];
const settings = (fake) =>
  fake.heard("session/set_config_option").map(({ configId, value }) => `${configId}=${value}`);
const shown = async ({ header }) =>
  Object.fromEntries((await header()).configOptions.map((one) => [one.configId, one.currentValue]));

describe("one session for each room", () => {
  test("opens with the workspace, the room's servers and the room's id", async () => {
    const server = (roomId) => ({ name: "notes", command: "notes", args: [roomId], env: [] });
    const { play, heard, session, cwd } = await startPuppet(
      { hello: can("additionalDirectories") },
      { additionalDirectories: ["/lib"], mcpServers: async (roomId) => [server(roomId)] },
    );
    await play();
    await play();
    expect(heard("session/new")).toEqual([
      {
        cwd,
        additionalDirectories: ["/lib"],
        mcpServers: [server(session.id)],
        _meta: { "roomkit.live/roomId": session.id, [SCOPE]: "room" },
      },
    ]);
  });

  test.each(["/", "/etc"])("a client's cwd of %s is not the workspace", async (cwd) => {
    const fake = puppet();
    const { client } = await (await serve({ agent: fake.agent })).open();
    const { sessionId } = await client.request("session/new", { cwd });
    await client.prompt(sessionId, "hi");
    await fake.untilHeard("session/prompt");
    expect(fake.heard("session/new")).toMatchObject([{ cwd: fake.cwd }]);
  });

  test("prompts wait within a room, and rooms do not wait for each other", async () => {
    const { session, open, begin, release, prompts, agent, untilHeard } = await startPuppet();
    await begin({ until: "go" }, say("first"));
    await begin(say("second"));
    await untilHeard("session/prompt");
    const other = await open();
    await other.run(script(say("elsewhere")));
    expect([prompts().length, agent.activeTurns]).toEqual([2, 1]);
    release("go");
    await session.idle();
    expect([await session.texts(), await other.texts()]).toEqual([
      ["first", "second"],
      ["elsewhere"],
    ]);
  });

  test("an id that is already open fails the turn, and leaves the room's session alone", async () => {
    const fake = await startPuppet({ sessionId: "same", hello: can("close") });
    await fake.play();
    await fake.runtime.post(fake.session.id, { kind: "standalone", text: "sum up" });
    await fake.session.idle();
    expect(await fake.failure()).toContain("session same, which is already open");
    await fake.play(say("still here"));
    expect(await fake.session.texts()).toEqual(["still here"]);
    expect(fake.heard("session/close")).toEqual([]);
  });

  test("what the agent says before it names the session is kept", async () => {
    const { play, session } = await startPuppet({ greeting: "MCP is down. " });
    await play(say("Hello."));
    expect(await session.texts()).toEqual(["MCP is down. Hello."]);
  });
});

describe("after a restart of the server", () => {
  async function restarted(character, next = character) {
    const before = await startPuppet(character, { instructions: "Be brief." });
    await before.session.run("one");
    await before.runtime.close();
    const after = puppet(next, { instructions: "Be brief." });
    const worker = await startWorker(after.agent, { store: before.store });
    const session = await worker.open(before.session.id);
    await session.run("two");
    const [{ sessionId }] = before.heard("session/prompt");
    return { ...after, session, sessionId };
  }
  const CAUGHT_UP =
    /Be brief\.\n\n.*2 messages.*\n.*“one”\n.*yourself, in another session: “ok”\n.*\n\ntwo$/;

  test("the agent's own session is resumed, and told nothing twice", async () => {
    const { heard, prompts, sessionId, methods } = await restarted({ hello: can("resume") });
    expect(methods()).toEqual(["initialize", "session/resume", "session/prompt"]);
    expect(heard("session/resume")).toMatchObject([{ sessionId, mcpServers: [] }]);
    expect(prompts()).toEqual(["two"]);
  });

  test.each(["before", "after"])(
    "history that is replayed %s the answer to a load is not shown again",
    async (replay) => {
      const hello = { agentCapabilities: { loadSession: true } };
      const { session, prompts, heard, updates } = await restarted({ hello, replay });
      expect([heard("session/load").length, prompts()]).toEqual([1, ["two"]]);
      expect(await session.texts()).toEqual(["ok", "ok"]);
      expect(updates).toHaveLength(1);
    },
  );

  test.each([
    ["cannot resume", {}],
    [
      "refuses to",
      { hello: can("resume"), errors: { "session/resume": { code: -32002, message: "gone" } } },
    ],
    ["is another one", { hello: { ...can("resume"), agentInfo: { name: "b", version: "1" } } }],
  ])("an agent that %s is caught up", async (_case, next) => {
    const first = { hello: { agentInfo: { name: "a", version: "1" } } };
    const { prompts } = await restarted(first, {
      ...next,
      hello: { ...first.hello, ...next.hello },
    });
    expect(prompts()).toEqual([expect.stringMatching(CAUGHT_UP)]);
  });

  test("a session that kills the agent is not resumed twice", async () => {
    const { session } = await restarted({ hello: can("resume"), diesResuming: true });
    await session.run("three");
    expect((await session.endings()).map(({ type }) => type)).toEqual([
      "turn_completed",
      "turn_failed",
      "turn_completed",
    ]);
  });
});

test("a prompt that the agent never took does not use up the standing instructions", async () => {
  const { play, session, prompts } = await startPuppet({}, { instructions: "Be brief." });
  await play({ respond: { error: { code: -32603, message: "overloaded" } } });
  await session.run("again");
  await session.run("more");
  expect(prompts().map((prompt) => prompt.includes("Be brief."))).toEqual([true, true, false]);
});

describe("options", () => {
  test("are set before the first prompt, the model first, and only where they differ", async () => {
    const fast = { id: "fast", name: "Fast", type: "boolean", currentValue: false };
    const slider = { id: "heat", name: "Heat", type: "slider", currentValue: 3 };
    const fake = await startPuppet(
      { options: [...options, fast, slider, select("effort", "low")] },
      { sessionConfig: { mode: "default", effort: "low", fast: true, model: "large" } },
    );
    await fake.play();
    await fake.play();
    expect(settings(fake)).toEqual(["model=large", "mode=default", "fast=true"]);
    expect(fake.heard("session/set_config_option")[2].type).toBe("boolean");
    expect(fake.methods().indexOf("session/prompt")).toBe(5);
    expect(await shown(fake)).toEqual({
      mode: "default",
      model: "large",
      fast: true,
      effort: "low",
    });
  });

  test.each([
    ["refuses", {}, "careful"],
    ["passes over", { aliases: { default: "auto" } }, "default"],
  ])("a value that the agent %s fails closed", async (_case, character, mode) => {
    const fake = await startPuppet(
      { options, hello: can("close"), ...character },
      { sessionConfig: { mode } },
    );
    await fake.play();
    expect(await fake.failure()).toContain(`Option mode could not be set to "${mode}"`);
    expect([fake.prompts().length, fake.heard("session/close").length]).toEqual([0, 1]);
  });

  test("a room's own value opens a session, shows where it landed, and outlives the agent", async () => {
    const fake = await startPuppet(
      { options, aliases: { best: "large" } },
      { sessionConfig: { model: "small" }, permissions: "allow" },
    );
    await fake.runtime.configure(fake.session.id, "model", "best");
    expect(await shown(fake)).toMatchObject({ model: "large" });
    await fake.play({ exit: 1 });
    await fake.play();
    expect(settings(fake)).toEqual(["model=best", "model=large"]);

    await fake.runtime.closeAgentSession(fake.session.id);
    await fake.play();
    expect(await shown(fake)).toMatchObject({ model: "small" });
  });

  test("a room's value that is no longer offered is dropped, and another can be set", async () => {
    const fake = await startPuppet({ options });
    await fake.runtime.patchHeader(fake.session.id, { config: { model: "retired" } });
    await fake.play();
    expect((await fake.session.all("notice_raised"))[0].body).toContain("no model retired");
    expect(await fake.failure()).toBeUndefined();
    expect((await fake.header()).config).toEqual({});
    await expect(fake.runtime.configure(fake.session.id, "model", "huge")).rejects.toThrow("huge");
    await fake.runtime.configure(fake.session.id, "model", "large");
    await fake.play(say("ready"));
    expect(await fake.session.texts()).toEqual(["ready"]);
  });

  test("one can change while a prompt runs", async () => {
    const fake = await startPuppet({ options }, { permissions: "allow" });
    await fake.begin({ until: "never" });
    await fake.untilHeard("session/prompt");
    await fake.runtime.configure(fake.session.id, "mode", "plan");
    expect(settings(fake)).toEqual(["mode=plan"]);
  });

  test("the agent's own changes show, and are not undone at the next turn", async () => {
    const fake = await startPuppet({ options }, { sessionConfig: { mode: "plan" } });
    const groups = [{ group: "g", name: "G", options: [{ value: "x", name: "X" }] }];
    const configOptions = [options[0], { ...select("model", "x"), options: groups }];
    await fake.play(
      { sessionUpdate: "config_option_update", configOptions },
      { sessionUpdate: "current_mode_update", currentModeId: "default" },
    );
    expect((await fake.header()).configOptions).toMatchObject([
      { currentValue: "default" },
      { options: [{ groupId: "g" }] },
    ]);
    await fake.play();
    expect(settings(fake)).toEqual(["mode=plan"]);
  });

  test("modes make one picker, with or without an option for them", async () => {
    const availableModes = ["auto", "default"].map((id) => ({ id, name: id }));
    const modes = { currentModeId: "auto", availableModes };
    const sessionConfig = { mode: "default" };
    const [both, old] = [
      await startPuppet({ modes, options: [options[0]] }, { sessionConfig }),
      await startPuppet({ modes }, { sessionConfig }),
    ];
    for (const fake of [both, old]) {
      await fake.play();
      expect((await fake.header()).configOptions).toMatchObject([{ currentValue: "default" }]);
    }
    expect([both, old].map((fake) => fake.heard("session/set_mode").length)).toEqual([0, 1]);
  });

  test.each([
    [{ permissions: "ask" }, 0],
    [{ permissions: "ask", sessionConfig: { mode: "auto" } }, 1],
    [{ permissions: "ask", sessionConfig: { mode: "default" } }, 0],
    [{ permissions: "allow" }, 0],
  ])("with %j, a mode that does not ask draws %i warning", async (given, count) => {
    const { play, session, logger } = await startPuppet({ options }, given);
    await play();
    await play();
    expect(await session.all("notice_raised")).toHaveLength(count);
    expect(logger.warn).toHaveBeenCalledTimes(count);
  });
});

describe("a standalone turn", () => {
  test("has a session of its own, set up as the room's is, and closed after it", async () => {
    const fake = await startPuppet({ options, hello: can("close") }, { permissions: "allow" });
    await fake.runtime.configure(fake.session.id, "model", "large");
    await fake.play({ sessionUpdate: "current_mode_update", currentModeId: "plan" });
    await fake.runtime.post(fake.session.id, { kind: "standalone", text: "sum up" });
    await fake.session.idle();
    const [, { sessionId }] = fake.heard("session/prompt");
    expect(fake.heard("session/new").map(({ _meta }) => _meta[SCOPE])).toEqual(["room", "turn"]);
    expect(settings(fake).slice(1)).toEqual(["model=large", "mode=plan"]);
    expect(fake.heard("session/close")).toEqual([{ sessionId }]);
    expect(fake.turns.map(({ instruction }) => typeof instruction)).toEqual([
      "undefined",
      "string",
    ]);
  });

  test("is cancelled like any other, and its session is closed", async () => {
    const { runtime, session, heard, untilHeard } = await startPuppet({ hello: can("close") });
    const text = script({ until: "cancel" }, stop("cancelled"));
    await runtime.post(session.id, { kind: "standalone", text });
    await untilHeard("session/prompt");
    await session.cancel();
    await untilHeard("session/close");
    await session.idle();
    const [{ sessionId }] = heard("session/prompt");
    expect([heard("session/cancel"), heard("session/close")]).toEqual([
      [{ sessionId }],
      [{ sessionId }],
    ]);
    expect(await session.endings()).toMatchObject([{ type: "turn_cancelled" }]);
  });

  test("is not closed by an agent that cannot, which is logged", async () => {
    const { runtime, session, heard, logger } = await startPuppet();
    await runtime.post(session.id, { kind: "standalone", text: "sum up" });
    await session.idle();
    expect(heard("session/close")).toEqual([]);
    expect(logger.warn).toHaveBeenCalledWith(expect.stringContaining("cannot close sessions"));
  });
});

describe("lifecycle", () => {
  test.each(["initialize", "session/new", "session/set_config_option"])(
    "a cancel during %s ends the turn without a prompt",
    async (method) => {
      const fake = await startPuppet(
        { options, holds: { [method]: "go" } },
        { sessionConfig: { mode: "plan" }, cancelGraceMs: 60_000 },
      );
      await fake.begin(say("never"));
      await fake.untilHeard(method);
      await fake.session.cancel();
      await fake.session.idle();
      fake.release("go");
      await fake.play(say("next"));
      expect(await fake.session.texts()).toEqual(["next"]);
      expect([fake.prompts().length, fake.heard("session/new").length]).toEqual([1, 1]);
    },
  );

  test("a cancelled turn keeps the agent's last words, and is reported", async () => {
    const { begin, session, turns, calls } = await startPuppet();
    await begin(call(), { until: "cancel" }, say("Stopping."), stop("cancelled"));
    await session.seen("tool_call_requested");
    await session.cancel();
    await session.idle();
    expect(await session.texts()).toEqual(["Stopping."]);
    expect([turns[0].stopReason, calls[0].outcome]).toEqual(["cancelled", "stopped"]);
  });

  test("an agent that ignores a cancel loses its session, and cannot spoil the next reply", async () => {
    const fake = await startPuppet({ hello: can("resume") }, { cancelGraceMs: 20 });
    await fake.begin(say("busy"), { until: "go" }, say("stale"));
    await fake.session.seen("text_delta");
    await fake.session.cancel();
    await fake.begin({ until: "go" }, say("fresh"));
    await fake.untilHeard("session/prompt", 2);
    fake.release("go");
    await fake.session.idle();
    expect(await fake.session.texts()).toEqual(["busy", "fresh"]);
    expect(fake.heard("session/new")).toHaveLength(2);
  });

  test("closing one room's session leaves the others, even if the agent refuses", async () => {
    const errors = { "session/close": { code: -32603, message: "no" } };
    const fake = await startPuppet({ hello: can("close", "resume"), errors });
    const other = await fake.open();
    await Promise.all([fake.play(), other.run("a")]);
    await fake.runtime.closeAgentSession(fake.session.id);
    await Promise.all([fake.play(), other.run("b")]);
    expect(fake.heard("session/new")).toHaveLength(3);
    await fake.runtime.delete(other.id);
    await fake.untilHeard("session/close", 2);
    expect(fake.starts()).toHaveLength(1);
  });

  test("a replaced agent finishes its turn, and can then be closed", async () => {
    const old = await startPuppet();
    const next = puppet();
    await old.begin({ until: "go" }, say("old"));
    await old.untilHeard("session/prompt");
    old.runtime.setAgent("main", next.agent);
    await old.begin(say("new"));
    expect(old.agent.activeTurns).toBe(1);
    old.release("go");
    await expect.poll(() => old.agent.activeTurns).toBe(0);
    await old.agent.close();
    await old.session.idle();
    expect(await old.session.texts()).toEqual(["old", "new"]);
    expect(next.prompts()[0]).toContain("“old”");
  });

  test("closing an agent cancels its turn on both sides", async () => {
    const fake = await startPuppet();
    await fake.begin(call(), { until: "never" });
    await fake.session.seen("tool_call_requested");
    await fake.agent.close();
    await fake.session.idle();
    expect(fake.heard("session/cancel")).toHaveLength(1);
    expect(await fake.session.endings()).toMatchObject([{ type: "turn_cancelled" }]);
    expect([isRunning(fake.starts()[0].pid), fake.agent.activeTurns]).toEqual([false, 0]);
  });
});

describe("a room of two external agents", () => {
  async function pair() {
    const coder = puppet({ options, hello: can("close") }, { permissions: "allow", name: "Coder" });
    const reviewer = puppet({ options }, { permissions: "allow" });
    const members = { coder: coder.agent, reviewer: reviewer.agent };
    return { coder, reviewer, ...(await startSession(room({ members }))) };
  }

  test("one hands over to the other, and each has its own options", async () => {
    const { session, runtime, coder, reviewer } = await pair();
    await runtime.configure(session.id, "reviewer/model", "large");
    await session.run(`@coder ${script(say("\n@reviewer look")).replace("@", "\\u0040")}`);
    expect(await session.all("text_part")).toMatchObject([
      { author: "coder" },
      { author: "reviewer", text: "ok" },
    ]);
    expect(reviewer.prompts()[0]).toMatch(
      /^\[Said while you were away[^]*\n@coder: "@reviewer look"$/,
    );
    expect([settings(coder), settings(reviewer)]).toEqual([[], ["model=large"]]);
    expect(reviewer.turns).toMatchObject([{ roomId: session.id, seat: "reviewer" }]);
  });

  test("what one says after its turn is in the other's catch-up, once", async () => {
    const { session, coder, reviewer } = await pair();
    await session.run(`@coder ${script(stop(), { until: "go" }, say("Build "), say("failed."))}`);
    coder.release("go");
    await session.seen("text_delta", 2);
    for (const member of ["reviewer", "coder", "reviewer"]) await session.run(`@${member} go`);
    const [first, second] = reviewer.prompts();
    expect(first).toContain("2 messages");
    expect(first).toContain("[2] @coder: “Build failed.”");
    expect(second).not.toContain("failed.");
    expect(coder.prompts()[1]).not.toContain("failed.");
  });

  test("an identity presents a member to clients, and to the others in a discussion", async () => {
    const dev = puppet({}, { name: "Dev", role: "Engineer", description: "reads the code" });
    const sre = puppet();
    const members = { dev: dev.agent, sre: sre.agent };
    const team = room({ members, discussion: true, maxChainDepth: 1 });
    await (await startSession(team)).session.run("@sre who is here?");
    expect(team.members).toEqual([
      { id: "dev", name: "Dev", description: "Engineer: reads the code" },
      { id: "sre", name: "sre" },
    ]);
    expect(sre.prompts()[0]).toContain("\n- @dev (Dev): Engineer: reads the code\n- @sre\n");
  });

  test("holding a member cancels its prompt", async () => {
    const { session, runtime, coder } = await pair();
    await session.prompt(`@coder ${script({ until: "cancel" }, stop("cancelled"))}`);
    await coder.untilHeard("session/prompt");
    await runtime.configure(session.id, "listen_only:coder", true);
    await session.idle();
    expect(coder.heard("session/cancel")).toHaveLength(1);
  });

  test("a task has a session of its own, which is closed after it", async () => {
    const { session, runtime, coder } = await pair();
    const input = script({ until: "go" }, say("Fixed."));
    const childId = await runtime.startTask(session.id, { agent: "coder", input });
    await session.prompt("@coder meanwhile");
    await session.seen("turn_completed");
    coder.release("go");
    await session.idle();
    expect(await session.texts(childId)).toEqual(["Fixed."]);
    const rooms = coder.heard("session/new").map(({ _meta }) => _meta["roomkit.live/roomId"]);
    expect(new Set(rooms)).toEqual(new Set([childId, session.id]));
    expect(coder.heard("session/close")).toHaveLength(1);
  });
});
