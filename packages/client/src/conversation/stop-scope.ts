import type { StopScope } from "../connection/dialect.js";
import { entryKeys, rosterEntryOf } from "../transcript/entries.js";
import { descendants } from "../transcript/tree.js";
import type { Conversation } from "./conversation.js";
import type { Feed } from "./feed.js";

const USER_KEY = "user:";

function promptIdsIn(keys: readonly string[]): string[] {
  return keys.flatMap((key) => (key.startsWith(USER_KEY) ? key.slice(USER_KEY.length) : []));
}

function keysOf({ view }: Feed): readonly string[] {
  return view ? entryKeys(view) : [];
}

function busyChildren({ id, feed: { transcript } }: Conversation): string[] {
  return descendants(transcript, id).filter(
    (child) => (rosterEntryOf(transcript, child)?.state?.state ?? "idle") !== "idle",
  );
}

/** The work that a user could see, or had sent, on pressing Stop. */
export class SeenWork {
  readonly #root: Conversation;
  readonly #feed: Feed;
  readonly #cursor: string | undefined;
  /** The last entry and the last prompt. A replay from the start need not keep the first. */
  readonly #lastKeys: (string | undefined)[];
  /** The prompts of this tab that had not shown yet. */
  readonly #sent: string[];
  readonly #prompts: Set<string>;
  readonly #children: string[];

  constructor(root: Conversation) {
    const keys = keysOf(root.feed);
    this.#root = root;
    this.#feed = root.feed;
    this.#cursor = root.subscription?.cursor ?? undefined;
    this.#lastKeys = [keys.at(-1), keys.findLast((key) => key.startsWith(USER_KEY))];
    this.#sent = root.prompts.ids;
    this.#prompts = new Set([
      ...root.feed.everQueued,
      ...promptIdsIn(keys).slice(-1),
      ...this.#sent,
    ]);
    this.#children = busyChildren(root);
  }

  /** Holds it against the session as it is now. */
  compare(): { remains: boolean; othersWork: boolean; scope: StopScope } {
    const { feed, outbox } = this.#root;
    const keys = keysOf(feed);
    const seen = (id: string): boolean => this.#prompts.has(id);
    const lastSeen = keys.findLastIndex((key) => this.#lastKeys.includes(key));
    const started = promptIdsIn(keys.slice(lastSeen + 1));
    const queued = feed.view?.queue.map(({ commandId }) => commandId) ?? [];
    const current = started.slice(-1);
    // Until another's prompt starts, whatever runs has come of the work that was seen.
    const related = started.every(seen);
    return {
      remains:
        (!feed.isIdle && current.every(seen)) ||
        queued.some(seen) ||
        this.#sent.some((id) => outbox.get(id)) ||
        busyChildren(this.#root).some((child) => related || this.#children.includes(child)),
      othersWork: !related || !queued.every(seen),
      scope: {
        // After a replay from the start, it may be a cursor of another history.
        cursor: feed === this.#feed ? this.#cursor : undefined,
        prompts: [...new Set([...this.#sent, ...current, ...queued])].filter(seen),
        children: this.#children,
        related,
      },
    };
  }
}
