import { AxeBuilder } from "@axe-core/playwright";
import { scenario } from "tantra-acp/server";
import { expect, test } from "../support/chat.js";

test("a user types past a waiting refund, and it is never paid", async ({ chat, page }) => {
  const field = page.getByRole("textbox", { name: "Message", exact: true });
  await chat.send("refund");
  await expect(chat.approval).toBeVisible();
  await expect(field).toHaveAccessibleDescription(/declines the request/);
  await chat.send("Never mind, cancel that refund");
  await expect(chat.replies).toContainText([/broken/, "Nothing was refunded.", /Never mind/]);
  await expect(chat.log).toContainText("Declined by a new message");
  await expect(chat.approval).toBeHidden();
  await expect(field).toHaveAccessibleDescription("");
});

test("Send now has the agent take a queued prompt, once through a reload", async ({
  acp,
  chat,
  page,
}) => {
  const painter = async (t) => {
    await t.say("Painting it white.");
    await t.say(`Switching to ${(await t.waitForSteer()).text}.`);
    await t.gate("painting");
  };
  await acp.use(scenario(painter, { steerable: true }));
  await chat.send("paint");
  await expect(chat.replies).toHaveText(["Painting it white."]);
  await chat.send("red");
  await expect(chat.button("Send now")).toBeVisible();
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
  await chat.button("Send now").press("Enter");
  await expect(page.getByRole("textbox", { name: "Message", exact: true })).toBeFocused();
  await page.reload();
  await expect(chat.log).toContainText(/white.*red.*Switching to red\./s);
  await chat.stop();
  await expect(chat.log).toContainText("Turn cancelled");
  await expect(chat.prompts).toHaveText(["paint", "red"]);
  await expect(chat.queue).toHaveCount(0);
});

test("an agent that cannot be steered has no such controls", async ({ acp, chat, page }) => {
  await acp.use(scenario((t) => t.approve("Go on?")));
  await chat.send("one");
  await expect(chat.approval).toBeVisible();
  await chat.send("two");
  await expect(chat.queue).toHaveText([/Queued.*two/]);
  await expect(chat.button("Send now")).toBeHidden();
  await expect(page.getByText(/declines the request/)).toBeHidden();
});
