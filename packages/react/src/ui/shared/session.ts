import type { AcpStore } from "tantra-acp/react";

/** The props of every part that shows one session. */
export interface SessionProps {
  /** Null or undefined while no session is open. */
  sessionId: string | null | undefined;
}

const creations = new WeakMap<AcpStore, Promise<string>>();

/** Shares a creation that is under way, so "New session" and a quick first prompt make one. */
export function createSession(store: AcpStore): Promise<string> {
  const creation =
    creations.get(store) ?? store.list.create().finally(() => creations.delete(store));
  creations.set(store, creation);
  return creation;
}
