import { useMemo, useSyncExternalStore } from "react";
import { useCoreStore } from "../../hooks/provider.js";
import { useRetain } from "../../hooks/select.js";
import { internalsOf } from "../../store/store.js";
import feature, { type ShownAllowance } from "./allowances.js";

/** A tool that runs without asking in this conversation, because this user chose "Always allow". */
export interface SessionAllowance extends ShownAllowance {
  /** Has the tool ask again. It waits through an outage and a reload. */
  revoke(this: void): void;
}

/**
 * What this user always allows in a session and its other versions, oldest first.
 *
 * @example
 * const allowances = useAllowances(sessionId);
 * return allowances.map(({ id, tool, revoke }) => <button key={id} onClick={revoke}>{tool}</button>);
 */
export function useAllowances(sessionId: string | null | undefined): SessionAllowance[] {
  const store = useCoreStore();
  const plugin = internalsOf(store).install(feature);
  useRetain(store, sessionId);
  const shown = useSyncExternalStore(
    plugin.shown.subscribe,
    () => plugin.shown.getState()[sessionId ?? ""],
    () => undefined,
  );
  return useMemo(
    () => (shown ?? []).map((one) => ({ ...one, revoke: () => plugin.revoke(sessionId!, one.id) })),
    [plugin, sessionId, shown],
  );
}
