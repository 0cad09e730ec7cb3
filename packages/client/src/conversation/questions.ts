import type { Answer, Question, SessionUpdate } from "#protocol";

/** An ask as the transcript keeps it. */
export type AskRecord = Question & {
  askId: string;
  /** In a room, the id of the member that asked. */
  author?: string;
  /** Null while it waits, and for good if its turn ended first. */
  answer: Answer | null;
};

const NONE: readonly AskRecord[] = [];

/** A session's asks, each with the entry that it follows, or with the call that it is about. */
export class Questions {
  /** Under null are those that came before the first loaded entry. */
  readonly #byKey = new Map<string | null, readonly AskRecord[]>();
  readonly #keys = new Map<string, string | null>();

  at(key: string | null): readonly AskRecord[] {
    return this.#byKey.get(key) ?? NONE;
  }

  hear(update: SessionUpdate<"_tantra_acp_question">, place: string | null): void {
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
