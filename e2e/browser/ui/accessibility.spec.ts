import { AxeBuilder } from "@axe-core/playwright";
import { expect, test } from "tantra-acp/playwright";
import { scenario } from "tantra-acp/server";
import { button, field, send } from "./page.js";

const MARKDOWN = `# Report

Some **text**, \`code\` and [a link](https://example.test/${"long".repeat(40)}).

- [x] done
- [ ] open

| Name | Value |
| --- | --- |
| ${"wide".repeat(40)} | 1 |

\`\`\`ts
const line = "${"wide ".repeat(40)}";
\`\`\`

> Quoted`;

const everything = {
  ...scenario(
    async (t) => {
      if (t.turn === 1) throw new Error("It broke\non two lines");
      await t.title("Everything");
      await t.usage({ used: 90, size: 100 });
      await t.plan([{ content: "Read", status: "completed" }, { content: "Write" }]);
      await t.think("A thought.");
      await t.say(MARKDOWN);
      await t.cite({ url: "https://example.test/a", title: "Long title ".repeat(9) });
      await t.compact("A summary.");
      await t.spawn("worker", "Help out.");
      await t.tool({ name: "test", progress: ["running"], error: "failed\n".repeat(9) });
      await t.notice("A warning", "warning");
      const diff = { path: "/a.ts", oldText: "same\nold\n", newText: "same\nnew\n" };
      await t.tool({ name: "edit", input: { path: "/a.ts" }, diff, approval: true });
      await t.ask("Anything else?");
    },
    {
      models: ["small", "large"],
      suggestions: ["Start here"],
      commands: Array.from({ length: 30 }, (_, at) => ({
        name: `step${at}`,
        description: "Does it",
        hint: "file",
      })),
      subagents: { worker: scenario((t) => t.gate("busy")) },
    },
  ),
  members: [{ id: "coder", name: "Coder", description: "Writes code" }],
};

async function expectAccessible(page) {
  const { violations } = await new AxeBuilder({ page }).analyze();
  const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  expect(found).toEqual([]);
  const overflowing = await page
    .locator("html, .pg-panes, .acp-main, [role=log]")
    .evaluateAll((boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).length);
  expect(overflowing).toBe(0);
}

for (const colorScheme of ["light", "dark"] as const) {
  for (const width of [1280, 390]) {
    test(`axe finds nothing, and nothing overflows: ${colorScheme}, ${width} px`, async ({
      page,
      acp,
    }) => {
      test.slow();
      await acp.use(everything);
      await page.emulateMedia({ colorScheme });
      // Tall, because axe judges contrast only for what is in view.
      await page.setViewportSize({ width, height: 2000 });
      await page.goto(acp.playgroundUrl);
      await expect(field(page)).toBeVisible();
      await expectAccessible(page);

      await send(page, "fail");
      await send(page, "go");
      await expect(button(page, "Allow")).toBeEnabled();
      await send(page, "queued");
      await field(page).fill("@");
      await expect(page.getByRole("option", { name: "Coder" })).toBeVisible();
      await expectAccessible(page);

      await button(page, "Remove from queue").click();
      await field(page).fill("/");
      await expect(page.getByRole("option", { name: "/step0" })).toBeVisible();
      await expectAccessible(page);

      await field(page).clear();
      await button(page, "Allow").click();
      await button(page, "Second client").click();
      await button(page, "Wire").click();
      await expect(button(page, "Take control")).toBeVisible();
      await expectAccessible(page);

      await button(page, "Offline").click();
      await button(page, "Sessions").click();
      await expect(button(page, "Retry now").last()).toBeVisible();
      await expectAccessible(page);
    });
  }
}

test("a forced theme wins over the system's", async ({ page, acp }) => {
  await page.emulateMedia({ colorScheme: "light" });
  await page.goto(acp.playgroundUrl);
  const chat = page.locator(".acp-chat");
  await expect(chat).toHaveCSS("background-color", "rgb(255, 255, 255)");
  await page.locator("html").evaluate((html) => html.setAttribute("data-acp-theme", "dark"));
  await expect(chat).toHaveCSS("background-color", "rgb(22, 23, 27)");
});
