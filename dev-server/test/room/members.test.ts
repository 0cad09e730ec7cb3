import { room, scenario } from "tantra-acp/server";
import { test } from "vitest";
import { openTab, startServer } from "../../../packages/react/test/support/tabs.js";

const member = (name, script) => scenario(script, { identity: { name } });
const spends = (name, used) =>
  member(name, async (t) => {
    await t.usage({ used: used + t.turn, size: 100, cost: { amount: used, currency: "USD" } });
    await t.say(`Turn ${t.turn}.`);
  });

test.each(["all", "recent"])("each member has its own usage, with history %s", async (history) => {
  const members = { coder: spends("Coder", 10), idle: spends("Idle", 0), qa: spends("QA", 50) };
  const acp = await startServer({ scenario: room({ members }), pageEntries: 2 });
  const chat = await openTab(acp).open();
  for (const prompt of ["@qa go", "@coder go", "more", "more"]) chat.send(prompt);
  await chat.untilSaid("Turn 4.");

  const expected = {
    usage: { used: 14 },
    memberUsage: [
      { member: { id: "coder" }, usage: { used: 14, cost: { amount: 10 } } },
      { member: { id: "qa" }, usage: { used: 51, cost: { amount: 50 } } },
    ],
  };
  await chat.until(expected);
  await (await openTab(acp, { history }).open(chat.id)).until(expected);
});

test("an ask names its member, in any tab", async () => {
  const asks = (name) => member(name, (t) => t.ask("Which one?"));
  const acp = await startServer({
    scenario: room({ members: { coder: asks("Coder"), qa: asks("QA") } }),
  });
  const chat = await openTab(acp).open();
  chat.send("@qa @coder go");
  await chat.until({ ask: { author: { name: "QA" }, status: "answerable" } });
  chat.now().ask.respond("This one");
  await chat.until({ ask: { author: { name: "Coder" } } });
  const reader = await openTab(acp).open(chat.id);
  await reader.until({ ask: { author: { name: "Coder" }, status: "answerable" }, writer: false });
});

test("a member's commands join the room's own", async () => {
  const coder = member("Coder", (t) => t.commands([{ name: "status", description: "Shows it" }]));
  const chat = await openTab(await startServer({ scenario: room({ members: { coder } }) })).open();
  chat.send("go");
  await chat.until({ commands: [{ name: "task" }, { name: "status" }] });
});
