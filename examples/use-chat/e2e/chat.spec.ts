import { expect, test } from "tantra-acp/playwright";
import support from "../scenario.js";

test.beforeEach(async ({ acp, page }) => {
  await acp.use(support);
  await page.goto("/");
});

test("answers a question", async ({ page }) => {
  await page.getByLabel("Message").fill("Where is my order?");
  await page.getByRole("button", { name: "Send" }).click();
  await expect(page.locator(".assistant")).toHaveText("Order A-17 left our warehouse on Monday.");
});

test("refunds once that is allowed", async ({ page }) => {
  await page.getByLabel("Message").fill("I want a refund");
  await page.getByRole("button", { name: "Send" }).click();
  await expect(page.getByText("Run refund?")).toBeVisible();
  await page.getByRole("button", { name: "Allow" }).click();
  await expect(page.locator(".assistant p")).toHaveText([
    "I can refund order A-17 in full.",
    "The money is on its way.",
  ]);
});
