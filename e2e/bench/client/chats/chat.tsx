import { memo, useLayoutEffect, type ReactElement } from "react";

/** One library's chat, from the text on the wire to the DOM. */
export interface Chat {
  element: ReactElement;
  /** Adds a prompt, and gives the function that streams a chunk of its reply. */
  beginTurn(prompt: string): Promise<(chunk: string) => void>;
}

/** Prompts and replies, in turn. */
export type History = { role: "user" | "assistant"; text: string }[];

let awaited: { text: string; resolve(): void } | undefined;

/** Resolves once a row with this text is in the DOM. */
export function shown(text: string): Promise<void> {
  return new Promise((resolve) => (awaited = { text, resolve }));
}

/** What every library renders an entry with. */
export const Line = memo(function Text({ text }: { text: string }) {
  useLayoutEffect(() => {
    if (text === awaited?.text) awaited.resolve();
  }, [text]);
  return <p data-line>{text}</p>;
});
