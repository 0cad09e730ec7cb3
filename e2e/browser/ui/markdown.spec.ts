import AxeBuilder from "@axe-core/playwright";
import type { Locator } from "@playwright/test";
import { scenario } from "tantra-acp/server";
import { expect, test } from "../../support/chat.js";

const colourOf = (text: Locator) => text.evaluate((element) => getComputedStyle(element).color);

test("text shows as its writer meant it, in both themes", async ({ chat, page }) => {
  await page.setViewportSize({ width: 390, height: 1400 });
  await chat.send("markdown");
  const reply = chat.replies.first();
  await expect(chat.log.locator(".acp-preview")).toHaveText(
    "Running 2 tests ✓ backs off 12 ms ✗ adds jitter",
  );
  await expect(reply).toContainText("waits 1~2 s");
  await expect(reply).toContainText("the client (src/client.ts#L10)");
  await expect(reply.getByRole("cell").nth(2)).toHaveText("$5 a month\nor $50 a year", {
    useInnerText: true,
  });
  await expect(reply.getByText("React היא")).toHaveCSS("direction", "rtl");
  await expect(reply.locator("mfrac")).toBeVisible();
  await reply.getByRole("link", { name: "Footnote 1" }).click();
  await expect(reply.getByRole("note").getByRole("link")).toBeFocused();

  const colours = new Set<string>();
  for (const colorScheme of ["light", "dark"] as const) {
    await page.emulateMedia({ colorScheme });
    for (const text of ["def", "# no jitter yet", "✓", "✗"]) {
      colours.add(await colourOf(chat.log.getByText(text, { exact: true })));
    }
    expect((await new AxeBuilder({ page }).include("[role=log]").analyze()).violations).toEqual([]);
  }
  expect(colours.size).toBe(8);
  expect(await chat.log.evaluate((log) => log.scrollWidth - log.clientWidth)).toBe(0);
});

test("code and math show as text until their renderers come, from the app's own files", async ({
  chat,
  page,
  acp,
}) => {
  const requested: string[] = [];
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route("**/*.js", async (route) => {
    requested.push(route.request().url());
    await released;
    await route.continue();
  });
  await acp.use(scenario((t) => t.say(t.text)));
  await chat.send("Plain **words**");
  await expect(chat.replies).toHaveText([/Plain words/]);
  expect(requested).toEqual([]);

  await chat.send("\\(x^2\\)\n\n```js\nconst a = 1\n```");
  await expect(chat.replies.last().locator("code")).toHaveText(["x^2", "const a = 1"]);
  release();
  await expect(chat.replies.last().locator("msup, [data-syntax=keyword]")).toHaveText([
    "x2",
    "const",
  ]);
  expect(requested.map((url) => new URL(url).origin)).toEqual(
    Array(2).fill(new URL(acp.playgroundUrl).origin),
  );
});

test("a selection in the block that streams stays, and no half link is live", async ({
  chat,
  page,
  acp,
}) => {
  let resume = () => {};
  await acp.use(
    scenario(async (t) => {
      await t.say(["Keep this word, and read [the guide](https://example.com/gu"]);
      await new Promise<void>((resolve) => (resume = resolve));
      await t.say("ide) before **the end**.");
    }),
  );
  await chat.send("go");
  const paragraph = chat.replies.locator("p");
  await expect(paragraph).toHaveText("Keep this word, and read the guide");
  await expect(paragraph.getByRole("link")).toHaveCount(0);
  await paragraph.dblclick({ position: { x: 10, y: 10 } });
  resume();
  await expect(paragraph).toHaveText("Keep this word, and read the guide before the end.");
  await expect(paragraph.getByRole("link")).toHaveAttribute("href", "https://example.com/guide");
  expect(await page.evaluate(() => String(getSelection()).trim())).toBe("Keep");
});

test("a long list and a long table are still one list and one table", async ({
  chat,
  page,
  acp,
}) => {
  const lines = (line: string) => Array.from({ length: 150 }, () => line).join("\n");
  await acp.use(
    scenario((t) =>
      t.say([`${lines("1. item")}\n\n| a | b |\n|-|-|\n${lines("| c | d |")}\n| e |`]),
    ),
  );
  await chat.send("go");
  await expect(chat.replies.getByRole("table").getByRole("row")).toHaveCount(152);
  await expect(chat.replies.getByRole("list").getByRole("listitem")).toHaveCount(150);
  const edges = await chat.replies
    .locator("tr > :nth-child(2)")
    .evaluateAll((cells) => cells.map((cell) => cell.getBoundingClientRect().left));
  expect(new Set(edges).size).toBe(1);
  const rules = ["list", "listitem", "aria-required-children", "aria-required-parent"];
  expect((await new AxeBuilder({ page }).withRules(rules).analyze()).violations).toEqual([]);
});

// With `:has()` on anything around the log, each new element has Chromium search the transcript, and
// restyle what any `:has()` rule selects.
test("a new element in a reply leaves the styles of the others alone", async ({
  browser,
  chat,
  page,
  acp,
}) => {
  await acp.use(scenario((t) => t.say(["Some **words**.\n\n".repeat(200) + "The end"])));
  await chat.send("go");
  const last = chat.replies.getByText("The end");
  await expect(last).toBeVisible();

  await browser.startTracing(page, { categories: ["devtools.timeline"] });
  await last.evaluate((paragraph) => {
    paragraph.getBoundingClientRect();
    console.timeStamp("added");
    paragraph.appendChild(document.createElement("a")).getBoundingClientRect();
  });
  const trace: { traceEvents: TraceEvent[] } = JSON.parse(String(await browser.stopTracing()));
  const events = trace.traceEvents.toSorted((a, b) => a.ts - b.ts);
  const restyle = events
    .slice(events.findIndex(({ name }) => name === "TimeStamp"))
    .find(({ name }) => name === "UpdateLayoutTree");
  // The new element, and at most a spinner and a pulse if the turn has not ended yet.
  expect(restyle?.args.elementCount).toBeLessThanOrEqual(3);
});

interface TraceEvent {
  name: string;
  ts: number;
  args: { elementCount?: number };
}
