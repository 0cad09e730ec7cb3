import { AxeBuilder } from "@axe-core/playwright";
import type { Page } from "@playwright/test";
import { demo } from "tantra-acp/server";
import { expect, test } from "../../support/chat.js";
import { nextFrames } from "./page.js";
import { chatStates } from "./states.js";

/** With `SCREENSHOTS=<folder>`, each state is also saved there as it looks on each screen. */
const { SCREENSHOTS } = process.env;

/**
 * axe is slow, so it sees each screen in one look, and between them they have all four. The mouse
 * comes first, because a headless Chromium does not get it back after touch.
 */
const SCREENS = [
  { width: 1280, height: 900, touch: false, audited: "dark ltr" },
  { width: 844, height: 390, touch: true, audited: "light rtl" },
  { width: 390, height: 750, touch: true, audited: "dark rtl" },
  { width: 320, height: 568, touch: true, audited: "light ltr" },
];

async function violations(page: Page) {
  const results = await new AxeBuilder({ page })
    .setLegacyMode()
    .options({ resultTypes: ["violations"] })
    .analyze();
  return results.violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}

/** Runs in the page. */
function layoutFaults(touch: boolean) {
  const faults = (fault: string, selector: string, has: (one: Element) => boolean) =>
    [...document.querySelectorAll(selector)]
      .filter((one) => one.checkVisibility({ visibilityProperty: true }) && has(one))
      .map((one) => `${fault}: ${one.className} ${one.ariaLabel ?? one.textContent.slice(0, 30)}`);

  function isCovered(control: Element) {
    const { left, right, top, bottom } = control.getBoundingClientRect();
    const [x, y] = [(left + right) / 2, (top + bottom) / 2];
    const seen = (atX: number, atY: number) =>
      control.contains(document.elementFromPoint(atX, atY));
    return !(seen(x, top + 2) && seen(x, bottom - 2) && seen(left + 2, y) && seen(right - 2, y));
  }

  return [
    ...faults(
      "too wide for its box",
      "html, .pg-panes, .acp-main, .acp-log, .acp-ask-body, .acp-sessions-body, .acp-ask .acp-button",
      (box) => box.scrollWidth > box.clientWidth,
    ),
    ...faults(
      "cut off or covered",
      `.pg-pane:only-child :is(.acp-ask-body .acp-button, .acp-composer-bar > button),
       .pg-pane:only-child .acp-notes :nth-child(1 of .acp-banner) > button`,
      isCovered,
    ),
    ...faults(
      "too small for a finger",
      ".acp-chat :is(button, select, summary):not(.pg-chips *)",
      (one) => {
        const { width, height } = one.getBoundingClientRect();
        return touch && Math.min(width, height) < 43.9;
      },
    ),
    ...faults("more than one row", ".acp-composer-bar", (bar) => bar.clientHeight > 60),
  ];
}

async function faultsOnEveryScreen(page: Page, state: string) {
  const device = await page.context().newCDPSession(page);
  const faults: string[] = [];
  await page.mouse.move(0, 0);
  for (const { width, height, touch, audited } of SCREENS) {
    if (touch) await device.send("Emulation.setTouchEmulationEnabled", { enabled: true });
    await page.setViewportSize({ width, height });
    for (const colorScheme of ["light", "dark"] as const) {
      await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
      for (const direction of ["ltr", "rtl"]) {
        await page.evaluate((dir) => (document.dir = dir), direction);
        await nextFrames(page);
        const look = `${colorScheme} ${direction}`;
        const found = await page.evaluate(layoutFaults, touch);
        if (look === audited) found.push(...(await violations(page)));
        faults.push(...found.map((fault) => `${width} ${look}: ${fault}`));
        if (SCREENSHOTS)
          await page.screenshot({ path: `${SCREENSHOTS}/${state} ${width} ${look}.png` });
      }
    }
  }
  return faults;
}

test.describe("fits every screen, and axe finds nothing", () => {
  // A copy, for which the playground shows no demo prompts: an app's users see the chat alone.
  test.use({ acpOptions: { scenario: { ...demo } } });
  for (const [state, reach] of Object.entries(chatStates)) {
    test(state, async ({ chat, page, acp }) => {
      await reach({ chat, page, acp });
      // The page's heading stays, for axe.
      await page.addStyleTag({
        content: `.pg-bar { height: 0; padding: 0; border: 0; overflow: hidden }
          .pg-bar > :not(h1), .pg-chips { display: none }`,
      });
      expect(await faultsOnEveryScreen(page, state)).toEqual([]);
    });
  }
});

test("the playground fits every screen, and axe finds nothing", async ({ chat, page }) => {
  await expect(page.getByText("Try to break it")).toBeVisible();
  expect(await faultsOnEveryScreen(page, "playground")).toEqual([]);

  await chat.send("deploy");
  await expect(chat.button("Allow")).toBeEnabled();
  for (const tool of ["Second client", "Wire", "Faults"]) await chat.button(tool).click();
  expect(await faultsOnEveryScreen(page, "playground's tools")).toEqual([]);
});

test("several approvals and the inbox fit every screen, and axe finds nothing", async ({
  chat,
  page,
  acp,
}) => {
  await acp.seed({ prompts: ["manager"] });
  await chat.send("several");
  await expect(chat.button("Allow all")).toBeEnabled();
  await chat.button("Manager's inbox").click();
  await expect(page.getByRole("article")).toHaveCount(4);
  expect(await faultsOnEveryScreen(page, "inbox")).toEqual([]);
});

test("a forced theme wins over the system's", async ({ page, acp }) => {
  await page.emulateMedia({ colorScheme: "light" });
  await page.goto(acp.playgroundUrl);
  const chat = page.locator(".acp-chat");
  await expect(chat).toHaveCSS("background-color", "rgb(255, 255, 255)");
  await page.locator("html").evaluate((html) => html.setAttribute("data-acp-theme", "dark"));
  await expect(chat).toHaveCSS("background-color", "rgb(22, 23, 27)");
});
