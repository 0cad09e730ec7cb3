import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import { AcpProvider } from "tantra-acp/react";
import { AgentChat, Markdown } from "tantra-acp/ui";
import "tantra-acp/ui.css";

const container = document.getElementById("root")!;
const root = createRoot(container);
let frames = 0;
let message = { key: 0, text: "", length: 0 };

function countFrame(): void {
  frames++;
  requestAnimationFrame(countFrame);
}

/** Renders the start of the message, and lays it out. */
function showUpTo(length: number): void {
  message.length = length;
  flushSync(() => root.render(<Markdown key={message.key} text={message.text.slice(0, length)} />));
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
    const start = performance.now();
    root.render(
      <AcpProvider url={url} history={history}>
        <AgentChat sessionId={sessionId} />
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
  /** Whether the message looks as it would if it had come all at once. */
  matchesWhole(): boolean {
    const streamed = container.innerHTML;
    message.key++;
    showUpTo(message.length);
    return container.innerHTML === streamed;
  },
};

declare global {
  interface Window {
    bench: typeof bench;
  }
}
window.bench = bench;
