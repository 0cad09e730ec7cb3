import { scenario } from "tantra-acp/server";
import { expect, test } from "../../support/chat.js";
import { button, field } from "./page.js";

const sessions = (page) => page.getByRole("navigation").getByRole("listitem");

test("a mention is inserted, takes no other word, and can be undone", async ({ page, chat }) => {
  await chat.button("New session").click();
  await expect(page.getByPlaceholder("or @ an agent")).toBeFocused();
  for (const [text, before, typed, result] of [
    ["don't delete the tests", 0, "@", "@coder don't delete the tests"],
    ["请检查测试", 1, "＠ｒ", "请 @reviewer 检查测试"],
    ["ask @coder now", 6, "o", "ask @coder oder now"],
  ] as const) {
    await field(page).fill(text);
    await field(page).evaluate(
      (box: HTMLTextAreaElement, at) => box.setSelectionRange(at, at),
      before,
    );
    await page.keyboard.type(typed);
    await page.keyboard.press("Enter");
    await expect(field(page)).toHaveValue(result);
    await page.keyboard.press("ControlOrMeta+z");
    await expect(field(page)).toHaveValue(text.slice(0, before) + typed + text.slice(before));
  }
});

test("New session puts the focus in the composer, and is not made twice", async ({
  page,
  chat,
}) => {
  await chat.button("New session").dblclick();
  await page.keyboard.type("a whole sentence");
  await expect(sessions(page)).toHaveCount(1);
  await chat.button("New session").click();
  await expect(field(page)).toHaveValue("a whole sentence");
  await page.keyboard.press("Enter");
  await expect(chat.prompts).toHaveText(["a whole sentence"]);

  await chat.button("New session").click();
  await expect(sessions(page)).toHaveCount(2);
  await expect(page).toHaveURL(/session=/);
  const empty = page.url();
  await page.getByRole("button", { name: /^a whole sentence/ }).click();
  await chat.button("New session").click();
  await expect(page).toHaveURL(empty);
  await expect(sessions(page)).toHaveCount(2);
});

test("each draft stays with what it was typed for, through switches and reloads", async ({
  page,
  chat,
}) => {
  const answer = page.getByRole("textbox", { name: "Your answer" });
  const survey = page.getByRole("navigation").getByRole("button", { name: /^survey/ });
  const blankPage = page.url();
  await chat.send("survey");
  await chat.button("small").click();
  await answer.fill("Ada Lov");
  await field(page).fill("for the survey");

  await page.goto(blankPage);
  await field(page).fill("for a new chat");
  await survey.click();
  await page.reload();
  await expect(answer).toHaveValue("Ada Lov");
  await expect(field(page)).toHaveValue("for the survey");
  await page.goto(blankPage);
  await expect(field(page)).toHaveValue("for a new chat");

  await survey.click();
  await chat.button("Submit").click();
  await expect(chat.log).toContainText("One small for Ada Lov.");
  expect(await page.evaluate(() => Object.values(sessionStorage))).not.toContain("Ada Lov");
});

test("after an answer, the next question has the focus", async ({ page, chat }) => {
  await chat.send("survey");
  await chat.button("large").click();
  await expect(page.getByRole("textbox", { name: "Your answer" })).toBeFocused();
  await page.keyboard.type("Ada\n");
  await expect(chat.log).toContainText("One large for Ada.");
  await expect(field(page)).toBeFocused();
});

test("a question leaves the focus with a user who has gone on typing", async ({
  page,
  acp,
  chat,
}) => {
  await acp.use(
    scenario(async (t) => {
      await t.approve("Go on?");
      await t.gate("between");
      await t.ask("Name?");
    }),
  );
  await chat.send("go");
  await chat.allow();
  await expect(field(page)).toBeFocused();
  await page.keyboard.type("also ");
  await acp.release("between");
  await expect(page.getByRole("textbox", { name: "Your answer" })).toBeVisible();
  await page.keyboard.type("this");
  await expect(field(page)).toHaveValue("also this");
});

test("a double click removes one prompt, and what is dropped can be restored", async ({
  page,
  chat,
}) => {
  for (const text of ["slow", "one", "two", "three"]) await chat.send(text);
  await expect(chat.queue).toHaveCount(3);
  await button(chat.queue.last(), "Remove from queue").dblclick({ delay: 150 });
  const removed = page.getByRole("list", { name: "Removed prompts" }).getByRole("listitem");
  await expect(removed).toContainText(["three"]);
  await expect(chat.queue).toContainText(["one", "two"]);
  await expect(field(page)).toBeFocused();

  await page.keyboard.type("draft");
  await chat.stop();
  await expect(removed).toContainText(["three", "one", "two"]);
  await button(removed.nth(1), "Restore").click();
  await expect(field(page)).toHaveValue("draft\none");
  await expect(removed).toHaveCount(2);
});

test("the second half of a double click does nothing to what has moved under it", async ({
  page,
  chat,
}) => {
  await chat.button("Sources for the return policy").dblclick();
  await chat.button("Edit").dblclick({ delay: 100 });
  await page.keyboard.type(", please");
  const editor = page.getByRole("textbox", { name: "Edit message" });
  await expect(editor).toHaveValue("Sources for the return policy, please");
  await chat.button("Cancel").dblclick({ delay: 100 });
  await expect(editor).toBeHidden();

  await chat.send("refund");
  await chat.button("Change input").dblclick({ delay: 100 });
  await page.keyboard.press("Tab");
  await expect(chat.approval.getByLabel("order")).toBeFocused();
  await expect(page.locator(".acp-session")).toHaveCount(1);

  // On text it still selects a word.
  await chat.log.getByText("30 days").dblclick({ position: { x: 5, y: 5 } });
  expect(await page.evaluate(() => String(getSelection()).trim())).toBe("30");
});

test.describe("on a phone", () => {
  test.use({ hasTouch: true, isMobile: true, viewport: { width: 390, height: 664 } });

  test("Return starts a line, and every control is big enough for a finger", async ({
    page,
    chat,
    acp,
  }) => {
    const survey = async (t) => {
      await t.gate("ask");
      await t.choose("Which size?", ["small", "large"]);
      await t.ask("What name?");
    };
    await acp.use(scenario(survey, { steerable: true }));
    await field(page).tap();
    await page.keyboard.type("survey\nplease");
    await expect(field(page)).toHaveValue("survey\nplease");
    await chat.button("Send").tap();
    await acp.reached("ask");
    await chat.send("queued");
    await acp.release("ask");
    await chat.button("small").tap();
    const answer = page.getByRole("textbox", { name: "Your answer" });
    await answer.pressSequentially("Ada\nLovelace");
    await expect(answer).toHaveValue("Ada\nLovelace");

    await expect(chat.button("Send now")).toBeVisible();
    const small = await page
      .locator(".acp-chat :is(button, select, summary, textarea):not(.pg-chips *)")
      .evaluateAll((controls) =>
        controls
          .map((one) => ({ html: one.outerHTML, ...one.getBoundingClientRect().toJSON() }))
          .filter(({ width, height }) => width > 0 && Math.min(width, height) < 44),
      );
    expect(small).toEqual([]);
  });
});
