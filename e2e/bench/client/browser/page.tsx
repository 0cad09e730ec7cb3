import type { ComponentType } from "react";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import { AcpProvider } from "tantra-acp/react";

interface Views {
  Chat?: ComponentType<{ sessionId: string }>;
  Message?: ComponentType<{ text: string }>;
}

const container = document.getElementById("root")!;
const root = createRoot(container);
let views: Views;
let frames = 0;
let message = { key: 0, text: "", length: 0 };

function countFrame(): void {
  frames++;
  requestAnimationFrame(countFrame);
}

/** Renders the start of the message, and lays it out. */
function showUpTo(length: number): void {
  message.length = length;
  const Message = views.Message!;
  flushSync(() => root.render(<Message key={message.key} text={message.text.slice(0, length)} />));
  container.getBoundingClientRect();
}

const bench = {
  /** Resolves with the milliseconds until a frame shows `lastText`. */
  async openChat(
    url: string,
    sessionId: string,
    lastText: string,
    history?: "recent",
  ): Promise<number> {
    const Chat = views.Chat!;
    const start = performance.now();
    root.render(
      <AcpProvider url={url} history={history}>
        <Chat sessionId={sessionId} />
      </AcpProvider>,
    );
    countFrame();
    while (!container.textContent.includes(lastText)) await new Promise(requestAnimationFrame);
    return performance.now() - start;
  },
  async streamEnd(): Promise<void> {
    while (container.querySelector("[aria-busy=true]")) await new Promise(requestAnimationFrame);
  },
  clock: () => ({ frames, now: performance.now() }),
  openMessage(text: string): void {
    message = { key: message.key + 1, text, length: 0 };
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
