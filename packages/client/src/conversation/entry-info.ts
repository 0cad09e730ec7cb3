/** What is known about an entry beyond its content. It is worked out only if a page asks. */
import type { StopReason } from "#protocol";
import { entryKey, entryOf } from "../transcript/entries.js";
import { outcomeOf } from "../transcript/tool.js";
import { foldingAsides, type Aside, type Feed } from "./feed.js";
import type { Snapshot } from "./snapshot.js";
import type { AskRecord, CoreEntryInfo } from "./types.js";

const NONE: readonly AskRecord[] = [];

/**
 * Asks and early stops make no entry, so each is kept under the key of the entry before it. The key is
 * null if that entry is not loaded.
 */
class Sequels {
  /** An ask about a tool call is under the key of that call. */
  readonly asks = new Map<string | null, readonly AskRecord[]>();
  readonly earlyStops = new Map<string | null, StopReason>();
  readonly #askKeys = new Map<string, string | null>();

  hear({ update, afterKey, earlyStop }: Aside, { origins }: Feed): void {
    if (earlyStop) this.earlyStops.set(afterKey, earlyStop);
    if (update.sessionUpdate !== "_tantra_acp_question") return;
    const { askId, question, answer } = update;
    const key = this.#askKeys.get(askId);
    if (key === undefined && question) {
      const call = entryKey({ kind: "tool", id: question.toolCallId ?? "" });
      const place = origins.has(call) ? call : afterKey;
      const author = update._meta?.["tantra-acp"]?.author;
      const ask = { ...question, ...(author && { author }), askId, answer: null };
      this.#askKeys.set(askId, place);
      this.asks.set(place, [...(this.asks.get(place) ?? []), ask]);
    } else if (key !== undefined && answer) {
      const asks = this.asks
        .get(key)!
        .map((ask) => (ask.askId === askId ? { ...ask, answer } : ask));
      this.asks.set(key, asks);
    }
  }
}

export const sequelsIn = /* @__PURE__ */ foldingAsides(Sequels);

export function entryInfoOf(
  { summary, view, turn }: Snapshot,
  feed: Feed,
  key: string,
): CoreEntryInfo {
  const { asks, earlyStops } = sequelsIn(feed);
  const origin = feed.origins.get(key);
  const entry = view && entryOf(view, key);
  const sentBy = origin?.sentBy ?? null;
  return {
    sentBy,
    sentByOther: sentBy !== null && sentBy !== (summary.userId ?? sentBy),
    at: origin?.at ?? null,
    callId: origin?.callId ?? null,
    outcome: (entry?.kind === "tool" && outcomeOf(entry)) || null,
    stopReason: earlyStops.get(key) ?? null,
    asks: asks.get(key) ?? NONE,
    author: summary.members.find(({ id }) => id === origin?.author),
    turnEnded: turn !== undefined && (origin?.turn ?? -1) < turn,
  };
}
