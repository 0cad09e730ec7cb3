import { expect, inBothDialects, test } from "../support/chat.js";
import { FIRST_HALF, release, WHOLE } from "../support/release.js";

inBothDialects((extensions) => {
  test("a user creates a session, says hello, and gets a thought and a reply", async ({ chat }) => {
    await chat.button("New session").click();
    await expect(chat.page).toHaveURL(/session=/);
    await chat.send("hello");
    await expect(chat.log.locator('[data-kind="thought"]')).toContainText("A greeting.");
    await expect(chat.replies).toHaveText([/^Hello! I am a scripted agent/]);
    await expect(chat.replies.getByRole("table")).toBeVisible();
  });

  test("a user allows one deploy and denies the next", async ({ chat }) => {
    const tools = chat.log.locator('[data-kind="tool"]');
    await chat.send("deploy");
    await expect(chat.approval).toContainText("production");
    await chat.allow();
    await expect(chat.replies.last()).toHaveText("Deployed.");
    await chat.send("deploy");
    await chat.deny();
    await expect(chat.replies.last()).toHaveText("Skipped. Production is unchanged.");
    await expect(tools).toHaveText([
      /Completed.*1\.4\.2 is live/s,
      extensions ? /Denied.*denied by user/s : /Failed.*denied by user/s,
    ]);
  });

  test("a team appears in the roster, with each agent's state", async ({ chat, page }) => {
    const agents = page.getByRole("list", { name: "Agents" }).getByRole("button");
    await chat.send("team");
    await expect(agents).toHaveText([
      "researcher Finished",
      "profiler Finished",
      "writer Finished",
    ]);
    await agents.last().click();
    await expect(chat.replies).toHaveText([/Version 1\.4\.2 starts faster/]);
  });

  test("a user stops a slow turn as it streams, and goes on", async ({ chat }) => {
    await chat.send("slow");
    await expect(chat.replies).toContainText("1 2");
    await chat.stop();
    await expect(chat.log).toContainText("Turn cancelled");
    const counted = await chat.replies.innerText();
    await chat.send("stream 3");
    await expect(chat.replies).toHaveText([counted, "1 2 3"]);
  });

  test("a reload in mid-stream loses and doubles nothing", async ({ acp, chat, page }) => {
    await acp.use(release);
    await chat.send("ship it");
    await expect(chat.replies).toHaveText([FIRST_HALF]);
    await page.reload();
    await expect(chat.replies).toHaveText([FIRST_HALF]);
    await acp.release("midway");
    await expect(chat.replies).toHaveText([WHOLE]);

    await page.reload();
    if (!extensions) await chat.takeControl();
    await chat.allow();
    await expect(chat.replies).toHaveText([WHOLE, "Deployed."]);
    await expect(chat.prompts).toHaveText(["ship it"]);
  });
});

test("no other site may frame the playground", async ({ page, acp }) => {
  const response = await page.goto(acp.playgroundUrl);
  expect(response?.headers()["content-security-policy"]).toBe("frame-ancestors 'self'");
});
