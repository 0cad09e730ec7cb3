import type { AcpStore, CreateOptions } from "tantra-acp/react";

/** The props of every part that shows one session. */
export interface SessionProps {
  /** Null or undefined while no session is open. */
  sessionId: string | null | undefined;
}

const creations = new WeakMap<AcpStore, Promise<string>>();
const newest = new WeakMap<AcpStore, string>();

/** Shares a creation that is under way, so "New session" and a quick first prompt make one. */
export function createSession(
  store: AcpStore,
  metadata?: CreateOptions["metadata"],
): Promise<string> {
  const creation = creations.get(store) ?? create(store, metadata);
  creations.set(store, creation);
  return creation;
}

async function create(store: AcpStore, metadata: CreateOptions["metadata"]): Promise<string> {
  const sessionId = await store.list.create({ metadata }).finally(() => creations.delete(store));
  newest.set(store, sessionId);
  return sessionId;
}

/** Whether this is the last session that the chat has created, and nothing has run in it yet. */
export function wasJustCreated(store: AcpStore, sessionId: string): boolean {
  const begun = store.getState().sessions.get(sessionId)?.entryKeys.length;
  return newest.get(store) === sessionId && !begun;
}
