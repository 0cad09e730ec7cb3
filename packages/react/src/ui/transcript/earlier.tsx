import { useEffect, useRef, type ReactElement, type RefObject } from "react";
import { useSession } from "tantra-acp/react";
import { useLabels } from "../options.js";

/** Far enough for a page to arrive before the reader does. */
const AHEAD_OF_VIEWPORT = "150% 0px";

interface EarlierProps {
  sessionId: string;
  scroller: RefObject<HTMLElement | null>;
}

/** Loads the page above when the reader comes near. After a failure, its button tries again. */
export function Earlier({ sessionId, scroller }: EarlierProps): ReactElement {
  const labels = useLabels();
  const loadEarlier = useSession(sessionId, (session) => session.loadEarlier);
  const loading = useSession(sessionId, (session) => session.loadingEarlier);
  const firstKey = useSession(sessionId, (session) => session.entryKeys[0]);
  const button = useRef<HTMLButtonElement>(null);

  // Each page starts a new observer, which reports at once if the top is still near.
  useEffect(() => {
    if (!button.current || !("IntersectionObserver" in globalThis)) return undefined;
    const observer = new IntersectionObserver(
      (changes) => changes.at(-1)?.isIntersecting && void loadEarlier(),
      { root: scroller.current, rootMargin: AHEAD_OF_VIEWPORT },
    );
    observer.observe(button.current);
    return () => observer.disconnect();
  }, [scroller, loadEarlier, firstKey]);

  function load(): void {
    // The first page takes the button away, and the focus would go with it.
    scroller.current?.focus({ preventScroll: true });
    void loadEarlier();
  }

  return (
    <div className="acp-earlier" aria-live="off">
      <button ref={button} type="button" className="acp-text-button" onClick={load}>
        {loading ? labels.loadingEarlier : labels.loadEarlier}
      </button>
    </div>
  );
}
