import { useSyncExternalStore } from "react";
import { useCoreStore } from "../../hooks/provider.js";
import { useRetain } from "../../hooks/select.js";
import { internalsOf } from "../../store/store.js";
import type { FilesState } from "./api.js";
import files from "./files.js";

/**
 * What may be attached, and how far each upload is. The component renders when the selected value
 * changes, so select a part of the state and not something made from it.
 *
 * @example
 * const limits = useFiles((files) => files.limits);
 * const upload = useFiles((files) => files.uploads.get(link.uri));
 */
export function useFiles<Value>(selector: (state: FilesState) => Value): Value {
  const store = useCoreStore();
  useRetain(store);
  const { subscribe, getState } = internalsOf(store).install(files);
  return useSyncExternalStore(
    subscribe,
    () => selector(getState()),
    () => selector(UNKNOWN),
  );
}

const UNKNOWN: FilesState = { limits: null, uploads: new Map() };
