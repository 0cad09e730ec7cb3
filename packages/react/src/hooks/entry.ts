import { useCallback, useMemo, useSyncExternalStore } from "react";
import type { Entry } from "tantra-acp/client";
import { rowsOf, type Rows } from "../store/rows.js";
import type { EntryInfo } from "../store/types.js";
import { useAcpStore } from "./provider.js";
import { useRetain } from "./select.js";

function useRow<Value>(
  sessionId: string | undefined,
  key: string,
  read: (rows: Rows, sessionId: string) => Value,
  initial: Value,
): Value {
  const rows = rowsOf(useAcpStore());
  const subscribe = useCallback((listener: () => void) => rows.watch(key, listener), [rows, key]);
  return useSyncExternalStore(
    subscribe,
    () => read(rows, sessionId ?? ""),
    () => initial,
  );
}

/**
 * One entry, by a key from `entryKeys`. A streamed chunk wakes only the row that it belongs to.
 *
 * @example
 * const Row = memo(({ id, entryKey }: { id: string; entryKey: string }) => {
 *   const entry = useEntry(id, entryKey);
 *   return entry?.kind === "agent" ? <p>{entry.text}</p> : null;
 * });
 */
export function useEntry(sessionId: string | undefined, key: string): Entry | undefined {
  useRetain(useAcpStore(), sessionId);
  return useRow(sessionId, key, (rows, id) => rows.entry(id, key), undefined);
}

/** Who wrote an entry, and whether its turn is over. */
export function useEntryInfo(sessionId: string | undefined, key: string): EntryInfo {
  useRetain(useAcpStore(), sessionId);
  const author = useRow(sessionId, key, (rows, id) => rows.author(id, key), undefined);
  const turnEnded = useRow(sessionId, key, (rows, id) => rows.turnEnded(id, key), false);
  return useMemo(() => ({ author, turnEnded }), [author, turnEnded]);
}
