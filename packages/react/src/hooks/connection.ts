import { useCallback, useEffect } from "react";
import type { ListFilter } from "#protocol";
import { filterKey, UNLOADED } from "../store/list/list.js";
import { internalsOf } from "../store/store.js";
import type { AcpState, Connection, SessionListState, SessionList } from "../store/types.js";
import { useAcpStore } from "./provider.js";
import { useDerived, useRetain } from "./select.js";

/**
 * The state of the connection.
 *
 * @example
 * const { status, retry } = useConnection();
 * if (status === "failed") return <button onClick={retry}>Reconnect</button>;
 */
export function useConnection(): Connection {
  const store = useAcpStore();
  useRetain(store);
  const join = useCallback(
    (state: AcpState["connection"]) => ({ ...state, retry: store.retry }),
    [store],
  );
  return useDerived(store, (state) => state.connection, join);
}

/**
 * The user's sessions, most recently active first, a page at a time. It follows every change.
 *
 * @example
 * const { sessions, waitingCount } = useSessions({ query: "invoice" });
 * return sessions.map(({ sessionId, title, status }) => <li key={sessionId}>{title}: {status}</li>);
 */
export function useSessions({ query, status }: ListFilter = {}): SessionList {
  const store = useAcpStore();
  const key = filterKey({ query, status });
  useRetain(store);
  useEffect(() => store.list.refresh(), [store]);
  useEffect(() => internalsOf(store).list.retain({ query, status }), [store, query, status]);
  const join = useCallback(
    (state: SessionListState): SessionList => {
      if (!key) return { ...state, ...store.list };
      const loadMore = (): void => internalsOf(store).list.loadMore({ query, status });
      // Until the store has published the filter's own list.
      const early = state === store.getState().list && {
        sessions: UNLOADED.sessions,
        loading: true,
        hasMore: false,
      };
      return { ...state, ...early, ...store.list, loadMore };
    },
    [store, key, query, status],
  );
  return useDerived(store, (state) => state.filteredLists[key] ?? state.list, join);
}
