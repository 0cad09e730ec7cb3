import { expect, test } from "../../support/chat.js";
import { button } from "./page.js";

/** A second browser, in which the playground shows only the manager's inbox. */
async function openInbox({ browser, acp }) {
  const page = await browser.newPage();
  await page.goto(acp.playgroundUrl);
  await button(page, "Manager's inbox").click();
  return { page, inbox: page.getByRole("region", { name: "Inbox" }) };
}

test("a manager allows, from another browser, what the requester may not", async ({
  chat,
  page,
  browser,
  acp,
}) => {
  const { inbox } = await openInbox({ browser, acp });
  await expect(inbox).toContainText("Nothing is waiting for you.");
  await chat.send("manager");
  await expect(page.getByRole("group", { name: "Waiting for an approver" })).toBeVisible();
  await expect(chat.button("Allow")).toHaveCount(0);

  await expect(inbox.getByRole("article")).toContainText("420");
  await acp.loseResponse("_tantra_acp/ask/answer");
  await button(inbox, "Allow").click();
  await expect(chat.log).toContainText("Allowed by manager");
  await expect(chat.replies.last()).toHaveText("Refunded 420.");
  await expect(inbox).toContainText("Nothing is waiting for you.");
  await expect(inbox).toBeFocused();
  expect(await acp.answers()).toHaveLength(1);
});

test("an ask that moves under the pointer takes no click meant for the one before", async ({
  chat,
  page: chatPage,
  browser,
  acp,
}) => {
  // Allow all covers only what is in view.
  await chatPage.setViewportSize({ width: 1280, height: 1400 });
  const { page, inbox } = await openInbox({ browser, acp });
  await chat.send("several");
  await expect(inbox.getByRole("article")).toHaveCount(3);
  const allow = button(inbox.getByRole("article").first(), "Allow");
  await expect(allow).toBeEnabled();
  await allow.hover();
  // The half second never passes, however slow this machine is.
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  await chat.button("Deny").first().click();
  await expect
    .poll(() => page.clock.runFor(16).then(() => inbox.getByRole("article").count()))
    .toBe(2);
  await page.mouse.down();
  await page.mouse.up();
  await expect(allow).toBeDisabled();

  await chat.button("Allow all").click();
  await expect(chat.replies.last()).toHaveText("Sent 2 of 3.");
  expect(await acp.answers()).toHaveLength(3);
  expect(await acp.wireLog()).not.toContain('"counted":false');
});
