import { test as base, expect } from "tantra-acp/playwright";
import type { Page } from "@playwright/test";

/** The playground in one tab, as a user works it. */
export class Chat {
  readonly page;
  readonly log;
  readonly prompts;
  readonly replies;
  readonly approval;
  readonly queue;
  readonly banner;

  constructor(page: Page) {
    this.page = page;
    this.log = page.getByRole("log");
    this.prompts = this.log.locator('[data-kind="user"] p');
    this.replies = this.log.locator('[data-kind="agent"]');
    this.approval = page.getByRole("alertdialog");
    this.queue = page.getByRole("list", { name: "Queued prompts" }).getByRole("listitem");
    this.banner = page.locator(".acp-connection");
  }

  button(name: string) {
    return this.page.getByRole("button", { name, exact: true });
  }

  async send(text: string) {
    await this.page.getByRole("textbox", { name: "Message", exact: true }).fill(text);
    await this.button("Send").click();
  }

  allow = () => this.button("Allow").click();
  deny = () => this.button("Deny").click();
  stop = () => this.button("Stop").click();
  takeControl = () => this.button("Take control").click();

  /** The same session in a second tab of the same browser. */
  async openSecondTab() {
    await expect(this.page).toHaveURL(/session=/);
    const tab = new Chat(await this.page.context().newPage());
    await tab.page.goto(this.page.url());
    return tab;
  }

  /** Tells the page that the network is back until `done`, so that no test waits out a backoff. */
  async redialUntil(done: () => Promise<boolean>) {
    const nudged = async () => {
      await this.page.evaluate(() => dispatchEvent(new Event("online")));
      return done();
    };
    await expect.poll(nudged, { intervals: [50] }).toBe(true);
  }
}

export { expect };

/** `chat` is the playground on the test's server. An error that the page does not catch fails it. */
export const test = base.extend<{ chat: Chat }>({
  async chat({ page, acp }, provide) {
    const errors: Error[] = [];
    page.context().on("weberror", (event) => errors.push(event.error()));
    await page.goto(acp.playgroundUrl);
    await provide(new Chat(page));
    expect(errors).toEqual([]);
  },
});

/** Declares the same stories against this server, and against what the Python server speaks. */
export function inBothDialects(stories: (extensions: boolean) => void) {
  for (const extensions of [true, false]) {
    test.describe(extensions ? "with the extensions" : "without the extensions", () => {
      test.use({ acpOptions: { extensions } });
      stories(extensions);
    });
  }
}
