import { scenario } from "tantra-acp/server";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openChat, release, silent, startServer } from "./support.js";

test("a gate holds the turn until it is released", async () => {
  const acp = await startServer({ scenario: release });
  const chat = await openChat(acp);
  chat.send("ship it");
  await acp.reached("built");
  await chat.untilSaid("Building.");
  expect(chat.now().ask).toBeUndefined();

  await acp.release("built");
  await chat.answer("Run deploy?", true);
  await chat.untilSaid("Deployed.");
  expect(await acp.prompts()).toMatchObject([{ sessionId: chat.id, text: "ship it" }]);
  expect(await acp.answers()).toMatchObject([{ response: { kind: "approval", allow: true } }]);
});

test("a release that comes early lets one turn through, and holds the next", async () => {
  const acp = await startServer({ scenario: release });
  const chat = await openChat(acp);
  await acp.release("built");
  chat.send("one");
  await chat.answer("Run deploy?", false);
  await acp.reached("built");
  chat.send("two");
  await acp.reached("built");
  await expect.poll(chat.said).toEqual(["Building. ", "Skipped.", "Building. "]);
  expect(chat.now().ask).toBeUndefined();
});

test("use changes what later turns run, across a restart too", async () => {
  const acp = await startServer({ scenario: scenario((t) => t.say("Old.")) });
  await Promise.all([acp.restart(), acp.use(scenario((t) => t.say("New."))), acp.restart()]);
  const chat = await openChat(acp);
  chat.send("go");
  await expect.poll(chat.said).toEqual(["New."]);
});

test("a bare function is refused as a scenario", async () => {
  const acp = await startServer();
  await expect(acp.use(async () => {})).rejects.toThrow("Expected a scenario: scenario(");
});

describe("a gate that is never reached", () => {
  const start = (agent) => startServer({ scenario: agent, gateTimeoutMs: 1, logger: silent });

  async function prompted(agent, state) {
    const acp = await start(agent);
    const chat = await openChat(acp);
    chat.send("go");
    await chat.until(state);
    return acp;
  }

  test("names itself, and says that nobody has connected, also under a fake clock", async () => {
    const acp = await start(release);
    vi.useFakeTimers();
    onTestFinished(() => void vi.useRealTimers());
    await expect(acp.reached("built")).rejects.toThrow(
      'Gate "built" was not reached in 1 ms.\n  - No client has connected.',
    );
  });

  test("says that no prompt has arrived", async () => {
    const acp = await start(release);
    await openChat(acp);
    await expect(acp.reached("built")).rejects.toThrow("no prompt has arrived");
  });

  test("says which other gate holds the turn", async () => {
    const acp = await prompted(release, { entries: [{}, { text: "Building. " }] });
    await expect(acp.reached("biult")).rejects.toThrow(/is held at gate "built"/);
  });

  test("says which ask is waiting, in a subagent too", async () => {
    const asker = scenario((t) => t.choose("Which size?", ["small"]));
    const parent = scenario((t) => t.spawn("asker", "go"), {
      subagents: { asker },
    });
    const acp = await prompted(parent, { ask: { kind: "choice" } });
    await expect(acp.reached("done")).rejects.toThrow(
      'Subagent "asker" is waiting for an answer to the choice "Which size?"',
    );
  });

  test("says how the turn failed", async () => {
    const broken = scenario(() => Promise.reject(new Error("No such tool")));
    const acp = await prompted(broken, { state: { stopReason: "error" } });
    await expect(acp.reached("done")).rejects.toThrow('last turn failed with "No such tool"');
  });

  test("says that the script is stuck in code of its own", async () => {
    const stuck = scenario(() => new Promise(() => {}));
    const acp = await prompted(stuck, { state: { state: "running" } });
    await expect(acp.reached("done")).rejects.toThrow("is running, in the scenario's own code");
  });
});
