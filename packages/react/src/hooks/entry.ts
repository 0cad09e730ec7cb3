import { useCallback, useMemo, useSyncExternalStore } from "react";
import type { Entry } from "tantra-acp/client";
import { entryInfoDiffers, entryInfoOf, Feed, idOf, keep, type Snapshot } from "#engine";
import { entryOf } from "#entries";
import {
  BLANK_SNAPSHOT,
  type Publisher,
  type RowWaker,
  type Snapshots,
} from "../store/publisher.js";
import { internalsOf } from "../store/store.js";
import type { CoreStore, EntryInfo } from "../store/types.js";
import { useCoreStore } from "./provider.js";
import { installReaders, useRetain } from "./select.js";

/** Rows subscribe here by entry, because through the store's own subscription each chunk would wake every row. */
class Rows implements RowWaker {
  readonly #listeners = new Map<string, Set<() => void>>();

  watch(key: string, listener: () => void): () => void {
    const id = idOf(key);
    const listeners = this.#listeners.get(id) ?? new Set();
    this.#listeners.set(id, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && !listeners.size) this.#listeners.delete(id);
    };
  }

  wake(before: Snapshots, after: Snapshots, touched: Set<string>): void {
    const everyRow =
      before.size !== after.size ||
      [...after].some(([id, next]) => !before.has(id) || entryInfoDiffers(before.get(id)!, next));
    for (const id of everyRow ? this.#listeners.keys() : touched)
      this.#listeners.get(id)?.forEach((listener) => listener());
  }
}

function rowsOf(publisher: Publisher): Rows {
  return (publisher.rows ??= new Rows()) as Rows;
}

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
    useCallback((listener: () => void) => rowsOf(publisher).watch(key, listener), [publisher, key]),
    () => read(publisher.snapshotOf(sessionId ?? ""), key),
    () => read(BLANK_SNAPSHOT, key),
  );
}

function readEntry({ view }: Snapshot, key: string): Entry | undefined {
  return view && entryOf(view, key);
}

export function entryInfoReader(store: CoreStore): (snapshot: Snapshot, key: string) => EntryInfo {
  const readers = installReaders(store);
  let last: EntryInfo | undefined;
  return (snapshot, key) => {
    const { feed = new Feed("") } = snapshot;
    const added = readers.map((reader) => reader.entryInfo?.(feed, key));
    return (last = keep(last!, Object.assign(entryInfoOf(snapshot, feed, key), ...added)));
  };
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
  const store = useCoreStore();
  const read = useMemo(() => entryInfoReader(store), [store]);
  return useRow(sessionId, key, read);
}
