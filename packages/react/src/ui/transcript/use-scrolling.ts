import { useCallback, useEffect, useLayoutEffect, useRef, useState, type RefObject } from "react";
import { useSession } from "tantra-acp/react";
import { useSavedPlace, type SavedPlace } from "./saved-places.js";
import { ScrollKeeper } from "./scroll-keeper.js";

interface Scrolling {
  following: boolean;
  follow: () => void;
  /** The cards that the reader has opened or closed. */
  opened: Map<string, boolean>;
  /** The row at which the reader left the session, until the log has gone back to it. */
  returningTo: string | undefined;
}

/** A place that is further back than this is not worth the wait. */
const MOST_ENTRIES_TO_RETURN = 2000;

/** React 18 warns of a layout effect on a server. */
const useBeforePaint = typeof document === "undefined" ? useEffect : useLayoutEffect;

/** Keeps a log at its end or at the reader's place, which outlives the component and a reload. */
export function useScrolling(
  log: RefObject<HTMLElement | null>,
  sessionId: string | undefined,
  keys: readonly string[],
): Scrolling {
  const [following, setFollowing] = useState(true);
  const [readPlace, savePlace] = useSavedPlace(sessionId);
  const [saved, setSaved] = useState<SavedPlace>();
  const [opened, setOpened] = useState(() => new Map<string, boolean>());
  // Read with the first rows: until the server has named the user, the store gives out no place.
  const [isRead, setRead] = useState(false);
  if (!isRead && keys.length > 0) {
    const place = readPlace();
    setRead(true);
    setSaved(place);
    setOpened(new Map(place?.opened));
  }
  const hasEarlier = useSession(sessionId, (session) => session.hasEarlier);
  const loadEarlier = useSession(sessionId, (session) => session.loadEarlier);
  const keeper = useRef<ScrollKeeper>(undefined);

  useBeforePaint(() => {
    const content = log.current?.firstElementChild;
    if (!log.current || !content || typeof ResizeObserver === "undefined") return undefined;
    const created = (keeper.current = new ScrollKeeper(log.current, content, setFollowing));
    return () => created.close();
  }, [log]);

  useBeforePaint(() => {
    if (!saved || keys.length === 0) return;
    const mayBeEarlier = hasEarlier && keys.length < MOST_ENTRIES_TO_RETURN;
    // A reader who has scrolled in the meantime has chosen another place.
    if (following && mayBeEarlier && !keys.includes(saved.key)) return void loadEarlier();
    if (following) keeper.current?.goTo(saved);
    setSaved(undefined);
  }, [saved, keys, following, hasEarlier, loadEarlier]);

  // A layout effect is undone while the rows are still in the page, and can be measured.
  useBeforePaint(() => {
    if (!isRead || saved) return undefined;
    const save = (): void => {
      const place = keeper.current?.place;
      savePlace(place && { ...place, opened: [...opened] });
    };
    addEventListener("pagehide", save);
    return () => {
      removeEventListener("pagehide", save);
      save();
    };
  }, [isRead, saved, opened, savePlace]);

  const follow = useCallback(() => {
    setSaved(undefined);
    keeper.current?.follow();
  }, []);
  return { following, follow, opened, returningTo: saved?.key };
}
