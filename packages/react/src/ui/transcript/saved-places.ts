import { useCallback } from "react";
import { useDraft } from "tantra-acp/react";
import { parseJson } from "../shared/text.js";
import type { Place } from "./anchor.js";

/** How many sessions keep a place. The one that was left longest ago loses it. */
const KEPT = 50;

/** Where a reader left a session, with the cards that they had opened or closed. */
export interface SavedPlace extends Place {
  opened: [id: string, open: boolean][];
}

type Saved = SavedPlace & { sessionId: string };

function placesIn(lines: string): Saved[] {
  return lines
    .split("\n")
    .map((line) => parseJson(line) as Saved | undefined)
    .filter((saved): saved is Saved => Array.isArray(saved?.opened));
}

/** Without a place, the session opens at its end. */
export function useSavedPlace(
  ownId: string | undefined,
): [
  read: () => SavedPlace | undefined,
  save: (place: SavedPlace | undefined, sessionId?: string) => void,
] {
  const [lines, setLines] = useDraft("chat/places");
  const save = useCallback(
    (place: SavedPlace | undefined, sessionId = ownId) =>
      setLines((old) => {
        const all = placesIn(old).filter((saved) => saved.sessionId !== sessionId);
        if (place && sessionId) all.push({ ...place, sessionId });
        return all
          .slice(-KEPT)
          .map((saved) => JSON.stringify(saved))
          .join("\n");
      }),
    [ownId, setLines],
  );
  return [() => placesIn(lines).find((saved) => saved.sessionId === ownId), save];
}
