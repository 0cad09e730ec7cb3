import { AxeBuilder } from "@axe-core/playwright";
import { expect, test } from "../../support/chat.js";

test("a session that was left says when it needs an answer, and is found again", async ({
  page,
  acp,
  chat,
}) => {
  await acp.seed({ title: "Café menu", prompts: [] });
  const { id } = await acp.runtime.create({ agent: "assistant", title: "Release" });
  await chat.send("hello");
  const list = page.getByRole("navigation");
  const rows = list.getByRole("listitem");
  await expect(rows).toHaveCount(3);

  await acp.runtime.post(id, { text: "deploy" });
  await expect(rows.filter({ hasText: "Release" })).toContainText("Needs an answer Unread");
  const { violations } = await new AxeBuilder({ page }).include(".acp-sessions").analyze();
  expect(violations).toEqual([]);

  await list.getByRole("searchbox").fill("cafe");
  await expect(rows).toHaveText([/Café menu/]);
  await page.keyboard.press("Escape");
  await chat.button("Waiting for you (1)").click();
  await rows.getByRole("button", { name: /^Release/ }).click();
  await expect(rows).not.toContainText("Unread");
  await chat.button("Allow").click();
  await expect(list).toContainText("No sessions match");
});
