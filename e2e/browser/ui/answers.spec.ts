import AxeBuilder from "@axe-core/playwright";
import { expect, test } from "tantra-acp/playwright";
import { button, send } from "./page.js";

test("a half-filled form outlives a reload, and its answer stays in the transcript", async ({
  page,
  acp,
}) => {
  await page.goto(acp.playgroundUrl);
  await send(page, "form");
  await page.getByLabel("Admin's email").fill("ada@example.com");
  await page.getByLabel("Port", { exact: true }).fill("8443");
  await page.reload();
  await button(page, "Submit").click();
  await expect(page.getByRole("alertdialog").getByRole("alert")).toHaveText("This is required.");
  expect((await new AxeBuilder({ page }).include(".acp-ask").analyze()).violations).toEqual([]);

  await page.setViewportSize({ width: 320, height: 568 });
  await expect(button(page, "Submit")).toBeInViewport({ ratio: 1 });
  await page.getByLabel("Europe").check();
  await page.getByLabel("Port", { exact: true }).press("Enter");
  await expect(page.getByRole("log")).toContainText("set up on port 8443");
  await expect(page.getByRole("log")).toContainText("ada@example.com");
});

test("an edited call runs as edited, and the version that is shown outlives a reload", async ({
  page,
  acp,
}) => {
  const log = page.getByRole("log");
  await page.goto(acp.playgroundUrl);
  await send(page, "refund");
  await button(page, "Change input").click();
  await page.getByLabel("sum", { exact: true }).fill("20");
  await button(page, "Allow").click();
  await expect(log).toContainText("Refunded 20.");

  await button(page, "Edit").click();
  await page.getByRole("textbox", { name: "Edit message" }).fill("survey");
  await page.keyboard.press("Enter");
  await button(page, "large").click();
  await expect(page.getByRole("alertdialog")).toContainText("What name");
  await button(page, "Decline").click();
  await expect(log).toContainText("Declined");
  await expect(log).toContainText("What they did is not undone");

  await button(page, "Previous version").click();
  await expect(button(page, "Previous version")).toBeFocused();
  await expect(log).toContainText("Refunded 20.");
  await page.reload();
  await expect(log).toContainText("1 / 2");
  await expect(log).toContainText("Refunded 20.");
});
