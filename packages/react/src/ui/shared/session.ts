import type { AcpStore } from "tantra-acp/react";

/** The props of every part that shows one session. */
export interface SessionProps {
  /** Null or undefined while no session is open. */
  sessionId: string | null | undefined;
}

/** Whether this is the last session that the chat has created, and nothing has run in it yet. */
export function wasJustCreated(store: AcpStore, sessionId: string): boolean {
  const { sessions, newSession } = store.getState();
  return newSession.created?.sessionId === sessionId && !sessions.get(sessionId)?.entryKeys.length;
}
