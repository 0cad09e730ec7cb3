import { readList, writeList } from "../shared/tab-storage.js";
import { parseJson } from "../shared/text.js";
import type { Place } from "./anchor.js";

/** How many sessions keep a place. The one that was left longest ago loses it. */
const KEPT = 50;

/** Where a reader left a session, with the cards that they had opened or closed. */
export interface SavedPlace extends Place {
  opened: [id: string, open: boolean][];
}

type Saved = SavedPlace & { sessionId: string };

function readAll(): Saved[] {
  return readList("places")
    .map((text) => parseJson(text) as Saved | undefined)
    .filter((saved): saved is Saved => Array.isArray(saved?.opened));
}

export function readPlace(sessionId: string | undefined): SavedPlace | undefined {
  return readAll().find((saved) => saved.sessionId === sessionId);
}

/** Without a place, the session opens at its end. */
export function savePlace(sessionId: string, place: SavedPlace | undefined): void {
  const all = readAll().filter((saved) => saved.sessionId !== sessionId);
  if (place) all.push({ ...place, sessionId });
  writeList(
    "places",
    all.slice(-KEPT).map((saved) => JSON.stringify(saved)),
  );
}
