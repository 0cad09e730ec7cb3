import type { Driver } from "./drivers.js";
import { eventually } from "./wait.js";

export const KEYS = { enter: "\uE007", end: "\uE010", home: "\uE011" };
export const LOG = "[role=log]";

/** The playground in a browser, as a user works it. Elements are found by a selector and a text. */
export class Tab {
  constructor(readonly driver: Driver) {}

  /** Runs `script` in the page, on the last element that matches. */
  async on<Result>(
    selector: string,
    text: string,
    script: (element: HTMLElement) => Result,
  ): Promise<Awaited<Result>> {
    const [css, words] = [JSON.stringify(selector), JSON.stringify(text)];
    const json = await this.driver.evaluate(`(async () => {
      const element = [...document.querySelectorAll(${css})].findLast((one) => (one.ariaLabel ?? one.textContent).includes(${words}));
      if (!element) throw new Error("No " + ${css} + " has the text " + ${words});
      return JSON.stringify([await (${String(script)})(element)]);
    })()`);
    return JSON.parse(json)[0];
  }

  async texts(selector: string): Promise<string[]> {
    const all = `[...document.querySelectorAll(${JSON.stringify(selector)})]`;
    return JSON.parse(
      await this.driver.evaluate(`JSON.stringify(${all}.map((one) => one.textContent.trim()))`),
    );
  }

  replies = () => this.texts('[data-kind="agent"] .acp-markdown');
  top = (text: string) => this.on(`${LOG} p`, text, (block) => block.getBoundingClientRect().top);
  scrollTop = () => this.on(LOG, "", (log) => log.scrollTop);
  /** How far the reader is from the end. */
  gap = () =>
    this.on(LOG, "", (log) => Math.round(log.scrollHeight - log.clientHeight - log.scrollTop));

  /** Waits for a smooth scroll to end. */
  stillness = () =>
    this.on(LOG, "", async (log) => {
      for (let still = 0; still < 10;) {
        const before = log.scrollTop;
        await new Promise(requestAnimationFrame);
        still = log.scrollTop === before ? still + 1 : 0;
      }
    });

  /** Waits until the element is enabled, still and uncovered, and gives its middle. */
  #middle(selector: string, text: string) {
    return eventually(() =>
      this.on(selector, text, async (element) => {
        const before = element.getBoundingClientRect();
        for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);
        const { left, top, width, height } = element.getBoundingClientRect();
        const [x, y] = [Math.round(left + width / 2), Math.round(top + height / 2)];
        const ready = top === before.top && !element.matches(":disabled, [aria-disabled=true]");
        if (ready && element.contains(document.elementFromPoint(x, y))) return { x, y };
        throw new Error(`${element.outerHTML.slice(0, 200)} cannot be clicked`);
      }),
    );
  }

  async click(text: string, selector = "button"): Promise<void> {
    const actions = [
      { type: "pointerMove", ...(await this.#middle(selector, text)) },
      { type: "pointerDown", button: 0 },
      { type: "pointerUp", button: 0 },
    ];
    await this.driver.perform({
      type: "pointer",
      id: "mouse",
      parameters: { pointerType: "mouse" },
      actions,
    });
  }

  async type(keys: string): Promise<void> {
    const actions = Array.from(keys).flatMap((value) => [
      { type: "keyDown", value },
      { type: "keyUp", value },
    ]);
    await this.driver.perform({ type: "key", id: "keyboard", actions });
  }

  async wheel(deltaY: number): Promise<void> {
    const actions = [{ type: "scroll", ...(await this.#middle(LOG, "")), deltaX: 0, deltaY }];
    await this.driver.perform({ type: "wheel", id: "wheel", actions });
  }

  async send(text: string): Promise<void> {
    await this.click("Message", "textarea");
    await this.type(text + KEYS.enter);
  }
}
