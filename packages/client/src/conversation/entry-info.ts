/** What is known about an entry beyond its content. It is worked out only if a page asks. */
import { entryOf } from "../transcript/entries.js";
import { outcomeOf } from "../transcript/tool.js";
import { idOf, type Feed } from "./feed.js";
import { asksAt } from "./questions.js";
import type { Snapshot } from "./snapshot.js";
import type { CoreEntryInfo } from "./types.js";

export function entryInfoOf(
  { summary, view, turn }: Snapshot,
  feed: Feed,
  key: string,
): CoreEntryInfo {
  const origin = feed.origins.get(idOf(key));
  const entry = view && entryOf(view, key);
  const sentBy = origin?.sentBy ?? null;
  return {
    sentBy,
    sentByOther: sentBy !== null && sentBy !== (summary.userId ?? sentBy),
    at: origin?.at ?? null,
    callId: origin?.callId ?? null,
    outcome: (entry?.kind === "tool" && outcomeOf(entry)) || null,
    stopReason: origin?.ending?.key === key ? origin.ending.stopReason : null,
    asks: asksAt(feed, key),
    author: summary.members.find(({ id }) => id === origin?.author),
    turnEnded: turn !== undefined && (origin?.turn ?? -1) < turn,
  };
}
