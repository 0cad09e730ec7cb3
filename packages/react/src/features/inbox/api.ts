import type { Notice, PendingAsk } from "#engine";

export interface InboxAcpState {
  /** There once `useInbox` has been used. */
  inbox?: InboxState;
}

/** An ask as the inbox shows it. */
export type InboxAsk = PendingAsk & {
  /** The user that the agent works for. */
  requestedBy: string | null;
  /** In ISO 8601. */
  raisedAt: string;
  /** The conversation that it is in, if this user may open that. */
  chat: { sessionId: string; title: string | null } | null;
};

export interface InboxState {
  /** Oldest first. */
  asks: readonly InboxAsk[];
  /** How many this user may answer, loaded or not. */
  count: number;
  /** The server stopped counting, so there may be more than `count`. */
  capped: boolean;
  loading: boolean;
  /** False for a server without the extensions, which has no inbox. */
  available: boolean;
  /** The answers from here that did not count, and a failure to load. */
  notices: readonly Notice[];
}
