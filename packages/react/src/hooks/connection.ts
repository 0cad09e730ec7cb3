import { useCallback, useEffect } from "react";
import type { AcpState, Connection, SessionList } from "../store/types.js";
import { useAcpStore } from "./provider.js";
import { useDerived, useRetain } from "./select.js";

/**
 * The state of the connection.
 *
 * @example
 * const { status, retry } = useConnection();
 * if (status === "failed") return <button onClick={retry}>Reconnect</button>;
 */
export function useConnection(): Required<Connection> {
  const store = useAcpStore();
  useRetain(store);
  const join = useCallback(
    (state: AcpState["connection"]) => ({ ...state, retry: store.retry }),
    [store],
  );
  return useDerived(store, (state) => state.connection, join);
}

/**
 * The user's sessions, newest first, a page at a time.
 *
 * @example
 * const { sessions, create } = useSessions();
 * return <button onClick={() => void create().then(open)}>New session</button>;
 */
export function useSessions(): Required<SessionList> {
  const store = useAcpStore();
  useRetain(store);
  useEffect(() => store.list.refresh(), [store]);
  const join = useCallback((state: AcpState["list"]) => ({ ...state, ...store.list }), [store]);
  return useDerived(store, (state) => state.list, join);
}
