import { newCommandId, parseCursor } from "#protocol";
import type { ConfigOption, OptionValue, SessionUpdate } from "#protocol";
import type { Notice } from "./types.js";

const MAX_NOTICES = 20;
const MAX_DISMISSED = 200;

/** Texts that are kept through a reload, by name. One that was never set is empty. */
export interface Notes {
  get(name: string): string;
  set(name: string, text: string): void;
}

/** What a session has to tell its user: the server's messages, and the acts that failed. */
export class Notices {
  readonly #notes: Notes;
  readonly #noteName: string;
  #list: readonly Notice[] = [];
  readonly #conditions = new WeakMap<Notice, OptionValue>();

  constructor(sessionId: string, notes: Notes) {
    this.#notes = notes;
    this.#noteName = `dismissed:${sessionId}`;
  }

  /** Without those that are about a value which their option no longer has. */
  list(options: readonly ConfigOption[] = []): readonly Notice[] {
    return this.#list.filter((notice) => {
      const condition = this.#conditions.get(notice);
      const option = options.find(({ configId }) => configId === condition?.configId);
      return !option || option.currentValue === condition?.value;
    });
  }

  /** A notice that repeats takes the place of the earlier one, and so does one with the same id. */
  add(notice: Omit<Notice, "id">, id = newCommandId(), condition?: OptionValue): void {
    this.remove(
      (old) =>
        old.id === id || (old.message === notice.message && old.description === notice.description),
    );
    if (parseCursor(id) && this.#dismissed.includes(id)) return;
    const added = { ...notice, id };
    if (condition) this.#conditions.set(added, condition);
    this.#list = [...this.#list, added].slice(-MAX_NOTICES);
  }

  remove(matches: (notice: Notice) => boolean): void {
    if (this.#list.some(matches)) this.#list = this.#list.filter((notice) => !matches(notice));
  }

  /** Removes one that is no longer true. */
  retract(noticeId: string): void {
    this.remove(({ id }) => id === noticeId);
  }

  /** An agent's notice has its cursor for an id, by which a later replay leaves it out. */
  dismiss(noticeId: string): void {
    this.retract(noticeId);
    if (!parseCursor(noticeId)) return;
    const ids = [...this.#dismissed, noticeId].slice(-MAX_DISMISSED);
    this.#notes.set(this.#noteName, ids.join(" "));
  }

  get #dismissed(): string[] {
    return this.#notes.get(this.#noteName).split(" ").filter(Boolean);
  }

  hear(update: SessionUpdate, replaying: boolean): void {
    if (update.sessionUpdate === "_tantra_notice") {
      const { level, code, message } = update;
      this.add({ level, code, message }, code);
    } else if (update.sessionUpdate === "notice") {
      const { severity, title, description } = update;
      this.add(
        { level: severity, message: title, ...(description && { description }) },
        update._meta?.tantra?.cursor,
        update._meta?.["tantra-acp"]?.while,
      );
    } else if (update.sessionUpdate === "user_message" && replaying) {
      // Of a replay, only the last turn's notices are news. An agent's have no code.
      this.remove(({ code }) => !code);
    }
  }
}
