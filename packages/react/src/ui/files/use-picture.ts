import { useEffect, useState, type RefObject } from "react";
import type { ContentBlock } from "tantra-acp/client";
import { useAcpStore } from "tantra-acp/react";
import { useLatest } from "../shared/use-latest.js";

interface Picture {
  /** Absent until it has been fetched. */
  src: string | undefined;
  fail: () => void;
}

/**
 * Fetches a picture when `box` comes into view, unless it has an `address` that may be loaded.
 * Nothing if there is no block, or it cannot be fetched or drawn.
 */
export function usePicture(
  box: RefObject<Element | null>,
  sessionId: string | undefined,
  block: ContentBlock | undefined,
  address: string | undefined,
): Picture | undefined {
  const { files } = useAcpStore();
  const latest = useLatest(block);
  const [src, setSrc] = useState<string>();
  const [failed, setFailed] = useState<unknown>();
  const { uri, data } = (block ?? {}) as { uri?: string; data?: string };
  const identity = block && (data ?? uri ?? block);

  useEffect(() => {
    if (!identity || address || !box.current) return undefined;
    let wanted = true;
    async function fetchIt(): Promise<void> {
      try {
        const blob = await files.read(sessionId, latest.current!);
        if (wanted) setSrc(URL.createObjectURL(blob));
      } catch {
        // It becomes a card, whose download says what is wrong.
        if (wanted) setFailed(identity);
      }
    }
    const stop = onceInView(box.current, () => void fetchIt());
    return () => {
      wanted = false;
      stop();
    };
  }, [files, sessionId, identity, address, box, latest]);

  // Only once the next one has taken its place, so that the picture does not blink.
  useEffect(() => (src ? () => URL.revokeObjectURL(src) : undefined), [src]);

  if (!identity || failed === identity) return undefined;
  return { src: address ?? src, fail: () => setFailed(identity) };
}

function onceInView(element: Element, act: () => void): () => void {
  // A DOM with no layout, as in tests, has everything in view.
  if (typeof IntersectionObserver === "undefined") return (act(), () => {});
  const observer = new IntersectionObserver((entries) => {
    if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
    observer.disconnect();
    act();
  });
  observer.observe(element);
  return () => observer.disconnect();
}
