import { newCommandId, type SessionUpdate } from "#protocol";
import type { Notice } from "./types.js";

const MAX_NOTICES = 20;

/** What a session has to tell its user: the server's messages, and the acts that failed. */
export class Notices {
  #list: readonly Notice[] = [];

  get list(): readonly Notice[] {
    return this.#list;
  }

  /** A notice that repeats takes the place of the earlier one. */
  add(notice: Omit<Notice, "id">): void {
    this.remove(
      ({ message, description }) =>
        message === notice.message && description === notice.description,
    );
    this.#list = [...this.#list, { ...notice, id: newCommandId() }].slice(-MAX_NOTICES);
  }

  remove(matches: (notice: Notice) => boolean): void {
    if (this.#list.some(matches)) this.#list = this.#list.filter((notice) => !matches(notice));
  }

  hear(update: SessionUpdate, replaying: boolean): void {
    if (update.sessionUpdate === "_tantra_notice") {
      const { level, code, message } = update;
      this.add({ level, code, message });
    } else if (update.sessionUpdate === "notice") {
      const { severity, title, description } = update;
      this.add({ level: severity, message: title, ...(description && { description }) });
    } else if (update.sessionUpdate === "user_message" && replaying) {
      // Of a replay, only the last turn's notices are news. An agent's have no code.
      this.remove(({ code }) => !code);
    }
  }
}
