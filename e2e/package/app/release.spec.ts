import { expect, test } from "tantra-acp/playwright";
import release from "./release.js";

test("an approval arrives after a dropped socket", async ({ page, acp }) => {
  await acp.use(release);
  await page.goto(acp.playgroundUrl);
  await page.getByRole("textbox", { name: "Message" }).fill("ship it");
  await page.getByRole("button", { name: "Send" }).click();
  await acp.reached("built");
  await acp.dropSockets();
  await acp.release("built");
  await page.getByRole("alertdialog").getByRole("button", { name: "Allow" }).click();
  await expect(page.getByRole("log")).toContainText("Deployed.");
});
