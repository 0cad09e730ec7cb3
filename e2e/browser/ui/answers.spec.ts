import AxeBuilder from "@axe-core/playwright";
import { expect, test } from "tantra-acp/playwright";
import { scenario } from "tantra-acp/server";
import { button, send } from "./page.js";

test("a half-filled form outlives a reload, and its answer stays in the transcript", async ({
  page,
  acp,
}) => {
  await page.goto(acp.playgroundUrl);
  await send(page, "form");
  await page.getByLabel("Admin's email").fill("ada@example.com");
  await page.getByLabel("Port", { exact: true }).fill("8443");
  await page.reload();
  await button(page, "Submit").click();
  await expect(page.getByRole("alertdialog").getByRole("alert")).toHaveText("This is required.");
  expect((await new AxeBuilder({ page }).include(".acp-ask").analyze()).violations).toEqual([]);

  await page.setViewportSize({ width: 320, height: 568 });
  await expect(button(page, "Submit")).toBeInViewport({ ratio: 1 });
  await page.getByLabel("Europe").check();
  await page.getByLabel("Port", { exact: true }).press("Enter");
  await expect(page.getByRole("log")).toContainText("set up on port 8443");
  await expect(page.getByRole("log")).toContainText("ada@example.com");
});

test("an edited call runs as edited, and the version that is shown outlives a reload", async ({
  page,
  acp,
}) => {
  const log = page.getByRole("log");
  await page.goto(acp.playgroundUrl);
  await send(page, "refund");
  await button(page, "Change input").click();
  await page.getByLabel("sum", { exact: true }).fill("20");
  await button(page, "Allow").click();
  await expect(log).toContainText("Refunded 20.");

  await button(page, "Edit").click();
  await page.getByRole("textbox", { name: "Edit message" }).fill("survey");
  await page.keyboard.press("Enter");
  await button(page, "large").click();
  await expect(page.getByRole("alertdialog")).toContainText("What name");
  await button(page, "Decline").click();
  await expect(log).toContainText("Declined");
  await expect(log).toContainText("What they did is not undone");

  await button(page, "Previous version").click();
  await expect(button(page, "Previous version")).toBeFocused();
  await expect(log).toContainText("Refunded 20.");
  await page.reload();
  await expect(log).toContainText("1 / 2");
  await expect(log).toContainText("Refunded 20.");
});

const echoForm = (field) =>
  scenario(async (t) => {
    const values = await t.form("How?", { type: "object", properties: { value: field } });
    await t.say(`Got ${JSON.stringify(values?.value)}.`);
  });

for (const [locale, typed] of [
  ["de-DE", "1,5"],
  ["ar-EG", "١٫٥"],
  ["ja-JP", "１．５"],
] as const) {
  test.describe(locale, () => {
    test.use({ locale });
    test(`${typed} from the user's own keypad is a number`, async ({ page, acp }) => {
      await acp.use(echoForm({ type: "number", minimum: 0 }));
      await page.goto(acp.playgroundUrl);
      await send(page, "go");
      await page.getByLabel("value").fill(typed);
      await button(page, "Submit").click();
      await expect(page.getByRole("log")).toContainText("Got 1.5.");
    });
  });
}

test.describe("in a German browser", () => {
  test.use({ locale: "de-DE" });

  test("an edited sum runs as the number that was meant, or not at all", async ({ page, acp }) => {
    await acp.use(
      scenario(async (t) => {
        const input = { sum: 1.125, lines: [{ rate: 2.125 }] };
        const call = await t.tool({ name: "refund", input, approval: { editable: true } });
        await t.say(`Ran ${call.input.sum} at ${call.input.lines[0]!.rate}.`);
      }),
    );
    await page.goto(acp.playgroundUrl);
    await send(page, "go");
    const dialog = page.getByRole("alertdialog");
    await expect(dialog.getByRole("definition").first()).toHaveText("1,125");
    await button(page, "Change input").click();
    const [sum, lines] = [page.getByLabel("sum", { exact: true }), page.getByLabel("lines")];
    await expect(sum).toHaveValue("1,125");
    for (const [field, typed, cause, cure] of [
      [sum, "1.000", /thousands separator/, "1000"],
      [sum, "2512292042121000001", /too many digits/, "1000,5"],
      [lines, '[{ "rate": 3.000 }]', /thousands separator/, "[]"],
      [lines, '[{ "rate": 2512292042121000001 }]', /too many digits/, '[{ "rate": 2.125 }]'],
    ] as const) {
      await field.fill(typed);
      await expect(dialog.getByRole("alert")).toHaveText(cause);
      await expect(button(page, "Allow")).toBeDisabled();
      await field.fill(cure);
    }
    await button(page, "Allow").click();
    await expect(page.getByRole("log")).toContainText("Ran 1000.5 at 2.125.");
  });

  test("a form says what is wrong, and sends only what was entered", async ({ page, acp }) => {
    const properties = {
      zip: { type: "string", pattern: "^[0-9]{5}$" },
      email: { type: "string", format: "email" },
      sum: { type: "number" },
      rate: { type: "number", default: 1.125 },
      copy: { type: "boolean" },
    } as const;
    await acp.use(
      scenario(async (t) =>
        t.say(JSON.stringify(await t.form("How?", { type: "object", properties }))),
      ),
    );
    await page.goto(acp.playgroundUrl);
    await send(page, "go");
    const fill = async (values: Record<string, string>): Promise<void> => {
      for (const [name, text] of Object.entries(values))
        await page.getByLabel(name, { exact: true }).fill(text);
      await button(page, "Submit").click();
    };
    await fill({ zip: "abc", email: "a@example,com", sum: "1.000" });
    await expect(page.getByRole("alertdialog").getByRole("alert")).toHaveText([
      /matches/,
      /email address/,
      /thousands separator/,
    ]);
    await fill({ zip: "10115", email: "", sum: "1000" });
    await expect(page.getByRole("log")).toContainText('{"zip":"10115","sum":1000,"rate":1.125}');
  });
});

test("in English, 1,500 is not taken for one and a half", async ({ page, acp }) => {
  await acp.use(echoForm({ type: "number" }));
  await page.goto(acp.playgroundUrl);
  await send(page, "go");
  await page.getByLabel("value").fill("1,500");
  await button(page, "Submit").click();
  await expect(page.getByRole("alert")).toHaveText("Enter a number.");
});

test("a date that is half entered is not left out of the answer", async ({ page, acp }) => {
  await acp.use(echoForm({ type: "string", format: "date" }));
  await page.goto(acp.playgroundUrl);
  await send(page, "go");
  const date = page.getByLabel("value");
  await date.pressSequentially("12");
  await button(page, "Submit").click();
  await expect(date).toBeFocused();
  await date.fill("2027-12-24");
  await button(page, "Submit").click();
  await expect(page.getByRole("log")).toContainText('Got "2027-12-24".');
});

test("one click opens the reason for typing", async ({ page, acp }) => {
  await page.goto(acp.playgroundUrl);
  await send(page, "refund");
  await page.getByText("Give a reason").click();
  await page.keyboard.type("Ask finance first\n");
  await expect(page.getByRole("log")).toContainText("denied by user: Ask finance first");
});

test("a held Enter opens an edit and does not save it, and Save says when it must wait", async ({
  page,
  acp,
}) => {
  await page.goto(acp.playgroundUrl);
  await send(page, "sources");
  await button(page, "Edit").focus();
  const editor = page.getByRole("textbox", { name: "Edit message" });
  await page.keyboard.down("Enter");
  await expect(editor).toBeFocused();
  await page.keyboard.down("Enter");
  await page.keyboard.up("Enter");

  await send(page, "slow");
  await expect(page.getByRole("log")).toContainText("You can save this once the agent is idle");
  await button(page, "Stop").click();
  await expect(button(page, "Save")).toBeEnabled();
  await expect(editor).toHaveValue("sources");
  expect(await acp.wireLog()).not.toContain("session/fork");
});
