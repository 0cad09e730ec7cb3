import type { TabStorage } from "./storage.js";

/** Texts that a tab keeps by name, such as drafts. They outlive a reload if the storage lets them. */
export class TabNotes {
  readonly #storage: TabStorage;
  readonly #texts = new Map<string, string>();
  readonly #listeners = new Set<() => void>();

  constructor(storage: TabStorage) {
    this.#storage = storage;
  }

  /** Empty if there is none. */
  get(name: string): string {
    const text = this.#texts.get(name) ?? this.#storage.readNote(name);
    this.#texts.set(name, text);
    return text;
  }

  set(name: string, text: string): void {
    if (text === this.get(name)) return;
    this.#texts.set(name, text);
    this.#storage.writeNote(name, text);
    // At once and not with the next frame, or a field would lose its caret.
    for (const listener of this.#listeners) listener();
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  };
}

export const draftName = (id: string): string => `draft:${id}`;
