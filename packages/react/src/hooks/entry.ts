import { useCallback, useState, useSyncExternalStore } from "react";
import type { Entry } from "tantra-acp/client";
import { BLANK_SNAPSHOT, entryInfoOf, keep, type EntryInfo, type Snapshot } from "#engine";
import { entryOf } from "#entries";
import { internalsOf } from "../store/store.js";
import { useCoreStore } from "./provider.js";
import { useRetain } from "./select.js";

/** `read` must return the same value for as long as nothing has changed. */
function useRow<Value>(
  sessionId: string | null | undefined,
  key: string,
  read: (snapshot: Snapshot, key: string) => Value,
): Value {
  const store = useCoreStore();
  const { publisher } = internalsOf(store);
  useRetain(store, sessionId);
  return useSyncExternalStore(
    useCallback((listener: () => void) => publisher.watchRow(key, listener), [publisher, key]),
    () => read(publisher.snapshotOf(sessionId ?? ""), key),
    () => read(BLANK_SNAPSHOT, key),
  );
}

function readEntry({ view }: Snapshot, key: string): Entry | undefined {
  return view && entryOf(view, key);
}

function entryInfoReader(): typeof entryInfoOf {
  let last: EntryInfo | undefined;
  return (snapshot, key) => (last = keep(last!, entryInfoOf(snapshot, key)));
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
export function useEntry(sessionId: string | null | undefined, key: string): Entry | undefined {
  return useRow(sessionId, key, readEntry);
}

/** Who wrote an entry, and whether its turn is over. */
export function useEntryInfo(sessionId: string | null | undefined, key: string): EntryInfo {
  const [read] = useState(entryInfoReader);
  return useRow(sessionId, key, read);
}
