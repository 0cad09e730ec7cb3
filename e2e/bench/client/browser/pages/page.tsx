import type { ComponentType } from "react";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";

interface Views {
  Chat?: ComponentType<object>;
  Message?: ComponentType<{ text: string; highlight: boolean }>;
}

const POLL_MS = 100;
const PATIENCE_MS = 20_000;

const container = document.getElementById("root")!;
const root = createRoot(container);
let views: Views;
let changes = 0;
let message = { key: 0, text: "", length: 0, highlight: true };

/** Renders the start of the message, and lays it out. */
function showUpTo(length: number): void {
  message.length = length;
  const Message = views.Message!;
  const { key, text, highlight } = message;
  flushSync(() =>
    root.render(<Message key={key} text={text.slice(0, length)} highlight={highlight} />),
  );
  container.getBoundingClientRect();
}

async function until(text: string, wait: (resolve: () => void) => void): Promise<void> {
  const deadline = performance.now() + PATIENCE_MS;
  while (!container.textContent.includes(text)) {
    if (performance.now() > deadline) throw new Error(`The page does not show "${text}"`);
    await new Promise<void>(wait);
  }
}

const bench = {
  /** Resolves with the milliseconds until a frame shows `lastText`. */
  async openChat(props: object, lastText: string): Promise<number> {
    const Chat = views.Chat!;
    const start = performance.now();
    root.render(<Chat {...props} />);
    await until(lastText, (resolve) => requestAnimationFrame(resolve));
    const observed = { subtree: true, childList: true, characterData: true };
    new MutationObserver(() => changes++).observe(container, observed);
    return performance.now() - start;
  },
  /** Waits for the text, and resolves with how often the chat has changed since it opened. */
  async shown(text: string): Promise<number> {
    await until(text, (resolve) => setTimeout(resolve, POLL_MS));
    return changes;
  },
  openMessage(text: string, highlight = true): void {
    message = { key: message.key + 1, text, length: 0, highlight };
  },
  growTo(length: number, step: number): void {
    while (message.length < length) showUpTo(Math.min(message.length + step, length));
  },
  /** A frame for each step, with the end in view, so that paint and deferred renders count too. */
  async streamTo(length: number, step: number): Promise<void> {
    while (message.length < length) {
      showUpTo(Math.min(message.length + step, length));
      scrollTo(0, document.body.scrollHeight);
      await new Promise(requestAnimationFrame);
      await new Promise((resolve) => setTimeout(resolve));
    }
  },
  /** Whether the message looks as it would if it had come all at once. */
  matchesWhole(): boolean {
    const streamed = container.cloneNode(true);
    message.key++;
    showUpTo(message.length);
    const whole = container.cloneNode(true);
    for (const copy of [streamed, whole]) copy.normalize();
    return whole.isEqualNode(streamed);
  },
};

declare global {
  interface Window {
    bench: typeof bench;
  }
}

/** Lets a benchmark drive these components. */
export function offer(offered: Views): void {
  views = offered;
  window.bench = bench;
}
