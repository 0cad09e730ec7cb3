import { scenario } from "tantra-acp/server";
import { expect, test } from "../../support/chat.js";
import { field } from "./page.js";

test("the keyboard crosses many sessions in a few keys, and never loses the focus", async ({
  page,
  acp,
  chat,
}) => {
  for (let number = 1; number <= 14; number++) await acp.seed({ title: `Chat ${number}.` });
  await page.reload();
  const rows = page.getByRole("navigation").getByRole("listitem");
  await expect(rows).toHaveCount(14);
  const row = (index) => rows.nth(index).getByRole("button").first();
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };

  await chat.button("New session").focus();
  await press("Shift+Tab", "Enter");
  await expect(field(page)).toBeFocused();

  await chat.button("New session").focus();
  await press("Tab", "Tab", "Tab", "End", "ArrowUp");
  await expect(row(12)).toBeFocused();
  const title = (await row(12).locator("bdi").textContent())!;
  await press("Tab", "Tab", "Enter");
  await expect(rows.nth(12).getByText(title)).toBeVisible();
  await expect(chat.button("Keep")).toBeFocused();
  await press("Escape");
  await expect(row(12)).toBeFocused();
  await press("Tab", "Tab", "Enter", "Tab", "Enter");
  await expect(rows).toHaveCount(13);
  await expect(row(12)).toBeFocused();
  await press("Enter");
  await expect(field(page)).toBeFocused();

  await page.setViewportSize({ width: 390, height: 700 });
  await chat.button("Sessions").press("Enter");
  await press("Tab", "Escape");
  await expect(chat.button("Sessions")).toBeFocused();
  await expect(field(page)).toBeVisible();
});

test("a subagent stays open through a reload, and either Back returns from it", async ({
  page,
  acp,
  chat,
}) => {
  const worker = scenario((t) => t.say("Working."));
  const lead = scenario((t) => t.spawn("worker", "Help.", "Helper"), { subagents: { worker } });
  await acp.use(lead);
  await chat.send("go");
  const helper = page.getByRole("list", { name: "Agents" }).getByRole("button");
  await helper.click();
  await expect(field(page)).toHaveAccessibleDescription("This goes to the main agent.");
  await page.reload();
  await expect(chat.replies).toHaveText(["Working."]);
  await page.goBack();
  await expect(chat.prompts).toHaveText(["go"]);

  await helper.click();
  await chat.button("Back").click();
  await expect(chat.prompts).toHaveText(["go"]);
  await expect(helper).toBeFocused();
});

test("offline, a discarded prompt hands the focus on, and can still be restored", async ({
  page,
  chat,
}) => {
  await chat.send("one");
  await expect(chat.replies).toHaveCount(1);
  await chat.button("Offline").click();
  await expect(chat.banner).toContainText("Reconnecting");
  await chat.send("two");
  await chat.button("Discard").press("Enter");
  await expect(field(page)).toBeFocused();
  await chat.button("Restore").press("Enter");
  await expect(field(page)).toHaveValue("two");
  await expect(field(page)).toBeFocused();
});
