import { expect, test } from "tantra-acp/playwright";
import { scenario } from "tantra-acp/server";
import { button, field, send } from "./page.js";

const twice = scenario(async (t) => {
  if (t.turn > 1) return;
  await t.gate("ask");
  const first = await t.approve("First?");
  const second = await t.approve("Second?");
  await t.say(`Answers: ${first} ${second}`);
});

test.beforeEach(({ acp }) => acp.use(twice));

test("an approval takes neither the focus nor a key from the user who types", async ({
  page,
  acp,
}) => {
  await page.goto(acp.playgroundUrl);
  await send(page, "go");
  await acp.reached("ask");
  await page.keyboard.type("draft");
  await acp.release("ask");
  await expect(button(page, "Allow")).toBeEnabled();

  await page.keyboard.type(" 1");
  await expect(field(page)).toBeFocused();
  await expect(field(page)).toHaveValue("draft 1");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("list", { name: "Queued prompts" })).toContainText("draft 1");
  expect(await acp.answers()).toEqual([]);
});

test("the keyboard alone answers, and the focus returns to the composer", async ({ page, acp }) => {
  await acp.release("ask");
  await page.goto(acp.playgroundUrl);
  await send(page, "go");
  for (const name of ["First?", "Second?"]) {
    const dialog = page.getByRole("alertdialog", { name });
    const deny = button(dialog, "Deny");
    await expect(deny).toBeEnabled();
    await expect(field(page)).toBeFocused();
    await page.keyboard.press("Shift+Tab");
    await expect(dialog.locator(".acp-ask-reason summary")).toBeFocused();
    await page.keyboard.press("Shift+Tab");
    await expect(deny).toBeFocused();
    await page.keyboard.press("Enter");
  }
  await expect(page.getByRole("log")).toContainText("Answers: false false");
});

test("a click that was on its way when an approval appeared does not answer it", async ({
  page,
  acp,
}) => {
  // Holds back the timer that wakes the buttons, however slow the machine is.
  await page.clock.install();
  await page.goto(acp.playgroundUrl);
  await send(page, "go");
  await acp.reached("ask");
  await page.clock.pauseAt(await page.evaluate(() => Date.now() + 2000));
  await acp.release("ask");
  const allow = button(page, "Allow");
  await expect(async () => {
    await page.clock.runFor(20);
    expect(await allow.count()).toBe(1);
  }).toPass({ intervals: [20] });

  await allow.click({ force: true });
  await page.mouse.down();
  await page.clock.resume();
  await expect(allow).toBeEnabled();
  await page.mouse.up();
  // The second click of a double click.
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });

  await button(page.getByRole("alertdialog", { name: "First?" }), "Deny").click();
  await button(page.getByRole("alertdialog", { name: "Second?" }), "Allow").click();
  await expect(page.getByRole("log")).toContainText("Answers: false true");
});

test("on a phone, a huge approval leaves its buttons and Stop in view", async ({ page, acp }) => {
  await acp.use(
    scenario(async (t) => {
      await t.plan([{ content: "Write" }, { content: "Check" }]);
      await t.tool({ name: "write", input: { text: "word ".repeat(2000) }, approval: true });
    }),
  );
  await page.setViewportSize({ width: 390, height: 664 });
  await page.goto(acp.playgroundUrl);
  await send(page, "go");
  await expect(button(page, "Allow")).toBeInViewport({ ratio: 1 });
  await expect(button(page, "Stop")).toBeInViewport({ ratio: 1 });
});

test("whatever crowds an approval, its subject and buttons are in view", async ({ page, acp }) => {
  const always = `Always allow ${"commands that start with npm run deploy, ".repeat(6)}`;
  const options = [
    { optionId: "always", name: always, kind: "allow_always" },
    { optionId: "once", name: "Allow", kind: "allow_once" },
    { optionId: "no", name: "Deny", kind: "reject_once" },
  ] as const;
  await acp.use(
    scenario(async (t) => {
      await t.plan([{ content: "Build" }, { content: "Ship" }, { content: "Check" }]);
      for (let count = 1; count <= 7; count++) await t.notice(`Warning ${count}`, "warning");
      const input = { command: "rm -rf build", notes: "word ".repeat(200) };
      await t.tool({ name: "shell", input, approval: { options: [...options] } });
    }),
  );
  await page.goto(acp.playgroundUrl);
  await send(page, "go");
  await expect(button(page, "Allow")).toBeEnabled();
  await send(page, "queued");
  await field(page).fill("a long\ndraft\n".repeat(5));

  const dialog = page.getByRole("alertdialog");
  for (const [width, height] of [
    [1280, 720],
    [844, 390],
    [390, 664],
    [320, 568],
  ] as const) {
    await page.setViewportSize({ width, height });
    for (const control of [
      ...(await dialog.locator(".acp-ask-options button").all()),
      button(page, "Stop"),
    ])
      await expect(control, `${width}×${height}`).toBeInViewport({ ratio: 0.99 });
    const subject = await dialog.getByRole("group", { name: "Details" }).boundingBox();
    expect(subject?.height, `${width}×${height}`).toBeGreaterThanOrEqual(50);
  }
});
