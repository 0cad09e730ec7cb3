import { expect, test } from "tantra-acp/playwright";
import { scenario } from "tantra-acp/server";
import { button, nextFrames, send } from "./page.js";

test("an agent's text runs no script and loads nothing, wherever it is shown", async ({
  page,
  acp,
}) => {
  const address = new URL("/leak", acp.playgroundUrl).href;
  const html = `<img src="${address}" onerror="document.title='ran'">`;
  const text = `${html}\n\n![pixel](${address}) [click](javascript:document.title='ran')`;
  await acp.use(
    scenario(async (t) => {
      await t.title(html);
      await t.think(text);
      await t.say(text);
      await t.plan([{ content: text }]);
      await t.notice(text);
      const diff = { path: `/${html}`, oldText: "", newText: text };
      await t.tool({ name: html, input: text, diff, approval: true, result: text });
      throw new Error(text);
    }),
  );
  const requests: string[] = [];
  page.on("request", (request) => requests.push(request.url()));

  await page.goto(acp.playgroundUrl);
  await button(page, "Wire").click();
  await send(page, text);
  await expect(page.getByRole("alertdialog")).toContainText(html);
  await button(page, "Allow").click();
  const log = page.getByRole("log");
  await expect(log).toContainText(`Turn failed${html}`);
  await nextFrames(page);

  await expect(page.locator("main img, [href^='javascript']")).toHaveCount(0);
  expect(requests).not.toContain(address);
  await expect(page).toHaveTitle("tantra-acp playground");
});
