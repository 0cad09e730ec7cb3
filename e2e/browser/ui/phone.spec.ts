import { scenario } from "tantra-acp/server";
import { expect, test } from "../../support/chat.js";
import { nextFrames } from "./page.js";

test.use({ hasTouch: true, isMobile: true, viewport: { width: 390, height: 664 } });

test("a plan starts folded to its current step, and stays as the user leaves it", async ({
  page,
  acp,
  chat,
}) => {
  await acp.use(
    scenario(async (t) => {
      await t.plan([{ content: "Read", status: "in_progress" }, { content: "Write" }]);
      await t.gate("read");
      await t.plan([{ content: "Read", status: "completed" }, { content: "Write" }]);
    }),
  );
  await chat.send("go");
  const head = page.locator(".acp-panel > summary");
  const steps = page.getByRole("list", { name: "Plan" });
  await expect(head).toHaveAccessibleName("Plan 0/2 Read");
  await expect(steps).toBeHidden();

  await head.tap();
  await acp.release("read");
  await expect(head).toHaveAccessibleName("Plan 1/2");
  await expect(steps).toBeVisible();
});

test("Edit and Regenerate come and go with a turn, and move no text", async ({ page, chat }) => {
  const heights = () =>
    chat.log
      .locator(".acp-row")
      .evaluateAll((rows) => rows.slice(0, 3).map((row) => row.clientHeight));
  await chat.send("fail");
  await expect(chat.button("Regenerate")).toBeVisible();
  const idle = await heights();
  await chat.send("slow");
  await expect(chat.button("Edit")).toBeHidden();
  await nextFrames(page);
  expect(await heights()).toEqual(idle);
});

test("an ask that was put off opens at a tap anywhere on its bar", async ({ page, chat }) => {
  await chat.send("deploy");
  await chat.button("Later").tap();
  await expect(chat.approval).toBeHidden();
  await page.locator(".acp-ask").tap({ position: { x: 60, y: 20 } });
  await expect(chat.approval).toBeVisible();
});

test("the plan makes way for an open ask", async ({ page, acp, chat }) => {
  await acp.use(
    scenario(async (t) => {
      await t.plan([{ content: "Deploy" }]);
      await t.tool({ name: "deploy", approval: { title: "Deploy now?" } });
    }),
  );
  await chat.send("go");
  const plan = page.locator(".acp-panel");
  await expect(chat.approval).toBeVisible();
  await expect(plan).toBeHidden();
  await chat.button("Later").tap();
  await expect(plan).toBeVisible();
});

test("the list's button counts the other sessions that wait, and not the open one", async ({
  page,
  acp,
  chat,
}) => {
  await acp.seed({ title: "Release", prompts: ["deploy"] });
  await chat.send("refund");
  await expect(page.getByText("Waiting for you (2)")).toBeAttached();
  await expect(page.locator(".acp-sessions-badge")).toHaveText("1");
});

test("above the keyboard, the field in use and its button stay in view", async ({ page, chat }) => {
  await page.addStyleTag({ content: ".pg-bar > * { display: none !important }" });
  const answers = [
    { prompt: "survey", opener: "large", field: "Your answer", button: "Submit" },
    { prompt: "form", opener: "Admin's email", field: "Admin's email", button: "Submit" },
    { prompt: "refund", opener: "Give a reason", field: "Why are you denying it?", button: "Deny" },
    { prompt: "refund", opener: "Change input", field: "sum", button: "Allow" },
  ];
  for (const { prompt, opener, field, button } of answers) {
    await page.setViewportSize({ width: 390, height: 664 });
    await chat.send(prompt);
    await chat.approval.getByText(opener).tap();
    await page.setViewportSize({ width: 390, height: 350 });
    const input = chat.approval.getByLabel(field);
    await input.pressSequentially("12");
    await expect(input, field).toBeInViewport({ ratio: 0.8 });
    await expect(chat.button(button), field).toBeInViewport({ ratio: 0.99 });
    await chat.stop();
    await expect(chat.button("Stop")).toBeHidden();
  }
});

test("many choices leave the question whole", async ({ acp, chat }) => {
  const question = "Where should it go? This cannot be changed once the parcel has left us.";
  const choices = Array.from({ length: 12 }, (_, at) => `The address on file, number ${at + 1}`);
  await acp.use(scenario(async (t) => t.say(await t.choose(question, choices))));
  await chat.send("go");
  const title = chat.approval.getByText(question);
  await expect(title).toBeInViewport({ ratio: 1 });
  expect(await title.evaluate((box) => box.scrollHeight - box.clientHeight)).toBe(0);
  await chat.button(choices[11]!).tap();
  await expect(chat.replies).toContainText("number 12");
});

test("a long first prompt that waits leaves the composer in view", async ({ acp, chat }) => {
  await acp.refuseConnections();
  await acp.dropSockets();
  await chat.send("A long pasted text. ".repeat(200));
  await expect(chat.button("Undo")).toBeInViewport({ ratio: 1 });
  await expect(chat.button("Send")).toBeInViewport({ ratio: 1 });
});

test("above the keyboard, the edit of a long prompt shows its Save", async ({ page, chat }) => {
  await page.addStyleTag({ content: ".pg-bar > * { display: none !important }" });
  await chat.send("A long pasted text. ".repeat(60));
  await chat.button("Edit").tap();
  await page.setViewportSize({ width: 390, height: 350 });
  await chat.log.evaluate((log) => log.scrollTo(0, 0));
  await expect(chat.button("Save")).toBeInViewport({ ratio: 0.99 });
  await expect(chat.button("Jump to latest")).toBeHidden();
});
