import { useCallback } from "react";
import type { AcpState, Connection } from "../store/types.js";
import { useCoreStore } from "./provider.js";
import { useDerived, useRetain } from "./select.js";

/**
 * The state of the connection.
 *
 * @example
 * const { status, retry } = useConnection();
 * if (status === "failed") return <button onClick={retry}>Reconnect</button>;
 */
export function useConnection(): Connection {
  const store = useCoreStore();
  useRetain(store);
  const join = useCallback(
    (state: AcpState["connection"]) => ({ ...state, retry: store.retry }),
    [store],
  );
  return useDerived(store, (state) => state.connection, join);
}
