import { expect, test } from "tantra-acp/playwright";
import { scenario } from "tantra-acp/server";
import { button, nextFrames, send } from "./page.js";

const scrollTop = (log) => log.evaluate((element) => element.scrollTop);
const gap = (log) => log.evaluate((box) => box.scrollHeight - box.clientHeight - box.scrollTop);

const parts = scenario(async (t) => {
  for (const part of ["one", "two", "three"]) {
    await t.say(`${"A paragraph.\n\n".repeat(40)}End of ${t.text} ${part}.\n\n`);
    if (t.turn === 1) await t.gate(part);
  }
});

test("the view stays when the reader scrolls up 40 px, and follows again at the end", async ({
  page,
  acp,
}) => {
  await acp.use(parts);
  await page.goto(acp.playgroundUrl);
  await send(page, "part");
  const log = page.getByRole("log");
  await expect(log.getByText("End of part one.")).toBeInViewport();

  await log.hover();
  await page.mouse.wheel(0, -40);
  await expect.poll(() => gap(log)).toBe(40);
  const reading = await scrollTop(log);
  await acp.release("one");
  await expect(log).toContainText("End of part two.");
  await nextFrames(page);
  expect(await scrollTop(log)).toBe(reading);

  await page.mouse.wheel(0, 10_000);
  await expect(button(page, "Jump to latest")).toBeHidden();
  await acp.release("two");
  await expect(log.getByText("End of part three.")).toBeInViewport();
});

test("the keyboard scrolls the log, and the jump button or a prompt brings the end back", async ({
  page,
  acp,
}) => {
  await acp.use(parts);
  for (const gate of ["one", "two", "three"]) await acp.release(gate);
  await page.goto(acp.playgroundUrl);
  await send(page, "part");
  const log = page.getByRole("log");
  const end = log.getByText("End of part three.");
  await expect(end).toBeInViewport();

  await log.press("Home");
  await expect.poll(() => scrollTop(log)).toBe(0);
  await button(page, "Jump to latest").click();
  await expect(end).toBeInViewport();

  await log.press("Home");
  await expect.poll(() => scrollTop(log)).toBe(0);
  await send(page, "more");
  await expect(log.getByText("End of more three.")).toBeInViewport();
});

test("10,000 entries keep only the nearby rows in the page, and scroll without jumps", async ({
  page,
  acp,
}) => {
  test.slow();
  await acp.use(
    scenario(async (t) => {
      for (let row = 1; row <= 10_000; row += 1) {
        await t.say([`Row ${row}.${"\n\nMore.".repeat(row % 4)}`]);
        await t.endMessage();
      }
    }),
  );
  const sessionId = await acp.seed({ prompts: ["start"] });
  await page.goto(`${acp.playgroundUrl}?session=${sessionId}`);
  const log = page.getByRole("log");
  const rows = log.getByText(/^Row \d+\.$/);
  await expect(log.getByText("Row 10000.")).toBeInViewport({ timeout: 60_000 });
  expect(await rows.count()).toBeLessThan(100);

  // Rows above come in with other heights than were guessed, and what is in view must not move.
  for (let step = 0; step < 20; step += 1) {
    const drift = await log.evaluate(async (box) => {
      const { top } = box.getBoundingClientRect();
      const seen = [...box.querySelectorAll("p")].find((p) => p.getBoundingClientRect().top > top)!;
      const before = seen.getBoundingClientRect().top;
      box.scrollTop -= 400;
      for (let frame = 0; frame < 5; frame += 1) await new Promise(requestAnimationFrame);
      return seen.getBoundingClientRect().top - before - 400;
    });
    expect(Math.abs(drift)).toBeLessThan(2);
  }

  await log.evaluate((box) => box.scrollTo(0, 0));
  await expect(log.getByText("Row 1.")).toBeInViewport();
  await expect.poll(() => rows.count()).toBeLessThan(100);
  await button(page, "Jump to latest").click();
  await expect(log.getByText("Row 10000.")).toBeInViewport();
});

test("in a parent with no height, the chat fills the window and the log scrolls", async ({
  page,
  acp,
}) => {
  await acp.use(parts);
  await page.goto(acp.playgroundUrl);
  await page.addStyleTag({
    content:
      "body .pg, body .pg-panes, body .pg-pane { display: block; height: auto } body .pg-bar { display: none }",
  });
  await send(page, "part");
  await expect(page.getByText("End of part one.")).toBeInViewport();
  const { height } = page.viewportSize()!;
  expect(await page.getByRole("navigation").boundingBox()).toMatchObject({ y: 0, height });
});
