import { expect, test } from "tantra-acp/playwright";
import { scenario } from "tantra-acp/server";
import { button, nextFrames, send } from "./page.js";

const scrollTop = (log) => log.evaluate((element) => element.scrollTop);
const gap = (log) => log.evaluate((box) => box.scrollHeight - box.clientHeight - box.scrollTop);

const topOf = (locator) => locator.evaluate((element) => element.getBoundingClientRect().top);

async function scrollUpTo(log, row) {
  while (!(await row.isVisible())) {
    await log.evaluate((box) => box.scrollBy(0, -500));
    await nextFrames(log.page());
  }
  await row.evaluate((element) => element.scrollIntoView({ block: "center" }));
  await nextFrames(log.page());
}

/** So many messages, of several heights. */
const numbered = (count) =>
  scenario(async (t) => {
    for (let row = 1; row <= count; row += 1) {
      await t.say([`Row ${row}.${"\n\nMore.".repeat(row % 4)}`]);
      await t.endMessage();
    }
  });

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
  await acp.use(numbered(10_000));
  const sessionId = await acp.seed({ prompts: ["start"] });
  await page.goto(`${acp.playgroundUrl}?session=${sessionId}&history=all`);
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

test("a long result that is opened at the end unfolds downward", async ({ page, acp }) => {
  const result = Array.from({ length: 80 }, (_, line) => `Line ${line + 1}`).join("\n");
  await acp.use(
    scenario(async (t) => {
      await t.say(["A paragraph.\n\n".repeat(40)]);
      await t.tool({ name: "read_log", result });
    }),
  );
  await page.goto(`${acp.playgroundUrl}?session=${await acp.seed({ prompts: ["go"] })}`);
  const log = page.getByRole("log");
  const card = log.locator('[data-kind="tool"]');
  await expect(card).toBeInViewport({ ratio: 1 });
  const before = await topOf(card);

  await card.locator("[aria-expanded=false]").click();
  await expect(card).toContainText("Line 80");
  await nextFrames(page);
  expect(await topOf(card)).toBe(before);
  expect(await gap(log)).toBeGreaterThan(100);
});

/** Streams paragraphs until the page has gone. */
const torrent = scenario(async (t) => {
  for (let n = 1; ; n += 1) await t.say([`Paragraph ${n}.\n\n`, "And more.\n\n"], { pace: 10 });
});

test("in a fast stream, End and the wheel each bring the reader back to following", async ({
  page,
  acp,
}) => {
  await acp.use(torrent);
  await page.goto(acp.playgroundUrl);
  await send(page, "go");
  const log = page.getByRole("log");
  const jump = button(page, "Jump to latest");
  await expect(log).toContainText("Paragraph 30.");
  await log.hover();

  const returns = [() => log.press("End"), () => page.mouse.wheel(0, 100_000)];
  for (const back of [...returns, ...returns]) {
    await page.mouse.wheel(0, -300);
    await expect(jump).toBeVisible();
    await back();
    await expect(jump).toBeHidden();
    const reached = await scrollTop(log);
    await expect.poll(() => scrollTop(log)).toBeGreaterThan(reached + 200);
  }
});

test("a selection stays while its block streams on, and after its row has scrolled far away", async ({
  page,
  acp,
}) => {
  await acp.use(
    scenario(async (t) => {
      await t.say("Keep these words ");
      await t.gate("selected");
      await t.say("while **more** of them arrive.\n\nAnd another paragraph.", { pace: 20 });
      await t.tools(Array(300).fill({ name: "read" }));
      await t.say("Finished.");
    }),
  );
  await page.goto(acp.playgroundUrl);
  await send(page, "go");
  const log = page.getByRole("log");
  await log.getByText("Keep these words").evaluate((block) => {
    const text = document.createTreeWalker(block, NodeFilter.SHOW_TEXT).nextNode()!;
    getSelection()!.setBaseAndExtent(text, 5, text, 10);
  });
  await acp.release("selected");
  await expect(log.getByText("Finished.")).toBeInViewport();
  await expect.poll(() => log.locator(".acp-row").count()).toBeLessThan(150);
  expect(await page.evaluate(() => String(getSelection()))).toBe("these");
});

test("text stays put when something above it in the same message grows", async ({ page, acp }) => {
  await acp.use(parts);
  await page.goto(acp.playgroundUrl);
  await send(page, "part");
  const log = page.getByRole("log");
  await expect(log.getByText("End of part one.")).toBeInViewport();
  await log.hover();
  await page.mouse.wheel(0, -200);
  await expect.poll(() => gap(log)).toBe(200);

  const paragraphs = log.getByText("A paragraph.");
  await expect(paragraphs.nth(30)).toBeInViewport();
  const before = await topOf(paragraphs.nth(30));
  // As an image does when it has loaded.
  await paragraphs.first().evaluate((block) => (block.style.height = "333px"));
  await nextFrames(page);
  expect(Math.abs((await topOf(paragraphs.nth(30))) - before)).toBeLessThan(1);
});

test("the reader's place outlasts another session and a reload", async ({ page, acp }) => {
  await acp.use(numbered(300));
  const sessionId = await acp.seed({ prompts: ["start"] });
  await page.goto(`${acp.playgroundUrl}?session=${sessionId}`);
  const log = page.getByRole("log");
  await expect(log.getByText("Row 300.")).toBeInViewport();
  const row = log.getByText("Row 220.");
  await scrollUpTo(log, row);
  const before = await topOf(row);
  const moved = async () => Math.abs((await topOf(row)) - before);

  await button(page, "New session").click();
  await expect(row).toBeHidden();
  await page
    .getByRole("navigation")
    .getByRole("listitem")
    .last()
    .getByRole("button")
    .first()
    .click();
  await expect.poll(moved).toBeLessThan(1);
  await page.reload();
  await expect.poll(moved).toBeLessThan(1);

  await button(page, "Jump to latest").click();
  await expect(log).toBeFocused();
  await page.reload();
  await expect(log.getByText("Row 300.")).toBeInViewport();
});

for (const end of ["streams on", "is still"]) {
  test(`scrolling up loads earlier pages, and no frame moves the text, while the end ${end}`, async ({
    page,
    acp,
  }) => {
    test.slow();
    const rows = numbered(330);
    await acp.use({ run: (turn) => (turn.number === 1 ? rows : torrent).run(turn) });
    await page.goto(`${acp.playgroundUrl}?session=${await acp.seed({ prompts: ["First words"] })}`);
    const log = page.getByRole("log");
    await expect(log.getByText("Row 330.")).toBeInViewport();
    expect(await log.locator(".acp-row").count()).toBeLessThanOrEqual(50);
    if (end === "streams on") {
      await send(page, "go");
      await expect(log).toContainText("Paragraph 1.");
    }

    const drift = await log.evaluate(async (box) => {
      // Observers run in the order of their making, so this one sees each frame as it is painted.
      let [seen, before, worst] = [undefined, 0, 0];
      const top = () => seen.getBoundingClientRect().top;
      const observer = new ResizeObserver(() => {
        if (seen) worst = Math.max(worst, Math.abs(top() - before));
      });
      observer.observe(box.firstElementChild!);
      // In a frame's callback, new rows have moved the text and the log has not yet undone that.
      const corrected = () =>
        new Promise((resolve) =>
          new ResizeObserver((_entries, once) => resolve(once.disconnect())).observe(box),
        );
      // Long steps, which often end at the very top, where a browser's own anchoring does not work.
      while (box.scrollTop > 0 || box.querySelector(".acp-earlier")) {
        box.scrollBy(0, -1500);
        // A reader's scroll is reported in the frame that shows it, and a script's one frame later.
        box.dispatchEvent(new Event("scroll"));
        const view = box.getBoundingClientRect();
        seen = [...box.querySelectorAll("p")].find((p) => {
          const { top: y } = p.getBoundingClientRect();
          return y > view.top && y < view.bottom;
        });
        before = seen && top();
        for (let frame = 0; frame < 6; frame += 1) await new Promise(requestAnimationFrame);
        await corrected();
      }
      return worst;
    });
    expect(drift).toBeLessThan(1.5);
    await expect(log.getByText("First words")).toBeInViewport();
  });
}
