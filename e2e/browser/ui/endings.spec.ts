import { scenario } from "tantra-acp/server";
import { expect, test } from "../../support/chat.js";
import { field } from "./page.js";

test("each way that a call can end has its own word", async ({ page, acp, chat }) => {
  await acp.use(
    scenario((t) =>
      t.tool({
        name: "deploy",
        approval: true,
        run: () => (t.text === "fail" ? Promise.reject(new Error("No room")) : t.gate(t.text)),
      }),
    ),
  );
  const words = chat.log.locator(".acp-tool .acp-status");
  const endings = {
    deny: chat.deny,
    unanswered: () => expect(chat.approval).toBeVisible().then(chat.stop),
    fail: chat.allow,
    stop: () => chat.allow().then(() => acp.reached("stop").then(chat.stop)),
    restart: () => chat.allow().then(() => acp.reached("restart").then(() => acp.restart())),
  };
  for (const [prompt, end] of Object.entries(endings)) {
    await chat.send(prompt);
    await end();
    await expect(chat.button("Stop")).toBeHidden();
  }
  const all = ["Denied", "Not run", "Failed", "Stopped", "Outcome unknown"];
  await expect(words).toHaveText(all);
  await page.reload();
  await expect(words).toHaveText(all);
});

test("what was cut short, stopped or dismissed stays so", async ({ page, acp, chat }) => {
  await acp.use(
    scenario(async (t) => {
      await t.say(`Reply ${t.turn}`);
      if (t.turn === 1) return "max_tokens";
      if (t.turn === 2) await t.plan([{ content: "Fix it", status: "in_progress" }]);
      else for (const title of ["Read me", "Keep me", "Read me"]) await t.notice(title);
      return t.gate(`turn ${t.turn}`);
    }),
  );
  const step = page.getByRole("list", { name: "Plan" });
  const notices = page.getByRole("alert");
  await chat.send("one");
  await chat.send("two");
  await expect(step).toHaveText("Running Fix it");
  await chat.stop();
  await chat.send("three");
  await expect(notices).toHaveText(["Keep me", "Read me"]);
  await notices.last().getByRole("button").click();

  for (const reloaded of [false, true]) {
    if (reloaded) await page.reload();
    await expect(chat.replies).toHaveText(["Reply 1Turn ended: max tokens", "Reply 2", "Reply 3"]);
    await expect(step).toHaveText("Stopped Fix it");
    await expect(notices).toHaveText(["Keep me"]);
  }
});

test("a deleted session says so, has no composer, and keeps the draft in sight", async ({
  page,
  acp,
  chat,
}) => {
  await chat.send("hi");
  await expect(chat.replies).toHaveCount(1);
  await field(page).fill("half a thought");
  await acp.deleteSession();
  await expect(page.getByRole("heading", { name: "Session not found" })).toBeVisible();
  await expect(field(page)).toBeHidden();
  await expect(page.getByText("half a thought")).toBeVisible();
  await chat.button("New session").click();
  await expect(field(page)).toBeFocused();
});
