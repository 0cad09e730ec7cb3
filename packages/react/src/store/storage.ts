import type { SavedPrompt } from "#engine";
import { isRecord } from "#rpc";
import type { AcpStoreOptions, StorageLike } from "./types.js";

const VERSION = 1;

export interface Stored {
  /**
   * There only between one page and the next. A duplicated tab copies the storage, and with the
   * id it would pass for the original and take its writer.
   */
  clientId?: string;
  prompts: SavedPrompt[];
}

/** What waits out a reload. No method throws. */
export interface TabStorage {
  /** Returns what was stored. */
  takeClientId(): Stored;
  leaveClientId(clientId: string | undefined): void;
  savePrompt(commandId: string, prompt: SavedPrompt | undefined): void;
  /** Each note has a key of its own, so that a keystroke costs only its draft. Empty is none. */
  readNote(name: string): string;
  writeNote(name: string, text: string): void;
}

export function createTabStorage(
  { url, storage, storageKey }: AcpStoreOptions,
  report: (error: Error) => void,
): TabStorage {
  // A query may hold a token, which must not be stored, and may change between loads.
  const key = `tantra-acp:${storageKey ?? (typeof url === "string" ? url.split("?")[0] : "")}`;
  const complain = (cause: unknown): void =>
    report(new Error(`Cannot use "${key}" in the storage: ${String(cause)}`, { cause }));

  const noteKey = (name: string): string => `${key}:v${VERSION}:${name}`;

  function inStorage<Result>(act: (area: StorageLike) => Result): Result | undefined {
    try {
      // Where storage is blocked, even naming it throws.
      const area = storage ?? (globalThis.sessionStorage as Storage | undefined);
      return area ? act(area) : undefined;
    } catch (cause) {
      complain(cause);
      return undefined;
    }
  }

  /** It reads anew each time, because two stores on one page may share a key. */
  function revise(changes: (stored: Stored) => Partial<Stored>): Stored {
    let before: Stored = { prompts: [] };
    inStorage((area) => {
      before = parse(area.getItem(key)) ?? before;
      const after = { version: VERSION, ...before, ...changes(before) };
      if (after.clientId || after.prompts.length) area.setItem(key, JSON.stringify(after));
      else area.removeItem(key);
    });
    return before;
  }

  return {
    readNote: (name) => inStorage((area) => area.getItem(noteKey(name))) ?? "",
    writeNote: (name, text) =>
      inStorage((area) => {
        // First, so that a full storage is left with no draft rather than an old one.
        area.removeItem(noteKey(name));
        if (text) area.setItem(noteKey(name), text);
      }),
    takeClientId: () => revise(() => ({ clientId: undefined })),
    leaveClientId: (clientId) => void revise(() => ({ clientId })),
    savePrompt: (commandId, prompt) =>
      void revise(({ prompts }) => {
        // It keeps its place, which is its turn after a reload.
        const place = prompts.findIndex((other) => other.commandId === commandId);
        const saved = prompt ? [prompt] : [];
        return {
          prompts: place < 0 ? [...prompts, ...saved] : prompts.toSpliced(place, 1, ...saved),
        };
      }),
  };
}

/** Throws at data that is not ours to overwrite. */
function parse(text: string | null): Stored | undefined {
  if (!text) return undefined;
  const data: unknown = JSON.parse(text);
  if (!isRecord(data) || data.version !== VERSION || !Array.isArray(data.prompts)) {
    throw new Error(`it is not in format version ${VERSION}`);
  }
  const clientId = typeof data.clientId === "string" ? data.clientId : undefined;
  return { clientId, prompts: data.prompts.filter(isPrompt) };
}

function isPrompt(value: unknown): value is SavedPrompt {
  return (
    isRecord(value) &&
    typeof value.sessionId === "string" &&
    typeof value.commandId === "string" &&
    Array.isArray(value.content)
  );
}
