import type { SessionInfo } from "./methods.js";

/** The most rows that a page of the live list can have. */
export const MAX_LIST_ROWS = 500;

/** Of a session and its subagents together. */
export type ListedStatus = "idle" | "running" | "requires_action";

/** What the server's `policy` would let this user do in a session. */
export interface Rights {
  prompt: boolean;
  /** Stop the agent, or take a prompt out of the queue. */
  cancel: boolean;
  /** Edit a prompt, or regenerate a reply. */
  fork: boolean;
  /** Set the model, or another option. */
  configure: boolean;
  rename: boolean;
  delete: boolean;
}

/** What a connection's user may do in a session, and the `submittedBy` that their prompts get. */
export interface Access {
  can: Rights;
  userId?: string;
}

/** A row of the live list. Its `updatedAt` is when it last started, stopped or asked. */
export interface ListRow extends SessionInfo {
  status: ListedStatus;
  /** A turn has ended, or an ask has been raised, since this user last looked. */
  unread: boolean;
  /** Shared by the versions of one conversation. */
  conversationId: string;
  /** It has been edited or regenerated, or is such a version. */
  versioned?: true;
  /** The list is in descending order of this. It is also the cursor of the next page. */
  order: string;
  /** Of two rows for one session, the one with the higher revision is true. */
  revision: number;
  /** It is listed through `shared`, and not through `scope`. */
  shared?: true;
  /** Absent if the user may do both. */
  can?: Pick<Rights, "rename" | "delete">;
}

export interface ListFilter {
  /** Only sessions whose title holds this, whatever the case and the accents. */
  query?: string;
  status?: ListedStatus;
  /** If true, only sessions that are unread. */
  unread?: boolean;
}

export interface ListPage {
  sessions: ListRow[];
  nextCursor?: string;
}

/** The params of `_tantra_acp/session/list_changed`. */
export interface ListChanged {
  sessions: ListRow[];
  removed: string[];
  /** The user's filters have changed, so the list must be read again. */
  reload?: true;
}

/** A title or a query, as the two are compared. */
export function searchKey(text: string): string {
  const bare = text.normalize("NFKD").replaceAll(/[\u0300-\u036f]/g, "");
  // By way of capitals, so that ß meets ss. A final sigma has a form of its own.
  const folded = bare.toUpperCase().toLowerCase().replaceAll("ς", "σ");
  // No database holds a NUL or half of a surrogate pair.
  return folded.replaceAll(/[\s\p{Cc}\p{Cs}]+/gu, " ").trim();
}
