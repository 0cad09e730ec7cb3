import type { Answer, Question, SessionUpdate } from "#protocol";
import { entryKey } from "../transcript/entries.js";

/** An ask as the transcript keeps it. */
export type AskRecord = Question & {
  askId: string;
  /** In a room, the id of the member that asked. */
  author?: string;
  /** Null while it waits, and for good if its turn ended first. */
  answer: Answer | null;
};

/** What it reads of a session's feed. */
interface Feed {
  asides: readonly { update: SessionUpdate; afterKey: string | null }[];
  origins: ReadonlyMap<string, unknown>;
}

const NONE: readonly AskRecord[] = [];

/** A session's asks, each with the entry that it follows, or with the call that it is about. */
class Questions {
  /** Under null are those that came before the first loaded entry. */
  readonly #byKey = new Map<string | null, readonly AskRecord[]>();
  readonly #keys = new Map<string, string | null>();
  #read = 0;

  at(key: string | null): readonly AskRecord[] {
    return this.#byKey.get(key) ?? NONE;
  }

  catchUp({ asides, origins }: Feed): void {
    for (const { update, afterKey } of asides.slice(this.#read)) {
      if (update.sessionUpdate !== "_tantra_acp_question") continue;
      const id = update.question?.toolCallId ?? "";
      this.#hear(update, origins.has(id) ? entryKey({ kind: "tool", id }) : afterKey);
    }
    this.#read = asides.length;
  }

  #hear(update: SessionUpdate<"_tantra_acp_question">, place: string | null): void {
    const { askId, question, answer } = update;
    const key = this.#keys.get(askId);
    if (key === undefined) {
      const author = update._meta?.["tantra-acp"]?.author;
      if (question)
        this.#add(place, { ...question, ...(author && { author }), askId, answer: null });
    } else if (answer) {
      const answered = this.at(key).map((ask) => (ask.askId === askId ? { ...ask, answer } : ask));
      this.#byKey.set(key, answered);
    }
  }

  #add(key: string | null, ask: AskRecord): void {
    this.#keys.set(ask.askId, key);
    this.#byKey.set(key, [...this.at(key), ask]);
  }
}

/** By the array of asides, which an earlier page of history replaces. */
const known = new WeakMap<Feed["asides"], Questions>();

export function asksAt(feed: Feed, key: string): readonly AskRecord[] {
  const questions = known.get(feed.asides) ?? new Questions();
  known.set(feed.asides, questions);
  questions.catchUp(feed);
  return questions.at(key);
}
