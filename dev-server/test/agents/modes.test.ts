import { room } from "tantra-acp/server";
import { describe, expect, test } from "vitest";
import { startSession } from "../runtime/harness.js";
import { permit, puppet, script, select, startPuppet, stop } from "./support.js";

const claude = [
  select("mode", "auto", "acceptEdits", "plan", "default"),
  select("model", "a", "b"),
];
const modesRun = (fake) => fake.entries().flatMap(({ runsWith }) => runsWith?.mode ?? []);
const modesSet = (fake) =>
  fake
    .heard("session/set_config_option")
    .flatMap((one) => (one.configId === "mode" ? one.value : []));
const shownMode = async (fake) => (await fake.header()).configOptions[0].currentValue;

describe("an agent that starts in a mode that does not ask", () => {
  test.each([
    [{}, "default"],
    [{ permissions: "ask" }, "default"],
    [{ permissions: { deny: ["rm *"], decide: "allow" } }, "default"],
    [{ permissions: "ask", sessionConfig: { mode: "auto" } }, "auto"],
    [{ permissions: "allow" }, "auto"],
  ])("with %j runs in %s", async (given, mode) => {
    const fake = await startPuppet({ options: claude }, given);
    await fake.play();
    await fake.runtime.post(fake.session.id, { kind: "standalone", text: "sum up" });
    await fake.session.idle();
    expect(modesRun(fake)).toEqual([mode, mode]);
    expect(await shownMode(fake)).toBe(mode);
  });

  test("is moved by session/set_mode if it has no option for the mode", async () => {
    const availableModes = ["read-only", "agent"].map((id) => ({ id, name: id }));
    const fake = await startPuppet({ modes: { currentModeId: "agent", availableModes } });
    await fake.play();
    expect(fake.methods().slice(-2)).toEqual(["session/set_mode", "session/prompt"]);
    expect(fake.heard("session/set_mode")).toMatchObject([{ modeId: "read-only" }]);
  });

  test("stays there if a person picks it, also after a crash", async () => {
    const fake = await startPuppet({ options: claude });
    await fake.runtime.configure(fake.session.id, "mode", "auto");
    await fake.play({ exit: 1 });
    await fake.play();
    expect(modesRun(fake)).toEqual(["auto", "auto"]);
  });

  test("is moved although a stored session's picker shows that mode", async () => {
    const fake = await startPuppet({ options: claude });
    const { id: configId, ...picker } = claude[0];
    await fake.runtime.patchHeader(fake.session.id, { configOptions: [{ configId, ...picker }] });
    await fake.play();
    expect(modesRun(fake)).toEqual(["default"]);
  });

  test("is not prompted if it will not move", async () => {
    const fake = await startPuppet({ options: claude, aliases: { default: "auto" } });
    await fake.play();
    expect(await fake.failure()).toContain('Option mode could not be set to "default"');
    expect(fake.prompts()).toEqual([]);
  });
});

describe("an agent that moves to such a mode during a turn", () => {
  const move = { moveTo: { mode: "acceptEdits" } };

  test("is moved back at once", async () => {
    const fake = await startPuppet({ options: claude });
    await fake.begin(move, { until: "go" });
    await expect.poll(() => modesSet(fake)).toEqual(["default", "default"]);
    await expect.poll(() => shownMode(fake)).toBe("default");
  });

  test.each([
    ["always", "acceptEdits"],
    ["once", "default"],
  ])("after a click on %s runs on in %s", async (optionId, mode) => {
    const fake = await startPuppet({ options: claude }, { permissions: "ask" });
    await fake.begin(permit(), move);
    await fake.session.answer({ kind: "approval", allow: true, optionId });
    await fake.session.idle();
    await fake.play();
    expect(modesRun(fake)).toEqual(["default", mode]);
  });

  test("stays there after a person's slash command", async () => {
    const fake = await startPuppet({ options: claude });
    await fake.session.run(`/mode ${script(move)}`);
    await fake.play();
    expect(modesRun(fake)).toEqual(["default", "acceptEdits"]);
  });
});

describe("a pick reaches the work that is running", () => {
  async function startRoom(character = {}) {
    const fake = puppet({ options: claude, ...character }, { sessionConfig: { mode: "auto" } });
    const started = await startSession(room({ members: { coder: fake.agent } }));
    /** The modes that were set on the session of the first prompt. */
    const modesOfWork = () =>
      fake
        .heard("session/set_config_option")
        .filter(({ sessionId }) => sessionId === fake.heard("session/prompt")[0].sessionId)
        .map(({ value }) => value);
    return { ...fake, ...started, modesOfWork };
  }
  const work = script({ until: "cancel" }, stop("cancelled"));

  test.each([
    ["a task", ({ session }) => session.prompt(`/task @coder ${work}`)],
    [
      "a standalone turn",
      ({ runtime, session }) => runtime.post(session.id, { kind: "standalone", text: work }),
    ],
  ])("in %s", async (_name, begin) => {
    const fake = await startRoom();
    await begin(fake);
    await fake.untilHeard("session/prompt");
    await fake.runtime.configure(fake.session.id, "coder/mode", "default");
    await expect.poll(fake.modesOfWork).toEqual(["default"]);
    await fake.runtime.configure(fake.session.id, "coder/mode", "acceptEdits");
    await expect.poll(fake.modesOfWork).toEqual(["default", "acceptEdits"]);
  });

  test("when another worker took the pick, and only stored it", async () => {
    const fake = await startRoom();
    await fake.session.prompt(work);
    await fake.untilHeard("session/prompt");
    await fake.runtime.patchHeader(fake.session.id, { config: { "coder/mode": "default" } });
    await expect.poll(fake.modesOfWork).toEqual(["default"]);
  });

  test("or ends that work, if the agent will not change its mode", async () => {
    const fake = await startRoom({ aliases: { default: "auto" } });
    await fake.session.prompt(`/task @coder ${work}`);
    await fake.untilHeard("session/prompt");
    await fake.runtime.patchHeader(fake.session.id, { config: { "coder/mode": "default" } });
    await fake.session.idle();
    expect(fake.methods()).toContain("session/cancel");
    expect((await fake.session.all("tool_call_completed")).at(-1).result).toContain(
      'Option mode could not be set to "default"',
    );
  });
});
