import { useCallback, useEffect, useRef, useState, type RefObject } from "react";

/** Zoom makes scroll positions fractional, so the bottom is never hit exactly. */
const BOTTOM_SLACK_PX = 2;

interface Follow {
  following: boolean;
  follow: () => void;
}

/**
 * Keeps a scroller at its end as its content grows, until the reader scrolls up by any amount.
 * Following resumes when the reader is back at the end.
 */
export function useFollow(scroller: RefObject<HTMLElement | null>): Follow {
  const [following, setFollowing] = useState(true);
  const resume = useRef<() => void>(undefined);

  useEffect(() => {
    const element = scroller.current;
    if (!element?.firstElementChild || typeof ResizeObserver === "undefined") return undefined;
    let follows = true;
    let lastTop = element.scrollTop;
    let lastEnd = 0;

    const set = (next: boolean): void => {
      if (next !== follows) setFollowing(next);
      follows = next;
    };
    const noticeReader = (): void => {
      const top = element.scrollTop;
      const end = element.scrollHeight - element.clientHeight;
      if (top >= end - BOTTOM_SLACK_PX) set(true);
      else if (top < lastTop) set(false);
      // The end that the reader saw and reached has since moved on.
      else if (top > lastTop && Math.abs(top - lastEnd) <= BOTTOM_SLACK_PX) set(true);
      lastTop = top;
      lastEnd = end;
    };
    const pin = (): void => {
      element.scrollTop = element.scrollHeight;
      lastTop = element.scrollTop;
    };

    // A resize is reported after layout and before paint, so no frame shows the old position.
    const observer = new ResizeObserver(() => {
      noticeReader();
      if (follows) pin();
    });
    observer.observe(element);
    observer.observe(element.firstElementChild);
    element.addEventListener("scroll", noticeReader, { passive: true });
    resume.current = () => {
      set(true);
      pin();
    };
    return () => {
      observer.disconnect();
      element.removeEventListener("scroll", noticeReader);
    };
  }, [scroller]);

  return { following, follow: useCallback(() => resume.current?.(), []) };
}
