import { within } from "@testing-library/react";
import { scenario } from "tantra-acp/server";
import { expect, test } from "vitest";
import { openChat, startChat, startServer } from "./chat.js";

const deploy = (spec = {}) =>
  scenario(async (t) => {
    await t.gate("ask");
    const call = await t.tool({ name: "deploy", input: { env: "prod" }, approval: true, ...spec });
    await t.say(call.allowed ? `Deployed by ${call.optionId}.` : "Skipped.");
  });

async function ask(acp, chat) {
  await chat.send("go");
  await acp.reached("ask");
  await acp.release("ask");
  return chat.find("alertdialog");
}

test.each([
  ["Allow", "Deployed"],
  ["Deny", "denied by userSkipped."],
])("%s answers an approval and closes its dialog", async (button, outcome) => {
  const { acp, chat } = await startChat(deploy());
  await ask(acp, chat);
  await chat.click(button);
  await chat.untilLogged(outcome);
  await chat.untilGone("alertdialog");
});

test("an approval that appears during typing takes no key, and the draft is kept", async () => {
  const { acp, chat } = await startChat(deploy());
  await chat.send("go");
  await chat.user.keyboard("draft");
  await acp.reached("ask");
  await acp.release("ask");
  await chat.find("alertdialog");

  await chat.user.keyboard(" 1");
  expect(chat.field().value).toBe("draft 1");
  await chat.user.keyboard("{Enter}");
  expect((await chat.find("list", "Queued prompts")).textContent).toContain("draft 1");
  expect(await acp.answers()).toEqual([]);
  expect(chat.getByRole("alertdialog", { name: "Run deploy?" })).toBeTruthy();
});

test("four options of one kind are four buttons, and each sends its own id", async () => {
  const names = ["This once", "For this file", "For this folder", "Everywhere"];
  const options = names.map((name, at) => ({ optionId: `o${at}`, name, kind: "allow_always" }));
  const { acp, chat } = await startChat(deploy({ approval: { options } }));
  const buttons = within(await ask(acp, chat)).getAllByRole("button");
  expect(buttons.map((button) => button.textContent)).toEqual(names);
  await chat.user.click(buttons[2]);
  await chat.untilLogged("Deployed by o2.");
});

test("an approval shows the whole input once, the whole diff, and hidden characters", async () => {
  const input = { command: `${"x".repeat(500)}\u202e; rm` };
  const diff = { path: "/a.txt", oldText: "", newText: `${"line\n".repeat(40)}the end\n` };
  const { acp, chat } = await startChat(deploy({ input, diff }));
  const { textContent } = await ask(acp, chat);
  expect(textContent.split(`${"x".repeat(500)}\\u{202e}; rm`)).toHaveLength(2);
  expect(textContent).toContain("+the end");
});

test("a description that differs from the input is shown beside it", async () => {
  const { acp, chat } = await startChat(deploy({ approval: { body: "Only staging" } }));
  const dialog = await ask(acp, chat);
  await chat.user.click(within(dialog).getByText("JSON"));
  await expect.poll(() => dialog.textContent).toMatch(/Only staging.*"env": "prod"/s);
});

test("a number that parsing would round is shown as the server wrote it", async () => {
  const body = '{"user": 1234567890123456789}';
  const { acp, chat } = await startChat(deploy({ input: JSON.parse(body), approval: { body } }));
  expect((await ask(acp, chat)).querySelector(".acp-ask-subject").textContent).toBe(body);
});

test("a choice with no options takes any text", async () => {
  const { chat } = await startChat(scenario(async (t) => t.say(await t.choose("Which?", []))));
  await chat.send("go");
  await chat.user.type(await chat.find("textbox", "Your answer"), "my own{Enter}");
  await chat.untilLogged("my own");
});

test("Escape only folds the dialog, which can be opened and answered later", async () => {
  const { acp, chat } = await startChat(deploy());
  await ask(acp, chat);
  await chat.user.tab({ shift: true });
  await chat.user.keyboard("{Escape}");
  expect(chat.queryByRole("alertdialog")).toBeNull();
  expect(await acp.answers()).toEqual([]);

  await chat.click("Review");
  await chat.click("Allow");
  await chat.untilLogged("Deployed");
});

test("Stop works while an approval is open, and closes it", async () => {
  const { acp, chat } = await startChat(deploy());
  await ask(acp, chat);
  await chat.click("Stop");
  await chat.untilLogged("Turn cancelled");
  await chat.untilGone("alertdialog");
});

test("a choice, then free text whose draft outlives a lost connection", async () => {
  const survey = scenario(async (t) => {
    const size = await t.choose("Size?", ["small", "large"]);
    await t.say(`Got ${size} for ${await t.ask("Name?")}.`);
  });
  const { acp, chat } = await startChat(survey);
  await chat.send("go");
  await chat.click("large");
  await chat.user.type(await chat.find("textbox", "Your answer"), "Ada");

  await acp.refuseConnections();
  await acp.dropSockets();
  await chat.findByText(/Could not reach the server/, {}, { timeout: 10_000 });
  expect(chat.getByRole("alertdialog").textContent).toContain("once the connection is back");
  await acp.acceptConnections();
  await chat.click("Retry now");

  await expect.poll(() => chat.getByRole("button", { name: "Submit" }).ariaDisabled).toBe("false");
  await chat.click("Submit");
  await chat.untilLogged("Got large for Ada.");
});

test.each([true, false])(
  "another tab answers, after Take control if need be (extensions: %s)",
  async (extensions) => {
    const acp = await startServer({ scenario: deploy(), extensions });
    let sessionId;
    await ask(acp, openChat(acp, { onSessionChange: (id) => (sessionId = id) }));

    const other = openChat(acp, { sessionId });
    if (!extensions) {
      await other.find("button", "Take control");
      expect(other.queryByRole("alertdialog")).toBeNull();
      await other.click("Take control");
    }
    await other.find("alertdialog");
    await other.untilGone("button", "Take control");
    await expect.poll(() => other.getByRole("button", { name: "Deny" }).ariaDisabled).toBe("false");
    await other.click("Deny");
    await other.untilLogged("Skipped.");
  },
);

test("a subagent's approval says who asks", async () => {
  const lead = scenario(
    async (t) => {
      await t.spawn("worker", "ship", "Shipper");
    },
    {
      subagents: { worker: deploy() },
    },
  );
  const { acp, chat } = await startChat(lead);
  await ask(acp, chat);
  await chat.findByText("Approval needed from Shipper", {}, { timeout: 10_000 });
});
