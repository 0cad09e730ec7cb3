import type { SavedPrompt } from "#engine";
import { isRecord } from "#rpc";
import type { AcpStoreOptions } from "./types.js";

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
}

export function createTabStorage(
  { url, storage, storageKey }: AcpStoreOptions,
  report: (error: Error) => void,
): TabStorage {
  // A query may hold a token, which must not be stored, and may change between loads.
  const key = `tantra-acp:${storageKey ?? (typeof url === "string" ? url.split("?")[0] : "")}`;
  const complain = (cause: unknown): void =>
    report(new Error(`Cannot use "${key}" in the storage: ${String(cause)}`, { cause }));

  /** It reads anew each time, because two stores on one page may share a key. */
  function revise(changes: (stored: Stored) => Partial<Stored>): Stored {
    let before: Stored = { prompts: [] };
    try {
      // Where storage is blocked, even naming it throws.
      const area = storage ?? (globalThis.sessionStorage as Storage | undefined);
      if (!area) return before;
      before = parse(area.getItem(key)) ?? before;
      const after = { version: VERSION, ...before, ...changes(before) };
      if (after.clientId || after.prompts.length) area.setItem(key, JSON.stringify(after));
      else area.removeItem(key);
    } catch (cause) {
      complain(cause);
    }
    return before;
  }

  return {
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
