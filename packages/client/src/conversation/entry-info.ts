/** What is known about an entry beyond its content. It is worked out only if a page asks. */
import { listOf } from "#protocol";
import { entryOf } from "../transcript/entries.js";
import { outcomeOf } from "../transcript/tool.js";
import { Feed, idOf, userKey, type Aside } from "./feed.js";
import { asksAt } from "./questions.js";
import type { Snapshot } from "./snapshot.js";
import type { EntryInfo, Versions } from "./types.js";

/** What a feed's asides say about its entries, by entry key. */
class Annotations {
  readonly editable = new Set<string>();
  /** The last entry of what followed from each editable prompt. */
  readonly ends = new Set<string | null>();
  versions = new Map<string, Versions>();
  #read = 0;
  /** Undefined until an editable prompt has been loaded, and null until its first turn has ended. */
  #lastEnd: string | null | undefined;

  catchUp(feed: Feed): void {
    while (this.#read < feed.asides.length) this.#hear(feed, feed.asides[this.#read++]!);
  }

  #hear({ sessionId }: Feed, { update, afterKey }: Aside): void {
    if (update.sessionUpdate === "cursor_update") {
      if (update.anchor?.type !== "user_message" || !update.capabilities?.fork) return;
      this.editable.add(userKey(update.anchor.messageId));
      this.#lastEnd = null;
    } else if (update.sessionUpdate === "state_update" && this.#lastEnd !== undefined) {
      this.ends.delete(this.#lastEnd);
      this.ends.add((this.#lastEnd = afterKey));
    } else if (update.sessionUpdate === "_tantra_acp_versions") {
      this.versions = new Map(
        listOf(update.prompts).map(({ messageId, messageIds, sessionIds, toolsRan }) => [
          userKey(messageId),
          {
            sessionIds,
            keys: listOf(messageIds).map((id) => id && userKey(id)),
            index: sessionIds.indexOf(sessionId),
            toolsRan,
          },
        ]),
      );
    }
  }
}

/** By the array of asides, which an earlier page of history replaces. */
const annotations = new WeakMap<Aside[], Annotations>();

export function entryInfoOf(snapshot: Snapshot, key: string): EntryInfo {
  const { summary, view, turn, feed = new Feed("") } = snapshot;
  const known = annotations.get(feed.asides) ?? new Annotations();
  annotations.set(feed.asides, known);
  known.catchUp(feed);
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
    versions: known.versions.get(key) ?? null,
    canEdit: known.editable.has(key),
    canRegenerate: known.ends.has(key),
    author: summary.members.find(({ id }) => id === origin?.author),
    turnEnded: turn !== undefined && (origin?.turn ?? -1) < turn,
  };
}
