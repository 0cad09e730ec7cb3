// These go through server.ts, with its sign-in and its store.
import { expect, test } from "@playwright/test";
import { ask, signIn } from "./desk";

test("the copilot opens an order, and then knows which one is on screen", async ({ page }) => {
  await signIn(page, "desk two");
  await ask(page, "Open A-17");
  await expect(page.getByRole("heading", { name: "Order A-17" })).toBeVisible();
  await ask(page, "Why is this late?");
  await expect(page.getByRole("log").getByRole("definition").last()).toHaveText(/Held at customs/);
});

test("a chat is there after a reload, and only for its user", async ({ page }) => {
  await signIn(page, "desk three");
  await ask(page, "Refund A-19");
  await expect(page.getByRole("alertdialog")).toBeVisible();
  await page.reload();
  await page.getByRole("alertdialog").getByRole("button", { name: "Allow" }).click();
  await expect(page.getByRole("log")).toContainText("The refund is on its way.");

  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(page.getByLabel("Your name")).toBeVisible();
  await signIn(page, "desk four");
  await ask(page, "Hello");
  await expect(page.getByRole("log")).toContainText("Open an order");
  await expect(page.getByText("Refund A-19")).toHaveCount(0);
});
