import type { Locator, Page } from "@playwright/test";

type Scope = Page | Locator;

export const button = (scope: Scope, name: string) =>
  scope.getByRole("button", { name, exact: true });
export const field = (scope: Scope) => scope.getByRole("textbox", { name: "Message", exact: true });

export async function send(scope: Scope, text: string) {
  await field(scope).fill(text);
  await button(scope, "Send").click();
}

/** Lets the page lay out, report sizes and paint. */
export async function nextFrames(page: Page) {
  await page.evaluate(async () => {
    for (let frame = 0; frame < 3; frame += 1) await new Promise(requestAnimationFrame);
  });
}
