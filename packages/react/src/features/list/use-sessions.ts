import { useCallback, useEffect } from "react";
import type { ListFilter } from "#protocol";
import { useCoreStore } from "../../hooks/provider.js";
import { useDerived, useRetain } from "../../hooks/select.js";
import { internalsOf } from "../../store/store.js";
import { UNLOADED, type SessionList, type SessionListState } from "../../store/types.js";
import { filterKey, list as listFeature } from "./list.js";

/**
 * The user's sessions, most recently active first, a page at a time. It follows every change.
 *
 * @example
 * const { sessions, waitingCount } = useSessions({ query: "invoice" });
 * return sessions.map(({ sessionId, title, status }) => <li key={sessionId}>{title}: {status}</li>);
 */
export function useSessions({ query, status, unread }: ListFilter = {}): SessionList {
  const store = useCoreStore();
  const list = internalsOf(store).install(listFeature);
  const actions = list.members.list;
  const key = filterKey({ query, status, unread });
  useRetain(store);
  useEffect(() => actions.refresh(), [actions]);
  useEffect(() => list.retain({ query, status, unread }), [list, query, status, unread]);
  const join = useCallback(
    (state: SessionListState): SessionList => {
      if (!key) return { ...state, ...actions };
      const loadMore = (): void => list.loadMore({ query, status, unread });
      // Until the store has published the filter's own list.
      const early = state === store.getState().list && {
        sessions: UNLOADED.sessions,
        loading: true,
        hasMore: false,
      };
      return { ...state, ...early, ...actions, loadMore };
    },
    [store, list, actions, key, query, status, unread],
  );
  return useDerived(store, (state) => state.filteredLists[key] ?? state.list, join);
}
