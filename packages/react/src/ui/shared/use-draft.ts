import { useCallback, useSyncExternalStore } from "react";
import { useAcpStore, type AcpStore } from "tantra-acp/react";

export type SetDraft = (next: string | ((draft: string) => string)) => void;

const kept = new WeakMap<AcpStore, { texts: Map<string, string>; listeners: Set<() => void> }>();

/**
 * Text that the user is writing, kept under the id of the session or ask that it is for.
 * With no id, it is the draft of a chat that has no session yet.
 */
export function useDraft(id: string | null | undefined): [string, SetDraft] {
  const store = useAcpStore();
  if (!kept.has(store)) kept.set(store, { texts: new Map(), listeners: new Set() });
  const { texts, listeners } = kept.get(store)!;
  const key = id ?? "";
  const subscribe = useCallback(
    (listener: () => void) => {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    [listeners],
  );
  const set = useCallback<SetDraft>(
    (next) => {
      texts.set(key, typeof next === "string" ? next : next(texts.get(key) ?? ""));
      for (const listener of listeners) listener();
    },
    [texts, listeners, key],
  );
  const read = (): string => texts.get(key) ?? "";
  return [useSyncExternalStore(subscribe, read, () => ""), set];
}
