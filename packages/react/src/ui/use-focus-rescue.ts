import { useEffect, type RefObject } from "react";
import { handFocusOn } from "./shared/focus.js";

/**
 * Keeps the focus in the chat when the element that has it leaves the page and nothing has taken
 * it over. That covers an app's own controls, and what goes because of the server.
 */
export function useFocusRescue(
  chat: RefObject<HTMLElement | null>,
  handOn: (root: HTMLElement) => void = handFocusOn,
): void {
  useEffect(() => {
    const root = chat.current;
    if (!root) return undefined;
    let focused: Element | null = null;
    let timer: ReturnType<typeof setTimeout> | undefined;

    const rescue = (): void => {
      if (document.activeElement === document.body) handOn(root);
    };
    const observer = new MutationObserver(() => {
      if (focused?.isConnected) return;
      observer.disconnect();
      // Later, so that a component that knows a better place comes first.
      timer = setTimeout(rescue);
    });
    const watch = (): void => {
      focused = document.activeElement;
      observer.observe(root, { childList: true, subtree: true });
    };
    // A click on text takes the focus away on purpose.
    const unwatch = ({ target }: Event): void => {
      if (!focused?.contains(target as Node)) observer.disconnect();
    };

    root.addEventListener("focusin", watch);
    addEventListener("pointerdown", unwatch, true);
    return () => {
      root.removeEventListener("focusin", watch);
      removeEventListener("pointerdown", unwatch, true);
      observer.disconnect();
      clearTimeout(timer);
    };
  }, [chat, handOn]);
}
