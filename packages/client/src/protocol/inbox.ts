import type { AskMessage } from "./updates.js";

/** Takes `WatchInbox`, and answers `{}` once the inbox has been sent. A repeat sets a new limit. */
export const WATCH_INBOX = "_tantra_acp/inbox/watch";
/** Ends the watch. */
export const UNWATCH_INBOX = "_tantra_acp/inbox/unwatch";
/** The notification that carries `InboxChanged`. */
export const INBOX_CHANGED = "_tantra_acp/inbox/changed";

/** The most asks that an inbox shows, or counts. */
export const MAX_INBOX_ASKS = 1000;

export interface WatchInbox {
  /** How many of the oldest asks to keep the client supplied with. With 0, it gets only the count. */
  limit: number;
}

/** An ask that this user may answer. */
export interface InboxEntry {
  askId: string;
  /** The ask as a session lists it. Its extras hold its `call` and its deadline. */
  message: AskMessage;
  /** The user that the agent works for. */
  requestedBy?: string;
  /** In ISO 8601. */
  raisedAt: string;
  /** The root's id and title, only for a user who may open it. */
  chat?: { sessionId: string; title?: string };
}

export interface InboxChanged {
  /** The asks to show now, oldest first. The client forgets all others. */
  askIds: string[];
  /** Those of them that this connection has not been sent yet, or that have changed. */
  entries: InboxEntry[];
  /** How many asks this user may answer, shown or not. */
  count: number;
  /** The server stopped counting, so there may be more than `count`. */
  capped: boolean;
}
