// The app's own agent runs on the test kit's server, so `tantra-acp faults` can break this test.
import { expect, test } from "tantra-acp/playwright";
import { copilotOn } from "../agent/copilot";
import { mockModel } from "../agent/mock-model";
import { openDatabase } from "../lib/database";
import { findOrder } from "../lib/orders";
import { ask, signIn } from "./desk";

test.use({ acpRoute: /\/api\/acp$/ });

test("a refund of the order on screen needs approval", async ({ page, acp }) => {
  const db = openDatabase(":memory:");
  await acp.use(copilotOn(mockModel, db));
  await signIn(page, "desk one");
  await page.getByRole("link", { name: "A-18" }).click();
  await expect(page.getByRole("heading", { name: "Order A-18" })).toBeVisible();
  await ask(page, "Refund this");

  const approval = page.getByRole("alertdialog");
  await expect(approval).toContainText("A-18");
  await approval.getByRole("button", { name: "Allow" }).click();
  await expect(
    page.getByRole("log").getByText("The refund is on its way.", { exact: true }),
  ).toBeVisible();
  // Waiting for the end of the turn lets a fault strike there too.
  await expect(page.getByRole("button", { name: "Stop", exact: true })).toBeHidden();
  expect(findOrder(db, "A-18")?.refund).toMatchObject({ sum: 50 });
});
