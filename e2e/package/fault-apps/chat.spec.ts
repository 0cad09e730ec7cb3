import { expect, test } from "tantra-acp/playwright";
import { scenario } from "tantra-acp/server";

test("AgentChat ships", async ({ page, acp }) => {
  await acp.use(
    scenario(async (t) => {
      await t.say("One two three four.");
      const call = await t.tool({ name: "deploy", approval: true, result: "ok" });
      await t.say(call.allowed ? "All done." : "Skipped.");
    }),
  );
  await page.goto(acp.playgroundUrl);
  await page.getByRole("textbox", { name: "Message" }).fill("ship it");
  await page.getByRole("button", { name: "Send" }).click();
  await page.getByRole("alertdialog").getByRole("button", { name: "Allow" }).click();
  await expect(page.getByRole("log").getByText("All done.", { exact: true })).toBeVisible();
  await expect(page.getByRole("log").getByText("One two three four.", { exact: true })).toHaveCount(
    1,
  );
});
