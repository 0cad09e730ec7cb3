import type { TantraAcpError } from "tantra-acp/client";
import type { ContentBlock } from "#protocol";
import { isRecord } from "#rpc";
import type { AcpStoreOptions } from "./types.js";

const VERSION = 1;

export interface StoredPrompt {
  sessionId: string;
  commandId: string;
  content: ContentBlock[];
  /** Why it failed. It then waits for its user, who may have sent the text anew since. */
  refusal?: Pick<TantraAcpError, "code" | "message">;
}

export interface Stored {
  /**
   * There only between one page and the next. A duplicated tab copies the storage, and with the
   * id it would pass for the original and take its writer.
   */
  clientId?: string;
  prompts: StoredPrompt[];
}

/**
 * Revises what is stored, and returns what was there before. It reads anew each time, because two
 * stores on one page may share a key. It never throws.
 */
export type TabStorage = (revise: (stored: Stored) => Partial<Stored>) => Stored;

export function createTabStorage(
  { url, storage, storageKey }: AcpStoreOptions,
  report: (error: Error) => void,
): TabStorage {
  // A query may hold a token, which must not be stored, and may change between loads.
  const key = `tantra-acp:${storageKey ?? (typeof url === "string" ? url.split("?")[0] : "")}`;
  const complain = (cause: unknown): void =>
    report(new Error(`Cannot use "${key}" in the storage: ${String(cause)}`, { cause }));

  return (revise) => {
    let before: Stored = { prompts: [] };
    try {
      // Where storage is blocked, even naming it throws.
      const area = storage ?? (globalThis.sessionStorage as Storage | undefined);
      if (!area) return before;
      before = parse(area.getItem(key)) ?? before;
      const after = { version: VERSION, ...before, ...revise(before) };
      if (after.clientId || after.prompts.length) area.setItem(key, JSON.stringify(after));
      else area.removeItem(key);
    } catch (cause) {
      complain(cause);
    }
    return before;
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

function isPrompt(value: unknown): value is StoredPrompt {
  return (
    isRecord(value) &&
    typeof value.sessionId === "string" &&
    typeof value.commandId === "string" &&
    Array.isArray(value.content)
  );
}
