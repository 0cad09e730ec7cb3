import { expect, type Page } from "@playwright/test";
import type { AcpFixture } from "tantra-acp/playwright";
import { scenario } from "tantra-acp/server";
import type { Chat } from "../../support/chat.js";
import { field } from "./page.js";

/** Brings the chat into one state. Unless it says otherwise, the demo agent answers. */
type Reach = (fixtures: { chat: Chat; page: Page; acp: AcpFixture }) => Promise<void>;

const WIDE_MARKDOWN = `# Report

Some **text**, \`code\` and [a link](https://example.test/${"long".repeat(40)}).

| Name | Value |
| --- | --- |
| ${"wide".repeat(40)} | 1 |

\`\`\`ts
const line = "${"wide ".repeat(40)}";
\`\`\`

> Quoted`;

const PLAN = [
  { content: "Read the failing test", status: "completed" },
  { content: "Fix the parser, and the two callers that depend on it", status: "in_progress" },
  { content: "Run the suite" },
] as const;

const DIFF = {
  path: "/project/packages/billing/src/invoices/total.ts",
  oldText: "export function total(lines: Line[]) {\n  return sum(lines);\n}\n",
  newText: "export function total(lines: Line[]) {\n  return round(sum(lines), 2);\n}\n",
};

const MANY_COMMANDS = Array.from({ length: 30 }, (_, at) => ({
  name: `step${at}`,
  description: "Does it",
  hint: "file",
}));

async function finished(chat: Chat, prompt: string, lastWords: string) {
  await chat.send(prompt);
  await expect(chat.log).toContainText(lastWords);
  await expect(chat.button("Stop")).toBeHidden();
}

async function asked(chat: Chat, prompt: string, button: string) {
  await chat.send(prompt);
  await expect(chat.approval.getByRole("button", { name: button })).toBeEnabled();
}

export const chatStates: Record<string, Reach> = {
  async landing({ page, acp }) {
    const suggestions = ["Where is my order?", "Change my delivery address", "Talk to a person"];
    await acp.use(scenario(async () => {}, { suggestions, models: ["small", "large"] }));
    await page.reload();
    await expect(page.getByRole("button", { name: "Talk to a person" })).toBeVisible();
  },

  async "waiting for an approver"({ chat, page }) {
    await chat.send("manager");
    await expect(page.getByRole("group", { name: "Waiting for an approver" })).toBeVisible();
  },

  async streaming({ chat, acp }) {
    await acp.use(
      scenario(async (t) => {
        await t.usage({ used: 90, size: 100 });
        await t.plan([...PLAN]);
        await t.think("The test fails on an empty file, so the parser is the place to look.");
        await t.tool({ name: "read", kind: "read", input: { path: DIFF.path }, result: "3 lines" });
        await t.say("The parser reads **one byte too ma");
        await t.gate("streaming");
      }),
    );
    await chat.send("Why does the build fail?");
    await expect(chat.log).toContainText("too ma");
  },

  async markdown({ chat }) {
    await finished(chat, "markdown", "✗ adds jitter");
    await expect(chat.log.locator("math").first()).toBeAttached();
    await expect(chat.log.locator("[data-syntax]").first()).toBeAttached();
    await chat.log.evaluate((log) => log.scrollTo(0, 0));
  },

  async "wide content"({ chat, acp }) {
    await acp.use(
      scenario(async (t) => {
        await t.title("A title that is much too long for the head of a narrow chat");
        await t.compact("A summary.");
        await t.say(WIDE_MARKDOWN);
        await t.cite({ url: "https://example.test/a", title: "Long title ".repeat(9) });
        await t.tool({ name: "mcp__customer_records__search_by_email_address", result: "None" });
      }),
    );
    await finished(chat, `Check https://example.test/${"long".repeat(20)}`, "None");
  },

  async tools({ chat, acp }) {
    await acp.use(
      scenario(async (t) => {
        const input = { path: DIFF.path };
        await t.tool({ name: "edit", title: "Edit total.ts", kind: "edit", input, diff: DIFF });
        const output = `\x1b[32m✓\x1b[0m rounds\n\x1b[31m✗\x1b[0m adds tax\n${"  at total\n".repeat(9)}`;
        const command = { command: "npm test" };
        await t.tool({ name: "shell", kind: "execute", input: command, error: output });
        await t.say("One test still fails.");
      }),
    );
    await finished(chat, "Round the total", "still fails");
  },

  approval: ({ chat }) => asked(chat, "deploy", "Allow"),

  async "approval with a reason"({ chat }) {
    await asked(chat, "refund", "Allow");
    await chat.approval.getByText("Give a reason").click();
    await chat.approval.getByRole("textbox").fill("Ask finance first");
  },

  async "edited approval"({ chat }) {
    await asked(chat, "refund", "Allow");
    await chat.button("Change input").click();
    await chat.approval.getByLabel("sum").fill("twenty");
  },

  async "crowded approval"({ chat, acp }) {
    const options = [
      { optionId: "always", name: "Always allow edits in this folder", kind: "allow_always" },
      { optionId: "once", name: "Allow", kind: "allow_once" },
      { optionId: "no", name: "Deny", kind: "reject_once" },
    ] as const;
    await acp.use(
      scenario(async (t) => {
        await t.plan([...PLAN]);
        await t.notice("This month's budget is nearly used up", "warning");
        const input = { path: DIFF.path };
        await t.tool({ name: "edit", input, diff: DIFF, approval: { options: [...options] } });
      }),
    );
    await asked(chat, "Round the total", "Deny");
    await chat.send("Then run the tests");
    await expect(chat.queue).toHaveCount(1);
  },

  choice: ({ chat }) => asked(chat, "survey", "large"),

  async question({ chat }) {
    await asked(chat, "survey", "large");
    await chat.button("large").click();
    await chat.approval.getByRole("textbox").fill("Ada Lovelace");
  },

  async form({ chat }) {
    await asked(chat, "form", "Submit");
    await chat.button("Submit").click();
    await expect(chat.approval.getByRole("alert")).toHaveCount(2);
  },

  link: ({ chat }) => asked(chat, "link", "Open example.com"),

  async answered({ chat }) {
    await asked(chat, "form", "Submit");
    await chat.approval.getByLabel("Admin's email").fill("ada@example.com");
    await chat.approval.getByLabel("Europe").check();
    await chat.button("Submit").click();
    await expect(chat.log).toContainText("port 443");
    await asked(chat, "deploy", "Allow");
    await chat.button("Later").click();
  },

  async endings({ chat }) {
    await chat.send("deploy");
    await chat.deny();
    await expect(chat.log).toContainText("Skipped");
    await asked(chat, "deploy", "Allow");
    await chat.stop();
    await finished(chat, "fail", "overloaded");
  },

  async "queue and notices"({ chat, page, acp }) {
    await acp.use(
      scenario(async (t) => {
        await t.say("Working on it.");
        await t.notice("A faster model is available");
        await t.notice("The search index could not be reached", "error");
        await t.gate("busy");
      }),
    );
    await chat.send("Find the invoice");
    await expect(page.getByRole("alert")).toHaveCount(2);
    await chat.send("Never mind");
    await chat.button("Remove from queue").click();
    await chat.send("Then send it to accounting, with a note on why it is late");
    await expect(chat.queue).toHaveCount(1);
  },

  async attachments({ chat, page }) {
    const attach = (...names: string[]) =>
      page
        .locator(".acp-composer input[type=file]")
        .setInputFiles(names.map((name) => ({ name, mimeType: "", buffer: Buffer.alloc(9000) })));
    await attach("contract.pdf");
    await finished(chat, "files", "5 rows");
    await attach("A very long name for the quarterly report.xlsx", "notes.txt");
    await expect(page.getByRole("progressbar")).toHaveCount(0);
  },

  async versions({ chat, page }) {
    await finished(chat, "edit", "template string");
    await chat.button("Edit").click();
    await page.getByRole("textbox", { name: "Edit message" }).fill("sources");
    await chat.button("Save").click();
    await expect(chat.log).toContainText("Postage");
    await finished(chat, "suggest", "ways to go on");
    await chat.button("Edit").last().click();
  },

  subagents: ({ chat }) => finished(chat, "team", "slow because of type checking"),

  async "one subagent"({ chat, page }) {
    await finished(chat, "team", "slow because of type checking");
    await page.getByRole("list", { name: "Agents" }).getByRole("button").first().click();
    await expect(chat.log).toContainText("I need measurements");
  },

  async room({ chat, page }) {
    await finished(chat, "@coder write a greeting", "Ask the reviewer");
    await finished(chat, "@reviewer check it", "deserves a test");
    await field(page).fill("@");
    await expect(page.getByRole("option", { name: "@coder" })).toBeVisible();
  },

  async commands({ page, acp }) {
    await acp.use(scenario(async () => {}, { commands: MANY_COMMANDS }));
    await page.reload();
    await field(page).fill("/");
    await expect(page.getByRole("option", { name: "/step0" })).toBeVisible();
  },

  async sessions({ chat, page, acp }) {
    await acp.seed({ title: "Why is order A-17 late, and who can tell me?", prompts: ["hello"] });
    await acp.seed({ title: "החזר על הזמנה", prompts: ["hello"] });
    await acp.seed({ title: "Ship 1.4.2", prompts: ["deploy"] });
    await acp.seed({ title: "An old question", prompts: ["hello"] });
    await page.setViewportSize({ width: 390, height: 664 });
    await chat.button("Sessions").click();
    await page.getByRole("group", { name: "An old question" }).getByLabel("Delete").click();
  },

  async offline({ chat, acp }) {
    await asked(chat, "deploy", "Allow");
    await acp.refuseConnections();
    await acp.dropSockets();
    await chat.send("Are you there?");
    await expect(chat.button("Retry now")).toBeVisible();
  },
};
