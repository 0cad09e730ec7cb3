import { useEffect, useRef, type RefObject } from "react";
import type { PendingAsk } from "tantra-acp/react";
import { handFocusOn } from "../shared/focus.js";

/**
 * Moves the focus on after an answer: to the next question, or back to the composer. An ask gets it
 * only if the user's last key or click was in `slot`, so it never interrupts typing. An approval or a link
 * never gets it, and neither does a button, which a key that is still down would press.
 */
export function useAskFocus(
  slot: RefObject<HTMLElement | null>,
  ask: PendingAsk | undefined,
): void {
  const engaged = useRef(false);
  useEffect(() => {
    const note = (event: Event): void => {
      if (event instanceof KeyboardEvent && event.repeat) return;
      engaged.current = slot.current !== null && event.composedPath().includes(slot.current);
    };
    const acts = ["pointerdown", "keydown"];
    for (const act of acts) addEventListener(act, note, true);
    return () => {
      for (const act of acts) removeEventListener(act, note, true);
    };
  }, [slot]);

  const askId = ask?.askId;
  const isQuestion = ask !== undefined && ask.kind !== "approval" && ask.kind !== "link";
  useEffect(() => {
    if (!engaged.current) return;
    const dialog = slot.current?.querySelector<HTMLElement>("[role=alertdialog]");
    if (dialog && isQuestion)
      (dialog.querySelector<HTMLElement>("textarea, input, select") ?? dialog).focus();
    else if (document.activeElement === document.body) handFocusOn(slot.current);
  }, [slot, askId, isQuestion]);
}
