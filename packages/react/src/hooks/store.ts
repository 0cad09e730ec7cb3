import { useMemo } from "react";
import type { AcpStore } from "../store/types.js";
import { makeWhole } from "../store/whole-store.js";
import { useCoreStore } from "./provider.js";

/**
 * The nearest provider's store, for acting on a session that the component does not show.
 *
 * @example
 * const store = useAcpStore();
 * const start = async (text: string) => store.session(await store.list.create()).send(text);
 */
export function useAcpStore(): AcpStore {
  const store = useCoreStore();
  return useMemo(() => makeWhole(store), [store]);
}
