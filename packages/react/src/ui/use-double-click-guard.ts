import { useEffect, type RefObject } from "react";

/**
 * A click often changes the layout: Edit puts Cancel where it was. This keeps the second half of
 * a double click from whatever has moved under the pointer, an app's own controls included.
 */
export function useDoubleClickGuard(chat: RefObject<HTMLElement | null>): void {
  useEffect(() => {
    const root = chat.current;
    if (!root) return undefined;
    let first: Element | null = null;

    const press = (event: MouseEvent): void => {
      if (event.detail <= 1) first = controlOf(event);
      // The focus stays where the first click put it.
      else if (first) event.preventDefault();
    };
    const click = (event: MouseEvent): void => {
      if (event.detail <= 1 || !first || isSameControl(first, controlOf(event))) return;
      event.preventDefault();
      event.stopPropagation();
    };

    root.addEventListener("mousedown", press, true);
    root.addEventListener("click", click, true);
    return () => {
      root.removeEventListener("mousedown", press, true);
      root.removeEventListener("click", click, true);
    };
  }, [chat]);
}

function controlOf({ target }: MouseEvent): Element | null {
  return (target as Element).closest("button, summary, a, [role=option]");
}

/** Also by name, because a button such as "Next version" is a new element after each click. */
function isSameControl(first: Element, second: Element | null): boolean {
  return second !== null && (first === second || nameOf(first) === nameOf(second));
}

function nameOf(control: Element): string {
  return control.getAttribute("aria-label") ?? control.textContent;
}
