import { useEffect, useState } from "react";

const FEEDBACK_MS = 2000;

/** Each is also the name of the label that says so. */
type CopyState = "copy" | "copied" | "copyFailed";

/** Copies text to the clipboard, and for a moment tells how that went. */
export function useCopy(text: string): [state: CopyState, copy: () => void] {
  const [state, setState] = useState<CopyState>("copy");

  useEffect(() => {
    if (state === "copy") return undefined;
    const timer = setTimeout(() => setState("copy"), FEEDBACK_MS);
    return () => clearTimeout(timer);
  }, [state]);

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setState("copied");
    } catch {
      // The browser refused, or the page is no secure context and has no clipboard.
      setState("copyFailed");
    }
  }

  return [state, () => void copy()];
}
