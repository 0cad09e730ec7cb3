import { AxeBuilder } from "@axe-core/playwright";
import { expect, test } from "tantra-acp/playwright";
import { room, scenario } from "tantra-acp/server";
import { button, field, send } from "./page.js";

const select = (name, ...values) => ({
  configId: name.toLowerCase(),
  name,
  type: "select" as const,
  currentValue: values[0],
  options: values.map((value) => ({ value, name: value })),
});

function member(name, used) {
  const agent = scenario(
    async (t) => {
      if (t.text === "work") return t.gate("never");
      await t.usage({ used, size: 100, cost: { amount: used / 100, currency: "USD" } });
      if (t.text === "ask") await t.ask("Which branch?");
      await t.say("Done.");
    },
    { identity: { name } },
  );
  const configOptions = [
    select("Mode", "Default", "Plan"),
    select("Model", "Default", "Large"),
    select("Effort", "Default", "High"),
  ];
  return { ...agent, configOptions };
}

test("in a room, pickers, meters and asks each name their member", async ({ page, acp }) => {
  await acp.use(room({ members: { coder: member("Coder", 20), qa: member("Reviewer", 90) } }));
  await page.goto(acp.playgroundUrl);
  const rows = page.locator(".acp-member-options");
  await expect(rows).toHaveText([/^Coder\s*Mode/, /^Reviewer\s*Mode/]);
  await rows
    .last()
    .getByRole("combobox", { name: "Reviewer: Mode", exact: true })
    .selectOption("Plan");
  await field(page).fill("@");
  await expect(page.getByRole("listbox").getByRole("option")).toHaveText([/Coder/, /Reviewer/]);

  await send(page, "@coder go");
  await send(page, "@qa ask");
  await expect(page.getByRole("alertdialog")).toHaveAccessibleDescription(/from Reviewer/);
  await expect(page.locator(".acp-usage")).toHaveText(["Coder20%0.20 USD", "Reviewer90%0.90 USD"]);
  await expect(page.getByLabel("Reviewer: Mode", { exact: true })).toHaveValue("Plan");
  await expect(page.getByLabel("Coder: Mode", { exact: true })).toHaveValue("Default");
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);

  await button(page, "Stop").click();
  await expect(page.locator(".acp-asked")).toContainText(/^Reviewer\s*Which branch\?/);
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 375, height: 667 }, hasTouch: true, isMobile: true });

  test("12 members at work hide neither a picker nor the transcript", async ({ page, acp }) => {
    const ids = Array.from({ length: 12 }, (_, at) => `m${at + 1}`);
    const members = ids.map((id, at) => [id, member(`Member ${at + 1}`, 8 * at)]);
    await acp.use(room({ members: Object.fromEntries(members) }));
    await page.goto(acp.playgroundUrl);
    const everyone = ids.map((id) => `@${id}`).join(" ");
    await send(page, `/task ${everyone} work`);
    await send(page, `${everyone} go`);
    await expect(page.locator(".acp-roster > li")).toHaveCount(12);
    await expect(page.getByRole("meter")).toHaveCount(12);
    // The panels make way for a menu.
    await field(page).fill("@");
    await expect(page.locator(".acp-aside")).toBeHidden();
    await field(page).clear();
    await expect(page.locator(".acp-aside")).toBeVisible();

    await expect(field(page)).toBeInViewport({ ratio: 1 });
    await expect(button(page, "Send")).toBeInViewport({ ratio: 1 });
    expect((await page.getByRole("log").boundingBox())!.height).toBeGreaterThan(120);
    await expect(page.getByLabel("Member 1: Mode", { exact: true })).toBeInViewport({ ratio: 1 });
    // A tap fails on what something else covers.
    await page.getByLabel("Member 12: Effort").tap({ trial: true });
    for (const id of ["m1", "m12"]) {
      await field(page).fill("@");
      await expect(page.getByRole("listbox")).toBeInViewport({ ratio: 1 });
      await page.getByRole("option", { name: new RegExp(`@${id}$`) }).tap();
      await expect(field(page)).toHaveValue(`@${id} `);
    }

    await page.setViewportSize({ width: 667, height: 375 });
    await expect(field(page)).toBeInViewport({ ratio: 1 });
    await expect(button(page, "Send")).toBeInViewport({ ratio: 1 });
  });
});
