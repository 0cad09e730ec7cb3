import { usesTouch } from "./keys.js";

/** The first match in the smallest part of the page around `from` that has one. */
function nearest(from: Element | null, selector: string): HTMLElement | null {
  if (!from) return null;
  const found = from.querySelector<HTMLElement>(selector);
  return found || from.matches(".acp-chat") ? found : nearest(from.parentElement, selector);
}

/** Moves the focus to the prompt field of the chat that `from` is in. */
export function focusComposer(from: Element | null): void {
  const field = nearest(from, ".acp-composer > textarea") ?? nearest(from, ".acp-slot textarea");
  (field ?? nearest(from, ".acp-log"))?.focus({ preventScroll: true });
}

/**
 * Gives the focus somewhere to go when the control that has it is about to vanish. On a touch
 * screen that is the transcript, because the prompt field would raise the keyboard.
 */
export function handFocusOn(from: Element | null): void {
  if (usesTouch()) nearest(from, ".acp-log")?.focus({ preventScroll: true });
  else focusComposer(from);
}
