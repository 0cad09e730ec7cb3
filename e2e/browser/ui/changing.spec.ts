import { AxeBuilder } from "@axe-core/playwright";
import { scenario } from "tantra-acp/server";
import { startDevServer } from "tantra-acp/server/node";
import { expect, test } from "../../support/chat.js";
import { button, field, nextFrames } from "./page.js";

const file = (name, bytes) => ({ name, mimeType: "text/plain", buffer: Buffer.alloc(bytes, "a") });

test("a draft and its file outlive a new version, and a Stop and a reload in mid-upload", async ({
  page,
  acp,
  chat,
}) => {
  await acp.use({
    ...scenario((t) => (t.text === "hold" ? t.gate("hold") : t.say(`Turn ${t.turn}`))),
    accepts: ["text/*"],
  });
  const attach = (...args) =>
    page.locator(".acp-composer input[type=file]").setInputFiles(file(...args));
  const attached = page.locator(".acp-composer .acp-file");
  await chat.send("hi");
  await field(page).fill("hold");
  await attach("small.txt", 10);
  await chat.button("Regenerate").click();
  await expect(chat.log).toContainText("2 / 2");
  await expect(field(page)).toHaveValue("hold");
  await expect(attached).toContainText("small.txt");
  await chat.button("Send").click();
  await acp.reached("hold");

  // No upload gets anywhere on this page.
  await page.evaluate(() => {
    // oxlint-disable-next-line typescript/unbound-method
    const { send } = WebSocket.prototype;
    WebSocket.prototype.send = function (frame: string) {
      if (!frame.includes("file/upload")) send.call(this, frame);
    };
  });
  await attach("large.txt", 100_000);
  await chat.send("read this");
  await chat.stop();
  await expect(chat.button("Restore")).toBeVisible();
  await page.reload();
  await chat.button("Restore").click();
  await expect(attached).toHaveAttribute("data-status", "ready");
  await expect(attached).toContainText("large.txt");
});

test("another version opens at the prompt where the two part", async ({ page, acp, chat }) => {
  await acp.use(scenario((t) => t.say(`Reply to ${t.text}`)));
  const prompts = Array.from({ length: 30 }, (_, index) => `turn ${index + 1}`);
  await page.goto(`${acp.playgroundUrl}?history=all&session=${await acp.seed({ prompts })}`);
  await chat.button("Edit").nth(1).click();
  await page.getByRole("textbox", { name: "Edit message" }).fill("changed");
  await chat.button("Save").click();
  await expect(chat.replies.last()).toContainText("Reply to changed");

  const tab = new URL(page.url());
  tab.searchParams.delete("history");
  const other = await page.context().newPage();
  await other.goto(tab.href);
  await button(other, "Previous version").click();
  await expect(other.getByText("Reply to turn 2", { exact: true })).toBeInViewport();
  await expect(button(other, "Previous version")).toBeInViewport();
  await expect(button(other, "Previous version")).toBeFocused();
});

/** Runs in the page. As Chrome's translator does, it swaps each text node for a `font` element. */
function translate() {
  const swap = () => {
    const walker = document.createTreeWalker(
      document.querySelector(".acp-chat"),
      NodeFilter.SHOW_TEXT,
    );
    const texts = [];
    while (walker.nextNode()) texts.push(walker.currentNode);
    for (const text of texts) {
      if (!text.parentElement.translate || text.parentElement.closest("font, textarea")) continue;
      const font = document.createElement("font");
      font.textContent = text.data.toUpperCase();
      text.replaceWith(font);
    }
  };
  new MutationObserver(swap).observe(document.body, { childList: true, subtree: true });
  swap();
}

test("a translated page shows every word, and what an approval runs as it is", async ({
  page,
  acp,
  chat,
}) => {
  const words = Array.from({ length: 60 }, (_, at) => (at % 9 === 4 ? `**w${at}** ` : `w${at} `));
  const agent = scenario(async (t) => {
    await t.say(words, { pace: 20 });
    await t.tool({ name: "pay", input: { to: "ann" }, approval: true });
  });
  await acp.use(agent);
  await expect(field(page)).toBeVisible();
  await page.evaluate(translate);
  await chat.send("go");
  await expect(chat.replies).toHaveText(words.join("").replaceAll("*", "").toUpperCase());
  await expect(chat.approval).toContainText("ann");
  await chat.approval.getByRole("button", { name: "ALLOW" }).click();
  await expect(chat.log).toContainText("COMPLETED");
  await expect(page.locator(".acp-broken")).toHaveCount(0);
});

test("on a small phone, a changed sum is in view beside Allow, and Regenerate asks first", async ({
  page,
  acp,
  chat,
}) => {
  const input = { order: "A-17", customer: "Ann", note: "Broken", sum: 5, currency: "EUR" };
  await acp.use(scenario((t) => t.tool({ name: "refund", input, approval: { editable: true } })));
  await page.setViewportSize({ width: 320, height: 568 });
  await chat.send("refund");
  await chat.button("Change input").click();
  await chat.approval.getByLabel("sum").fill("50");
  await chat.approval.getByLabel("order").focus();
  await expect(page.getByText("Changed sum: 50")).toBeInViewport({ ratio: 1 });
  await expect(chat.button("Allow")).toBeInViewport({ ratio: 1 });
  await chat.allow();
  await chat.button("Regenerate").click();
  await expect(chat.button("Regenerate anyway")).toBeInViewport();
  expect((await new AxeBuilder({ page }).setLegacyMode().analyze()).violations).toEqual([]);
});

test("a wrong token for another server asks for a sign-in", async ({ page, acp, chat }) => {
  const other = await startDevServer({ port: 0, token: "right" });
  try {
    const server = other.webSocketUrl.replace("token=right", "token=wrong");
    await page.goto(`${acp.playgroundUrl}?${new URLSearchParams({ server })}`);
    await expect(chat.banner).toContainText("Sign in to continue.");
  } finally {
    await other.close();
  }
});

test("an editor opens in view, though the log was following its end", async ({
  page,
  acp,
  chat,
}) => {
  await acp.use(scenario((t) => t.tool({ name: "refund" })));
  await page.setViewportSize({ width: 390, height: 664 });
  await chat.send("one");
  await expect(chat.button("Regenerate")).toBeVisible();
  await chat.send("two");
  await expect(chat.button("Regenerate")).toHaveCount(2);
  // As a reply would that just leaves room for its prompt.
  await chat.prompts.last().evaluate((prompt) => {
    const log = prompt.closest("[role=log]");
    const rows = log.querySelectorAll<HTMLElement>(".acp-row");
    const below =
      log.firstElementChild.getBoundingClientRect().bottom - prompt.getBoundingClientRect().top;
    rows[rows.length - 1].style.paddingBottom = `${log.clientHeight - below - 10}px`;
  });
  await nextFrames(page);
  await chat.button("Edit").last().click();
  await nextFrames(page);
  await expect(page.getByRole("textbox", { name: "Edit message" })).toBeInViewport({ ratio: 0.9 });
  await expect(chat.button("Save")).toBeInViewport({ ratio: 0.9 });
});
