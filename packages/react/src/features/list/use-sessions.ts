import { useCallback, useEffect, useMemo, useSyncExternalStore } from "react";
import type { ListFilter } from "#protocol";
import { useCoreStore } from "../../hooks/provider.js";
import { installReaders, useDerived, useRetain } from "../../hooks/select.js";
import { conversationOf } from "../../store/storage.js";
import { internalsOf } from "../../store/store.js";
import { UNLOADED, type SessionListActions, type SessionListState } from "./api.js";
import listFeature, { filterKey } from "./list.js";

/** The list's state and actions. */
export interface SessionList extends SessionListState, SessionListActions {}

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

/**
 * The other versions of a session's conversation that are at work or wait for an answer.
 *
 * @example
 * const busy = useBusyVersions(id);
 * const stopAll = () => [id, ...busy].forEach((each) => store.session(each).cancel());
 */
export function useBusyVersions(sessionId: string | null | undefined): readonly string[] {
  const store = useCoreStore();
  useRetain(store, sessionId);
  const { notes, install } = internalsOf(store);
  installReaders(store);
  const list = install(listFeature);
  const hasVersions = useSyncExternalStore(
    notes.subscribe,
    () => !!sessionId && conversationOf(notes, sessionId) !== "",
    () => false,
  );
  // It is the list that follows sessions without opening them.
  useEffect(() => {
    if (hasVersions) list.members.list.refresh();
  }, [list, hasVersions]);
  const busy = useSyncExternalStore(
    store.subscribe,
    () => store.getState().list.sessions.find((row) => row.sessionId === sessionId)?.busyIds,
    () => undefined,
  );
  return useMemo(() => busy?.filter((id) => id !== sessionId) ?? [], [busy, sessionId]);
}
