import { useMemo } from "react";
import { BLANK_SESSION } from "../store/snapshot.js";
import type { PendingAsk, RosterItem, Session, SessionState } from "../store/types.js";
import { useAcpStore } from "./provider.js";
import { rememberLast, useDerived, useRetain } from "./select.js";

function useSessionState<Value>(
  sessionId: string | undefined,
  derive: (state: SessionState) => Value,
): Value {
  const store = useAcpStore();
  useRetain(store, sessionId);
  return useDerived(
    store,
    ({ sessions }) => sessions.get(sessionId ?? "") ?? BLANK_SESSION,
    derive,
  );
}

/**
 * Opens a session while the component is mounted. With a selector, the component renders only
 * when the selected value changes.
 *
 * @example
 * const { entries, running, send, cancel } = useSession(id);
 * const title = useSession(id, (session) => session.title);
 */
export function useSession(sessionId: string | undefined): Session;
export function useSession<Value>(
  sessionId: string | undefined,
  selector: (session: Session) => Value,
): Value;
export function useSession(
  sessionId: string | undefined,
  selector?: (session: Session) => unknown,
): unknown {
  const store = useAcpStore();
  const join = useMemo(() => {
    const actions = store.session(sessionId ?? "");
    return rememberLast((state: SessionState): Session => ({
      ...state,
      ...actions,
      get entries() {
        return state.entries;
      },
    }));
  }, [store, sessionId]);
  const derive = useMemo(
    () => (selector ? (state: SessionState) => selector(join(state)) : join),
    [join, selector],
  );
  return useSessionState(sessionId, derive);
}

/**
 * The oldest pending ask of a session and its descendants. Key the dialog by `askId`.
 *
 * @example
 * const ask = usePendingAsk(id);
 * if (ask?.kind === "approval") return <button onClick={() => ask.respond(true)}>Allow</button>;
 */
export function usePendingAsk(sessionId: string | undefined): PendingAsk | undefined {
  return useSessionState(sessionId, (state) => state.ask);
}

/** A session's subagents, each followed by its own. */
export function useRoster(sessionId: string | undefined): readonly RosterItem[] {
  return useSessionState(sessionId, (state) => state.roster);
}
