import { useSyncExternalStore } from "react";
import type { FilesState } from "#engine";
import { useAcpStore } from "./provider.js";
import { useRetain } from "./select.js";

/**
 * What may be attached, and how far each upload is. The component renders when the selected value
 * changes, so select a part of the state and not something made from it.
 *
 * @example
 * const limits = useFiles((files) => files.limits);
 * const upload = useFiles((files) => files.uploads.get(link.uri));
 */
export function useFiles<Value>(selector: (state: FilesState) => Value): Value {
  const store = useAcpStore();
  useRetain(store);
  const { subscribe, getState } = store.files;
  return useSyncExternalStore(
    subscribe,
    () => selector(getState()),
    () => selector(UNKNOWN),
  );
}

const UNKNOWN: FilesState = { limits: null, uploads: new Map() };
