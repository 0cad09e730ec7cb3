import { within } from "@testing-library/react";
import { scenario } from "tantra-acp/server";
import { expect, test, vi } from "vitest";
import { openChat, startServer } from "./chat.js";

const SETUP = {
  type: "object",
  properties: {
    admin: { type: "string", title: "Admin", format: "email" },
    port: { type: "integer", title: "Port", minimum: 1, default: 443 },
    region: { type: "string", title: "Region", oneOf: [{ const: "eu", title: "Europe" }] },
    extras: { type: "array", title: "Extras", items: { enum: ["Backups", "Logs"] } },
    note: { type: "string", title: "Note" },
    tls: { type: "boolean", title: "TLS" },
  },
  required: ["admin", "region"],
};
const refund = (t) =>
  t.tool({ name: "refund", input: { sum: 50, items: ["a"] }, approval: { editable: true } });

/** Runs a script up to its ask, for Ada. The agent then says what the script returned. */
async function asked(script) {
  let heard;
  const agent = scenario(async (t) => {
    heard = await script(t);
    await t.say("Heard.");
  });
  const acp = await startServer({ scenario: agent, user: { principal: 1, submittedBy: "Ada" } });
  const chat = openChat(acp);
  await chat.send("go");
  const dialog = within(await chat.find("alertdialog"));
  async function enter(label, text) {
    await chat.user.clear(dialog.getByLabelText(label));
    await chat.user.paste(text);
  }
  return { acp, chat, dialog, enter, heard: () => chat.untilLogged("Heard.").then(() => heard) };
}

test("an approval shows its input as labelled fields, and the JSON at a click", async () => {
  const { chat, dialog } = await asked(refund);
  expect(dialog.getAllByRole("term").map((term) => term.textContent)).toEqual(["sum", "items"]);
  expect(dialog.queryByText(/"sum": 50/)).toBeNull();
  await chat.user.click(dialog.getByText("JSON"));
  await dialog.findByText(/"sum": 50/);
});

test("a reason goes with Deny, and the transcript says who denied and why", async () => {
  const { chat, dialog, enter, heard } = await asked((t) => t.approve("Ship it?"));
  await chat.user.click(dialog.getByText("Give a reason"));
  await enter("Why are you denying it?", "Not on a Friday");
  await chat.click("Deny");
  expect(await heard()).toBe(false);
  expect(chat.log()).toContain("Ship it?Denied by AdaNot on a Friday");
});

test("an edit keeps each argument's type, and Allow waits until it does", async () => {
  const { acp, chat, dialog, enter, heard } = await asked(refund);
  await chat.click("Change input");
  await enter("sum", "twenty");
  await chat.click("Allow");
  expect(dialog.getByRole("alert").textContent).toBe("Enter a number.");
  expect(await acp.answers()).toEqual([]);

  await enter("sum", "20");
  await enter("items", '["a", "b"]');
  await chat.click("Allow");
  expect((await heard()).input).toEqual({ sum: 20, items: ["a", "b"] });
  expect(chat.log()).toContain("Changed and allowed by Ada");
});

test("an edit that is undone is not sent", async () => {
  const { acp, chat, enter, heard } = await asked(refund);
  await chat.click("Change input");
  await enter("sum", "20");
  await chat.click("Undo changes");
  await chat.click("Allow");
  await heard();
  expect((await acp.answers())[0].response).toEqual({ kind: "approval", allow: true });
});

test("a form says what is wrong, and then sends typed values", async () => {
  const { chat, dialog, enter, heard } = await asked((t) => t.form("Set up", SETUP));
  await enter("Port", "0");
  await chat.click("Submit");
  const problems = dialog.getAllByRole("alert").map((alert) => alert.textContent);
  expect(problems).toEqual(["This is required.", "Enter at least 1.", "This is required."]);
  expect(document.activeElement).toBe(dialog.getByLabelText("Admin"));

  await enter("Admin", "ada@example.com");
  await enter("Port", "8080");
  for (const label of ["Europe", "Logs", "TLS"])
    await chat.user.click(dialog.getByLabelText(label));
  await chat.click("Submit");
  const values = {
    admin: "ada@example.com",
    port: 8080,
    region: "eu",
    extras: ["Logs"],
    tls: true,
  };
  expect(await heard()).toEqual(values);
  expect(chat.log()).toContain("Set upAdminada@example.comPort8080RegionEuropeExtrasLogsTLSYes");
});

test("Decline reaches the agent, and stays in the transcript", async () => {
  const { chat, heard } = await asked((t) => t.form("Set up", SETUP));
  await chat.click("Decline");
  expect(await heard()).toBeUndefined();
  expect(chat.log()).toContain("Set upDeclined by Ada");
});

test("a link opens only at a click, in a tab that cannot reach this one", async () => {
  const open = vi.spyOn(window, "open").mockReturnValue(null);
  const { chat, dialog, heard } = await asked((t) =>
    t.visit("Sign in", "https://bank.test@evil.test/a"),
  );
  expect(dialog.getByText("https://bank.test@evil.test/a")).toBeTruthy();
  expect(open).not.toHaveBeenCalled();
  await chat.click("Open evil.test");
  expect(await heard()).toBe(true);
  expect(open.mock.calls).toEqual([
    ["https://bank.test@evil.test/a", "_blank", "noopener,noreferrer"],
  ]);
});

test("questions and their answers are there for a later reader, and so is one left open", async () => {
  const { acp, chat } = await asked(async (t) => [
    await t.choose("Size?", ["large"]),
    await t.ask("Name?"),
  ]);
  await chat.click("large");
  await chat.find("alertdialog", "Name?");
  expect(chat.log()).not.toContain("Name?");
  await chat.click("Stop");
  await chat.untilLogged("Turn cancelled");
  const [{ sessionId }] = await acp.prompts();
  await openChat(acp, { sessionId }).untilLogged("Size?largeAnswered by AdaName?Not answered");
});
