import type { SavedCommand } from "#engine";
import { draftName, commandsIn, type Shelf, type TabStorage } from "./storage.js";
import type { CoreStore } from "./types.js";

/** The lists that the components kept for themselves, by the note that each becomes. */
const CHAT_LISTS = new Map(
  Object.entries({
    "": "unsent",
    "files:": "unsent-files",
    "chat/sessions": "open-sessions",
    "chat/subagent": "open-subagent",
    "chat/places": "places",
  }).map(([id, list]) => [draftName(id), list]),
);

/** Notes that hold ids and no words. An upload's can be reached only from its draft or prompt. */
const WORDLESS = /^(tantra-upload:|draft:chat\/)/;

/**
 * Moves what version 1 stored to a store's user. Version 1 names no user, so where there are users
 * a prompt or a draft moves only once the server has opened its session for this one.
 */
export class Version1 {
  readonly #own: Shelf;
  readonly #chats: Shelf;
  readonly #store: CoreStore;
  readonly #storage: TabStorage;
  readonly #hasUsers: boolean;
  /** By a name that holds the id of the session or ask that it waits for. */
  readonly #waiting = new Map<string, () => void>();

  /** `own` has the keys of this store, and `chats` those that all chats of the tab shared. */
  constructor(own: Shelf, chats: Shelf, store: CoreStore, storage: TabStorage, hasUsers: boolean) {
    this.#own = own;
    this.#chats = chats;
    this.#store = store;
    this.#storage = storage;
    this.#hasUsers = hasUsers;
    store.subscribe(() => this.#moveWhatMay());
  }

  /** Empty if there is none, or if it has to wait. It is then added to the storage later. */
  takeNote(name: string): string {
    const key = `:v1:${name}`;
    const text = this.#own.read(key);
    if (!this.#mayOpen(name)) {
      if (text) this.#waiting.set(name, () => this.#storage.add(name, this.takeNote(name)));
      return "";
    }
    if (text) this.#own.write(key, "");
    return [text, ...this.#takeList(name)].filter(Boolean).join("\n");
  }

  #takeList(name: string): unknown[] {
    const list = CHAT_LISTS.get(name);
    const lines = list ? Object.values(this.#chats.parse(list)) : [];
    if (!list || lines.length === 0 || this.#storage.get(`copied:${list}`)) return [];
    // A list of ids was shared by all users and chats of the tab, so each gets a copy, once.
    if (WORDLESS.test(name)) this.#storage.set(`copied:${list}`, "yes", false);
    else this.#chats.write(list, "");
    return lines;
  }

  movePrompts(restore: (prompts: SavedCommand[]) => void): void {
    for (const id of new Set(this.#prompts.map(({ sessionId }) => sessionId))) {
      const release = this.#store.retain(id);
      // For a user who may not open it, the session is soon given up.
      const unsubscribe = this.#store.subscribe(({ sessions }) => {
        if (sessions.get(id)?.phase === "not_found") release();
      });
      this.#waiting.set(id, () => {
        const all = this.#prompts;
        const prompts = all.filter(({ sessionId }) => sessionId !== id);
        this.#own.write("", prompts.length ? JSON.stringify({ version: 1, prompts }) : "");
        restore(all.filter(({ sessionId }) => sessionId === id));
        unsubscribe();
        release();
      });
    }
    this.#moveWhatMay();
  }

  get #prompts(): SavedCommand[] {
    const data = this.#own.parse("");
    return data.version === 1 ? commandsIn(data) : [];
  }

  #moveWhatMay(): void {
    for (const [name, move] of this.#waiting)
      if (this.#mayOpen(name) && this.#waiting.delete(name)) move();
  }

  #mayOpen(name: string): boolean {
    if (!this.#hasUsers || WORDLESS.test(name)) return true;
    return [...this.#store.getState().sessions].some(
      ([id, { phase, ask }]) =>
        phase === "live" && (name.includes(id) || (ask && name.includes(ask.askId))),
    );
  }
}
