import { useEffect, useMemo, useSyncExternalStore } from "react";
import { READERS } from "../features/readers.js";
import type { Plugin } from "../store/feature.js";
import { internalsOf } from "../store/store.js";
import type { AcpState, CoreStore } from "../store/types.js";

/**
 * Follows `derive(pick(state))`. It runs `derive` only when the picked part changes, so `derive`
 * may build a new object.
 */
export function useDerived<Part, Value>(
  store: CoreStore,
  pick: (state: AcpState) => Part,
  derive: (part: Part) => Value,
): Value {
  const read = useMemo(() => rememberLast(derive), [derive]);
  return useSyncExternalStore(
    store.subscribe,
    () => read(pick(store.getState())),
    // Hydration must match the server's HTML, even if the store has moved on since.
    () => read(pick(store.getInitialState())),
  );
}

export function useRetain(store: CoreStore, sessionId?: string | null): void {
  useEffect(() => store.retain(sessionId ?? undefined), [store, sessionId]);
}

/** A reader is the small part of a feature that a page needs before the rest has loaded. */
export function installReaders(store: CoreStore): Plugin[] {
  return READERS.map(internalsOf(store).install);
}

export function rememberLast<Input, Output>(
  compute: (input: Input) => Output,
): (input: Input) => Output {
  let last: [Input, Output] | undefined;
  return (input) => {
    if (!last || last[0] !== input) last = [input, compute(input)];
    return last[1];
  };
}
