import { scenario } from "tantra-acp/server";
import { describe, expect, test } from "vitest";
import { openChat, release, startServer } from "./support.js";

describe("seeding a session", () => {
  test("answers asks of every kind, and counts as nothing that a client sent", async () => {
    const acp = await startServer();
    const history = { prompts: ["deploy", "survey"], answers: [false, "large", "Ada"] };
    const chat = await openChat(acp, await acp.seed({ title: "Old work", ...history }));
    await chat.until({ title: "Old work", running: false });
    expect(chat.said().slice(1)).toEqual([
      "Skipped. Production is unchanged.",
      "One large for Ada.",
    ]);
    expect([await acp.prompts(), await acp.answers()]).toEqual([[], []]);
  });

  test("waits for subagents", async () => {
    const acp = await startServer();
    const { headers } = await acp.runtime.readTree(await acp.seed({ prompts: ["team"] }));
    expect(headers.map(({ finished }) => finished)).toEqual([false, true, true, true]);
  });

  test("passes through gates, and leaves the last ask for the page to answer", async () => {
    const acp = await startServer({ scenario: release });
    const chat = await openChat(acp, await acp.seed({ prompts: ["a", "b"], answers: [false] }));
    await chat.answer("Run deploy?", true);
    await expect.poll(chat.said).toEqual(["Building. ", "Skipped.", "Building. ", "Deployed."]);
    expect(await acp.answers()).toHaveLength(1);
  });

  test("can leave the last turn held at a gate", async () => {
    const acp = await startServer({ scenario: release });
    const id = await acp.seed({ prompts: ["a", "b"], answers: [true], holdAt: "built" });
    await acp.reached("built");
    const chat = await openChat(acp, id);
    await chat.until({ running: true, ask: undefined });
    await acp.release("built");
    await chat.until({ ask: { title: "Run deploy?" } });
  });

  test("picks one of an approval's own options by its id", async () => {
    const options = [{ optionId: "always", name: "Always", kind: "allow_always" }];
    const agent = scenario(async (t) => {
      const { allowed, optionId } = await t.tool({ name: "run", approval: { options } });
      await t.say(`${allowed} ${optionId}`);
    });
    const acp = await startServer({ scenario: agent });
    const chat = await openChat(acp, await acp.seed({ prompts: ["go"], answers: ["always"] }));
    expect(chat.said()).toEqual(["true always"]);
  });

  test("takes the id of a standard option, and false for a question, as `respond` does", async () => {
    const acp = await startServer();
    const history = { prompts: ["deploy", "form"], answers: ["allow", false] };
    const chat = await openChat(acp, await acp.seed(history));
    expect(chat.said().slice(1)).toEqual(["Deployed.", "Nothing was set up."]);
  });

  test.each([
    [
      { prompts: ["refund"], answers: [{ allow: true, imput: { sum: 5 } }] },
      '{"allow":true,"imput":{"sum":5}} is no answer to the approval "Run refund?"',
    ],
    [{ prompts: ["deploy", "hello"] }, 'no answer is left for the approval "Run deploy?"'],
    [{ prompts: ["survey"], answers: [true] }, 'true is no answer to the choice "Which size?"'],
    [{ prompts: ["survey"], answers: ["huge"] }, '"huge" is no answer to the choice'],
    [{ prompts: ["hello"], answers: [true] }, "no ask was left for the answers [true]"],
    [{ prompts: ["hello"], holdAt: "built" }, 'the last prompt did not reach gate "built"'],
  ])("refuses %j", async (history, reason) => {
    const acp = await startServer();
    await expect(acp.seed(history)).rejects.toThrow(`Cannot seed the session: ${reason}`);
  });

  test("gives up on a turn that never ends, and says so", async () => {
    const acp = await startServer({ gateTimeoutMs: 20 });
    await expect(acp.seed({ prompts: ["slow"] })).rejects.toThrow(/over 20 ms.*is running/s);
  });
});

describe("a seed", () => {
  async function run(seed) {
    const acp = await startServer({ seed });
    await acp.seed({ prompts: ["hello"] });
    const chat = await openChat(acp);
    await acp.loseResponse("session/prompt");
    chat.send("deploy");
    await chat.answer("Run deploy?", true);
    await chat.untilSaid("Deployed.");
    chat.send("team");
    await chat.untilSaid("because of type checking");
    await chat.until({ running: false, outbox: [] });
    chat.store.list.refresh();
    await expect.poll(() => chat.store.getState().list.sessions).toHaveLength(2);
    const [{ message: hello }] = await acp.frames();
    return {
      hello,
      sessions: chat.store.getState().list.sessions,
      roster: chat.now().roster,
      entries: chat.now().entries.filter(({ kind }) => kind !== "user"),
      prompts: await acp.prompts(),
      answers: await acp.answers(),
    };
  }

  test("repeats ids and timestamps, though each client draws its own command ids", async () => {
    const first = await run(7);
    expect(first.roster).toHaveLength(3);
    expect(first.prompts).toHaveLength(2);
    expect(await run(7)).toEqual(first);
  });

  test("gives other ids than another seed, or none", async () => {
    const runs = [await run(7), await run("7b"), await run(undefined), await run(undefined)];
    expect(new Set(runs.map(({ roster }) => roster[0].sessionId)).size).toBe(4);
  });

  test("leaves an id inside a prompt as it is, and lets a queued prompt be withdrawn", async () => {
    const acp = await startServer({ seed: 1, scenario: release });
    const chat = await openChat(acp);
    const text = '{"commandId":"0b0f6a3c-5d1e-4a8b-9c7d-2e3f4a5b6c7d"}';
    chat.send("first");
    chat.send(text);
    await chat.until({ queue: [{ content: [{ text }] }], outbox: [] });
    expect((await acp.prompts())[1].text).toBe(text);
    chat.withdraw(chat.now().queue[0].commandId);
    await chat.until({ queue: [] });
  });
});
