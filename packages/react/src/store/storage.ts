import type { Notes, SavedCommand } from "#engine";
import { newCommandId } from "#protocol";
import { isRecord } from "#rpc";
import type { AcpStoreOptions, StorageLike } from "./types.js";

/** Part of every key, so that two releases never write over each other. */
const VERSION = 2;

export const draftName = (id: string): string => `draft:${id}`;

/** The conversation that a session shares with others, and so its draft and its row. Empty if it shares none. */
export function conversationOf(notes: Notes, sessionId: string): string {
  return notes.get(`conversation:${sessionId}`);
}

/** It is stored, so that it is known before a session has loaded, also after a reload. */
export function noteConversation(notes: Notes, conversationId: string, sessionIds: string[]): void {
  for (const id of sessionIds) notes.set(`conversation:${id}`, conversationId);
}

const earlyKey = (presumed: string): string => `:v${VERSION}:early:${presumed}`;

/** What a store wrote before any handshake. It is in one item, because a storage cannot list its keys. */
interface Early {
  prompts: SavedCommand[];
  notes: [name: string, text: string][];
}

/** The keys of a storage that start alike. No method throws. */
export interface Shelf {
  /** Empty if there is none. */
  read(name: string): string;
  write(name: string, text: string): void;
  /** What a name holds as JSON, or an empty object. */
  parse(name: string): Record<string, unknown>;
}

/** `area` is a function because, where storage is blocked, even naming it throws. */
export function shelfIn(
  area: () => StorageLike,
  prefix: string,
  report: (error: Error) => void,
): Shelf {
  function attempt<Result>(name: string, act: (key: string) => Result): Result | undefined {
    try {
      return act(prefix + name);
    } catch (cause) {
      const message = `Cannot use "${prefix}${name}" in the storage: ${String(cause)}`;
      report(new Error(message, { cause }));
      return undefined;
    }
  }
  const read = (name: string): string => attempt(name, (key) => area().getItem(key)) ?? "";
  return {
    read,
    parse: (name) => Object(attempt(name, () => JSON.parse(read(name) || "{}"))),
    write: (name, text) =>
      attempt(name, (key) => {
        // First, so that a full storage is left with no draft rather than an old one.
        area().removeItem(key);
        if (text) area().setItem(key, text);
      }),
  };
}

export function keyOf({ url, storageKey }: AcpStoreOptions): string {
  // A query may hold a token, which must not be stored, and may change between loads.
  return `tantra-acp:${storageKey ?? (typeof url === "string" ? url.split("?")[0] : "")}`;
}

/**
 * What one user's store keeps through a reload: unsent commands, and notes such as drafts. Until
 * `open` names that user, it gives out nothing but what it has been given itself.
 */
export class TabStorage {
  /** Finds a note that an earlier release stored. */
  onMiss: ((name: string) => string) | undefined;
  readonly #id = newCommandId();
  readonly #shelf: Shelf;
  readonly #presumed: string;
  readonly #texts = new Map<string, string>();
  readonly #earlyCommands = new Map<string, SavedCommand>();
  readonly #listeners = new Set<() => void>();
  #owner: string | undefined;

  /** What is written before the handshake is filed under `presumed`: who it is, as far as is known. */
  constructor(shelf: Shelf, presumed: string) {
    this.#shelf = shelf;
    this.#presumed = presumed;
  }

  /**
   * Makes all that has been written `owner`'s, and returns the commands that earlier pages left them.
   * An empty name is nobody: what an earlier page filed under it is dropped if the server has users.
   */
  open(owner: string): SavedCommand[] {
    const left = [...new Set([this.#presumed, owner])].flatMap((name) => {
      const { [this.#id]: _own, ...others } = this.#shelf.parse(earlyKey(name));
      this.#shelf.write(earlyKey(name), "");
      return name || !owner ? Object.values(others).filter(isRecord) : [];
    });
    const leftPrompts = left.flatMap(commandsIn);
    const notes = [...left.flatMap(notesIn), ...this.#texts];
    this.#owner = `:v${VERSION}:user:${encodeURIComponent(owner)}:`;
    const stored = this.#commands;
    this.#texts.clear();
    for (const [name, text] of notes) this.add(name, text, false);
    for (const prompt of [...leftPrompts, ...this.#earlyCommands.values()])
      this.saveCommand(prompt.commandId, prompt);
    this.#notify();
    return [...stored, ...leftPrompts];
  }

  /** Empty if there is none. */
  get(name: string): string {
    if (this.#owner && !this.#texts.has(name)) {
      this.#texts.set(name, this.#shelf.read(this.#owner + name));
      this.add(name, this.onMiss?.(name) ?? "", false);
    }
    return this.#texts.get(name) ?? "";
  }

  /** Each note has a key of its own, so that a keystroke costs only its draft. */
  set(name: string, text: string, notify = true): void {
    if (text === this.get(name)) return;
    this.#texts.set(name, text);
    if (this.#owner) this.#shelf.write(this.#owner + name, text);
    else this.#saveEarly();
    // At once and not with the next frame, or a field would lose its caret.
    if (notify) this.#notify();
  }

  /** Adds a line to a note, so that neither of two drafts is lost. */
  add(name: string, text: string, notify = true): void {
    const old = this.get(name);
    if (text) this.set(name, old && old !== text ? `${old}\n${text}` : text, notify);
  }

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  };

  saveCommand(commandId: string, command?: SavedCommand): void {
    // It reads anew each time, because two stores on one page may share a key.
    const saved = this.#owner
      ? new Map(this.#commands.map((each) => [each.commandId, each]))
      : this.#earlyCommands;
    // It keeps its place, which is its turn after a reload.
    if (command) saved.set(commandId, command);
    else if (!saved.delete(commandId)) return;
    if (!this.#owner) return this.#saveEarly();
    const prompts = [...saved.values()];
    this.#shelf.write(`${this.#owner}outbox`, saved.size ? JSON.stringify({ prompts }) : "");
  }

  /**
   * The id is stored only between one page and the next. A duplicated tab copies the storage, and
   * with the id it would pass for the original and take its writer.
   */
  takeClientId(): string {
    const clientId = this.#shelf.read(`:v${VERSION}:client`);
    this.leaveClientId("");
    return clientId;
  }

  leaveClientId(clientId: string): void {
    this.#shelf.write(`:v${VERSION}:client`, clientId);
  }

  get #commands(): SavedCommand[] {
    return commandsIn(this.#shelf.parse(`${this.#owner}outbox`));
  }

  /** Other stores that share the key, on this page or an earlier one, keep their parts of the item. */
  #saveEarly(): void {
    const key = earlyKey(this.#presumed);
    const own: Early = { prompts: [...this.#earlyCommands.values()], notes: [...this.#texts] };
    this.#shelf.write(key, JSON.stringify({ ...this.#shelf.parse(key), [this.#id]: own }));
  }

  #notify(): void {
    for (const listener of this.#listeners) listener();
  }
}

export function commandsIn({ prompts }: Record<string, unknown>): SavedCommand[] {
  return Array.isArray(prompts) ? prompts.filter(isCommand) : [];
}

function notesIn({ notes }: Record<string, unknown>): Early["notes"] {
  return Array.isArray(notes) ? (notes.filter(Array.isArray) as Early["notes"]) : [];
}

function isCommand(value: unknown): value is SavedCommand {
  return (
    isRecord(value) &&
    typeof value.sessionId === "string" &&
    typeof value.commandId === "string" &&
    (typeof value.kind === "string" || Array.isArray(value.content))
  );
}
