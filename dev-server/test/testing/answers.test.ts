import { replay, scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { openChat, startServer } from "./support.js";

const NAME = { type: "object", properties: { name: { type: "string" } }, required: ["name"] };

const clerk = scenario(async (t) => {
  if (t.text === "form") return t.say(JSON.stringify((await t.form("Who?", NAME)) ?? "nobody"));
  const call = await t.tool({ name: "refund", input: { sum: 50 }, approval: { editable: true } });
  await t.say(call.reason ?? `Refunded ${call.input.sum}.`);
});

async function recorded(history) {
  const acp = await startServer({ scenario: clerk });
  const chat = await openChat(acp, await acp.seed(history));
  const recording = await acp.record();
  return { chat, recording, player: await startServer({ scenario: replay(recording) }) };
}

test("every shape of answer can be seeded, recorded and played again", async () => {
  const history = {
    prompts: ["refund", "refund", "form", "form", "form"],
    answers: [
      { allow: true, input: { sum: 20 } },
      { allow: false, reason: "Too much" },
      { name: "Ada" },
      null,
      { name: "Bob" },
    ],
  };
  const { chat, recording, player } = await recorded(history);
  const said = ["Refunded 20.", "Too much", '{"name":"Ada"}', '"nobody"', '{"name":"Bob"}'];
  expect(chat.said()).toEqual(said);
  expect((await openChat(player, await player.seed(history))).said()).toEqual(said);
  expect(await player.record()).toEqual(recording);
});

test.each([
  ["refund", { allow: true, input: { sum: 20 } }, true, "run with this input"],
  ["form", { name: "Ada" }, null, "declined"],
])("a replay of %s stops at an answer that it did not record", async (prompt, then, now, how) => {
  const { player } = await recorded({ prompts: [prompt], answers: [then] });
  const chat = await openChat(player, await player.seed({ prompts: [prompt], answers: [now] }));
  expect(chat.said()).toEqual([]);
  expect(await player.wireLog()).toContain(`what happens when this is ${how}.`);
});

test("a replay plays the same turn again when it is regenerated", async () => {
  const acp = await startServer({ scenario: scenario((t) => t.say(`Turn ${t.turn}.`)) });
  const prompts = ["a", "b"];
  const player = await startServer({
    scenario: replay(await acp.record(await acp.seed({ prompts }))),
  });
  const chat = await openChat(player, await player.seed({ prompts }));
  await (await openChat(player, await chat.regenerate())).untilSaid("Turn 1.Turn 2.");
});

test("seeding says which answer does not fit its form", async () => {
  const acp = await startServer({ scenario: clerk });
  await expect(acp.seed({ prompts: ["form"], answers: [{ name: 7 }] })).rejects.toThrow(
    '{"name":7} is no answer to',
  );
});

test("the backend waits for an ask and answers it, and the tab keeps its writer", async () => {
  const acp = await startServer({ scenario: clerk });
  const chat = await openChat(acp);
  const answering = acp.answer({ allow: true, input: { sum: 20 } }, { by: "max" });
  chat.send("refund");
  expect(await answering).toBe(true);
  await chat.untilSaid("Refunded 20.");
  expect(chat.now().writer).toBe(true);
  const events = (await acp.runtime.readEvents(chat.id, 0, 100)).map(({ event }) => event);
  expect(events.find(({ type }) => type === "ask_answered")).toMatchObject({ submittedBy: "max" });
});

test("the backend says so when nothing is asked", async () => {
  const acp = await startServer({ gateTimeoutMs: 20 });
  await expect(acp.answer(true)).rejects.toThrow("Nothing was asked in 20 ms.");
});

test("a click on a dialog that the backend has just answered is told that it came too late", async () => {
  const acp = await startServer({ scenario: clerk });
  const chat = await openChat(acp);
  chat.send("refund");
  await chat.until({ ask: { status: "answerable" } });
  const { ask } = chat.now();
  await acp.answer(true);
  await chat.until({ ask: undefined });
  ask.respond(false);
  await chat.until({ notices: [{ message: "“Deny” came too late." }] });
  expect(await acp.answers()).toMatchObject([{ response: { allow: true } }]);
});
