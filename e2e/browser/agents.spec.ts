import { join } from "node:path";
import { expect, test as base } from "@playwright/test";
import { Chat } from "../support/chat.js";
import { ROOT, startCli } from "../support/cli.js";

const AGENT = join(ROOT, "dev-server/test/agents/sdk-agent.mjs");

/** The playground of `tantra-acp -- node sdk-agent.mjs`. */
const test = base.extend<{ program: string; chat: Chat }>({
  program: [process.execPath, { option: true }],
  async chat({ page, program }, provide) {
    const server = await startCli("--port", "0", "--store", "memory", "--", program, AGENT);
    await page.goto(server.url);
    await provide(new Chat(page));
    await server.kill();
  },
});

test("the pickers are there before any session, and the first turn runs with what was picked", async ({
  chat,
  page,
}) => {
  const mode = page.getByRole("combobox", { name: "Mode", exact: true });
  await mode.selectOption("Plan");
  await page.getByLabel("Fast").check();
  await expect(page).not.toHaveURL(/session=/);
  await chat.send("settings");
  await expect(chat.replies).toHaveText("mode=plan model=small fast=true");
  await expect(mode).toHaveValue("plan");
});

test("an external agent's approval survives a reload, with its diff and its own options", async ({
  chat,
  page,
}) => {
  await chat.send("edit");
  await expect(chat.approval).toContainText('+  return "hello";');
  await page.reload();
  await expect(chat.approval.locator(".acp-ask-options button")).toHaveText([
    "Yes",
    "Yes, for this session",
    "No, keep it",
  ]);
  await chat.button("Yes, for this session").click();
  await expect(chat.replies).toHaveText(["I will fix the greeting.", "You chose always."]);

  await page.reload();
  await expect(chat.replies).toHaveText(["I will fix the greeting.", "You chose always."]);
  await expect(chat.log.locator(".acp-tool")).toHaveAttribute("data-status", "completed");
  await expect(chat.approval).toBeHidden();
});

test("a crash shows its cause, and the agent comes back with the options that were picked", async ({
  chat,
  page,
}) => {
  await chat.send("test");
  await expect(chat.log.locator(".acp-preview")).toContainText("✓ case 5");
  await expect(chat.log.getByRole("button", { name: "… +2 lines" })).toBeVisible();
  await page.getByRole("combobox", { name: "Model" }).selectOption("Large");
  await page.getByLabel("Fast").click();
  await expect(page.getByLabel("Fast")).toBeChecked();

  await chat.send("crash");
  await expect(chat.log).toContainText("exited with code 3");
  await expect(chat.log).toContainText("The server's log has its last output.");
  await expect(chat.log).not.toContainText("RangeError: out of ideas");
  await chat.send("settings");
  await expect(chat.replies.last()).toHaveText("mode=default model=large fast=true");
});

test.describe("with a command that does not exist", () => {
  test.use({ program: "no-such-agent" });

  test("each prompt tries to start it, and says why it could not", async ({ chat }) => {
    const failures = chat.log.getByText("there is no command no-such-agent");
    await chat.send("hello");
    await expect(failures).toHaveCount(1);
    await chat.send("again");
    await expect(failures).toHaveCount(2);
  });
});
