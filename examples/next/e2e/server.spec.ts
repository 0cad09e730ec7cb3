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

test("the copilot does not claim to open an order that does not exist", async ({ page }) => {
  await signIn(page, "desk five");
  await ask(page, "Open A-99");
  await expect(page.getByRole("log")).toContainText("That did not work. There is no order A-99");
  await expect(page.getByRole("heading", { name: "Orders" })).toBeVisible();
});

test("two people who allow the same refund pay it once, and the order shows it", async ({
  page,
  browser,
}) => {
  const other = await browser.newPage();
  for (const [desk, name] of [
    [page, "Ada"],
    [other, "Ben"],
  ] as const) {
    await signIn(desk, name);
    await desk.getByRole("link", { name: "A-18" }).click();
    await expect(desk.getByRole("heading", { name: "Order A-18" })).toBeVisible();
    await ask(desk, "Refund this");
    await expect(desk.getByRole("alertdialog")).toBeVisible();
  }
  await page.getByRole("button", { name: "Allow", exact: true }).click();
  await expect(page.getByRole("main")).toContainText("$50, by Ada");
  await other.getByRole("button", { name: "Allow", exact: true }).click();
  await expect(other.getByRole("log")).toContainText("Order A-18 has been refunded already");
  await expect(other.getByRole("main")).toContainText("$50, by Ada");
});

test("a manager approves a refund above $100 from the inbox, and it is on record", async ({
  page,
  browser,
}) => {
  const manager = await browser.newPage();
  await signIn(manager, "manager");
  await manager.getByRole("link", { name: "Inbox (0)" }).click();
  await signIn(page, "desk seven");
  await ask(page, "Refund A-17");
  await expect(page.getByRole("group", { name: "Waiting for an approver" })).toBeVisible();
  await expect(page.getByRole("button", { name: "Allow" })).toHaveCount(0);

  await expect(manager.getByRole("link", { name: "Inbox (1)" })).toBeVisible();
  await expect(manager.getByRole("article")).toContainText("Requested by desk seven");
  await manager.getByRole("button", { name: "Allow" }).click();
  await expect(page.getByRole("log")).toContainText("The refund is on its way.");
  await manager.reload();
  await expect(manager.getByText(/manager allowed .*A-17.* for desk seven/)).toBeVisible();
  await expect(manager.getByText("Refund A-17")).toHaveCount(0);
});

test("signing out in one tab ends access in the other, and not on another device", async ({
  page,
  context,
  browser,
}) => {
  const phone = await browser.newPage();
  await signIn(phone, "desk six");
  await signIn(page, "desk six");
  await ask(page, "Refund A-18");
  await expect(page.getByRole("alertdialog")).toBeVisible();
  const other = await context.newPage();
  await other.goto("/");
  await other.getByRole("button", { name: "Sign out" }).click();
  await expect(page.getByLabel("Your name")).toBeVisible();

  await ask(phone, "Hello");
  await expect(phone.getByRole("log")).toContainText("Open an order");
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
