import { useMemo } from "react";
import { extendState, type PendingAsk, type RosterItem } from "#engine";
import { BLANK_SNAPSHOT, stateIn } from "../store/publisher.js";
import type { CoreStore, Session, SessionState } from "../store/types.js";
import { useCoreStore } from "./provider.js";
import { rememberLast, useDerived, useRetain } from "./select.js";

type Join = (state: SessionState) => Session;

const lastJoins = new WeakMap<CoreStore, [sessionId: unknown, join: Join]>();

/**
 * Returns a function that adds a session's actions to its state. It runs for each chunk, so hooks that
 * mount in a row for one session share it, and its last result.
 */
function joinFor(store: CoreStore, sessionId: string | null | undefined): Join {
  const last = lastJoins.get(store);
  if (last && last[0] === sessionId) return last[1];
  const actions = store.session(sessionId);
  const join: Join = rememberLast((state) => extendState(state, actions));
  lastJoins.set(store, [sessionId, join]);
  return join;
}

function useSessionState<Value>(
  sessionId: string | null | undefined,
  derive: (state: SessionState) => Value,
): Value {
  const store = useCoreStore();
  useRetain(store, sessionId);
  return useDerived(
    store,
    ({ sessions, newSession }) =>
      (sessionId ? sessions.get(sessionId) : newSession) ?? stateIn(BLANK_SNAPSHOT),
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
export function useSession(sessionId: string | null | undefined): Session;
export function useSession<Value>(
  sessionId: string | null | undefined,
  selector: (session: Session) => Value,
): Value;
export function useSession(
  sessionId: string | null | undefined,
  selector?: (session: Session) => unknown,
): unknown {
  const store = useCoreStore();
  const join = useMemo(() => joinFor(store, sessionId), [store, sessionId]);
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
export function usePendingAsk(sessionId: string | null | undefined): PendingAsk | undefined {
  return useSessionState(sessionId, (state) => state.ask);
}

/** A session's subagents, each followed by its own. */
export function useRoster(sessionId: string | null | undefined): readonly RosterItem[] {
  return useSessionState(sessionId, (state) => state.roster);
}
