import { scenario } from "tantra-acp/server";
import { test, expect } from "tantra-acp/playwright";

const release = scenario(async (t) => {
  await t.say("Building. ");
  await t.gate("built");
  const call = await t.tool({
    name: "deploy",
    input: { env: "prod" },
    approval: true,
    result: "ok",
  });
  await t.say(call.allowed ? "Deployed." : "Skipped.");
});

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
