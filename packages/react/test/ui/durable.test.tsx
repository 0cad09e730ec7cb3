import { scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { startChat } from "./chat.js";

test("a durable turn's dialog and its draft stay on screen through a restart", async () => {
  const agent = scenario(async (t) => t.say(`Hello, ${await t.ask("Name?")}.`), { durable: true });
  const { acp, chat } = await startChat(agent);
  await chat.send("go");
  const dialog = await chat.find("alertdialog");
  const field = await chat.find("textbox", "Your answer");
  await chat.user.type(field, "Ad");

  const asked = async () => (await acp.wireLog()).split("elicitation/create").length;
  const before = await asked();
  await acp.restart();
  await expect.poll(asked).toBeGreaterThan(before);
  await expect.poll(() => dialog.querySelector("[aria-disabled=true]")).toBeNull();
  expect([dialog.isConnected, field.isConnected, field.value]).toEqual([true, true, "Ad"]);

  await chat.user.type(field, "a{Enter}");
  await chat.untilLogged("Hello, Ada.");
  expect(chat.log()).not.toContain("interrupted");
});

test("a call that no handler is mounted for says that it waits", async () => {
  const { chat } = await startChat(scenario((t) => t.clientTool("navigate")));
  await chat.send("go");
  await chat.untilLogged("Waiting for the page");
});
