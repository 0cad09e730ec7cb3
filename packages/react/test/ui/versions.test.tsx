import { scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { openChat, startServer } from "./chat.js";

async function talked(prompts, props = {}, options = {}) {
  let replies = 0;
  const agent = scenario(async (t) => {
    if (t.text === "refund") await t.tool({ name: "refund" });
    if (t.text === "hold") await t.gate("hold");
    await t.say(`Reply ${++replies} to ${t.text}.`);
  });
  const acp = await startServer({ scenario: agent, ...options });
  const sessionId = await acp.seed({ prompts });
  const chat = openChat(acp, { sessionId, ...props });
  await chat.untilLogged(`to ${prompts.at(-1)}.`);
  const press = async (name, at = 0) =>
    chat.user.click((await chat.findAllByRole("button", { name })).at(at));
  return { acp, chat, sessionId, press };
}

test("Edit makes a version, and the switch goes between the two and keeps the focus", async () => {
  const { chat, press } = await talked(["a", "b", "c"]);
  await press("Edit", 1);
  expect(document.activeElement).toBe(chat.getByRole("textbox", { name: "Edit message" }));
  await chat.user.keyboard("2{Enter}");
  await chat.untilLogged("Reply 4 to b2.");
  expect(chat.log()).toMatch(/Reply 1 to a.*b22 \/ 2Reply 4/);
  expect(chat.log()).not.toContain("to c.");

  await chat.click("Previous version");
  await chat.untilLogged("Reply 3 to c.");
  await expect.poll(() => document.activeElement.ariaLabel).toBe("Previous version");
  await chat.click("Next version");
  await chat.untilLogged("Reply 4 to b2.");
});

test("Escape leaves the prompt as it was", async () => {
  const { acp, chat, press } = await talked(["a"]);
  await press("Edit");
  await chat.user.keyboard("x{Escape}");
  expect(chat.queryByRole("textbox", { name: "Edit message" })).toBeNull();
  expect(await acp.prompts()).toEqual([]);
});

test("Regenerate is once at the end of each turn, and tells an app that keeps the session", async () => {
  const changes = [];
  const onSessionChange = (id) => changes.push(id);
  const { acp, chat, press } = await talked(["refund", "b"], { onSessionChange });
  expect(await chat.findAllByRole("button", { name: "Regenerate" })).toHaveLength(2);
  await press("Regenerate", -1);
  await expect.poll(() => changes).toHaveLength(1);
  expect(await acp.prompts()).toMatchObject([{ sessionId: changes[0], text: "b" }]);
});

test.each([
  ["refund", true],
  ["a", false],
])("a new version of %s says whether a tool's work stands", async (prompt, warns) => {
  const { chat, press } = await talked([prompt]);
  await press("Regenerate");
  if (warns) await press("Regenerate anyway");
  await chat.untilLogged("Reply 2");
  expect(chat.log().includes("What they did is not undone")).toBe(warns);
});

test("neither is offered while a turn runs", async () => {
  const { acp, chat } = await talked(["a"]);
  await chat.find("button", "Edit");
  await chat.send("hold");
  await acp.reached("hold");
  await chat.untilGone("button", /^(Edit|Regenerate)$/);
});

test("neither is offered by a server without forks", async () => {
  const { chat } = await talked(["a"], {}, { extensions: false });
  expect(chat.queryByRole("button", { name: /^(Edit|Regenerate)$/ })).toBeNull();
});
