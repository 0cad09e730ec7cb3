import type { KeyboardEvent, MouseEvent } from "react";

/** What a key reports while an input method has it. */
const IME_KEY_CODE = 229;

/** Safari ends the composition before the keydown that ended it, so only the key code tells. */
export function isComposing({ nativeEvent }: KeyboardEvent): boolean {
  return nativeEvent.isComposing || nativeEvent.keyCode === IME_KEY_CODE;
}

/** Whether the user works by touch, and so most likely with a keyboard on the screen. */
export function usesTouch(): boolean {
  return typeof matchMedia === "function" && matchMedia("(pointer: coarse)").matches;
}

export function isEscape(event: KeyboardEvent): boolean {
  return event.key === "Escape" && !isComposing(event);
}

/**
 * Whether a key in a field of several lines sends it. A keyboard on the screen has no Shift+Enter,
 * so there Return starts a line. Ctrl+Enter and ⌘+Enter send everywhere.
 */
export function isSubmitKey(event: KeyboardEvent): boolean {
  if (event.key !== "Enter" || event.shiftKey || event.altKey || isComposing(event)) return false;
  return event.ctrlKey || event.metaKey || !usesTouch();
}

/**
 * For a button that removes its own row. The next row then slides under the pointer, and must not
 * get the second half of a double click.
 */
export function onSingleClick(act: (button: Element) => void): (event: MouseEvent) => void {
  return ({ detail: clicks, currentTarget }) => {
    if (clicks <= 1) act(currentTarget);
  };
}
