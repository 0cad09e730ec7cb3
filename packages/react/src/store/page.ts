/** Outside a browser there is no page, and none of this does anything. */
const page: Partial<typeof globalThis> = globalThis;

export interface PageListeners {
  /** The network, or the user, is back. */
  wake: () => void;
  /** The page unloads, or is frozen in the browser's history. */
  leave: () => void;
  /** A frozen page is shown again. */
  resume: () => void;
}

export function pageIsHidden(): boolean {
  return page.document?.hidden === true;
}

/** Returns the function that stops it. */
export function watchPage({ wake, leave, resume }: PageListeners): () => void {
  const listeners = Object.entries({
    online: wake,
    focus: wake,
    visibilitychange: () => pageIsHidden() || wake(),
    pagehide: leave,
    pageshow: resume,
  });
  for (const [type, listener] of listeners) page.addEventListener?.(type, listener);
  return () => {
    for (const [type, listener] of listeners) page.removeEventListener?.(type, listener);
  };
}
