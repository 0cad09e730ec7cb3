import { useEffect, useMemo, useSyncExternalStore } from "react";
import { useCoreStore } from "../../hooks/provider.js";
import { useRetain } from "../../hooks/select.js";
import { internalsOf } from "../../store/store.js";
import { conversationOf, conversations } from "../../store/versions.js";
import { list as listFeature } from "../list/list.js";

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
  install(conversations);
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
