import type { KeyboardEvent } from "react";

/** What a key reports while an input method has it. */
const IME_KEY_CODE = 229;

/** Safari ends the composition before the keydown that ended it, so only the key code tells. */
export function isComposing({ nativeEvent }: KeyboardEvent): boolean {
  return nativeEvent.isComposing || nativeEvent.keyCode === IME_KEY_CODE;
}

export function isSubmitKey(event: KeyboardEvent): boolean {
  return event.key === "Enter" && !event.shiftKey && !isComposing(event);
}
