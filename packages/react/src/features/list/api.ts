import type { TantraAcpError } from "tantra-acp/client";
import type { ActionProgress, CoreAction, CreateOptions } from "#engine";
import type { ListedStatus, SessionInfo } from "#protocol";

export interface ListAcpStore {
  /** The actions of the session list. It is loaded by the first `refresh`, and then kept fresh. */
  list: SessionListActions;
}

export interface ListAcpState {
  list: SessionListState;
  /** The lists that `useSessions` has been asked to filter. The keys are its own. */
  filteredLists: Readonly<Record<string, SessionListState>>;
}

export type ListAction = { kind: "delete" };

type ListChange = (ListAction | Extract<CoreAction, { kind: "rename" }>) & ActionProgress;

/** A conversation in the list. Against a server with no live list, each is `idle` and read. */
export interface ListedSession extends SessionInfo {
  /** Of its versions and their subagents together. */
  status: ListedStatus;
  /** A turn has ended, or an ask has been raised, since this user last had it on a visible page. */
  unread: boolean;
  /** If it has been edited or regenerated: the versions that are loaded, this one among them. */
  versionIds?: readonly string[];
  /** Those of them that are not idle. */
  busyIds?: readonly string[];
  /** It has been edited or regenerated, whether or not the other versions are loaded. */
  versioned?: true;
  /** It is listed because the server's `shared` gives it to this user. */
  shared?: true;
  /** Present if the server's `policy` would refuse either. */
  can?: { rename: boolean; delete: boolean };
}

export interface SessionListState {
  /** Most recently active first; against a server with no live list, newest first. */
  sessions: readonly ListedSession[];
  loading: boolean;
  /** The last failure of a load, `create`, `rename` or `delete`. */
  error: TantraAcpError | null;
  hasMore: boolean;
  /** The renames and deletions that wait for the server. */
  pending: readonly ListChange[];
  /** How many conversations need an answer, whatever is filtered or loaded. */
  waitingCount: number;
}

/** The promises reject for a caller that awaits them, and are safe to ignore. */
export interface SessionListActions {
  loadMore: () => void;
  refresh: () => void;
  /** Creates a session, once connected, and resolves to its id. */
  create: {
    // Two signatures, so that `create` fits as a click handler.
    (): Promise<string>;
    (options?: CreateOptions): Promise<string>;
  };
  /** Needs the extensions. */
  rename: (sessionId: string, title: string) => Promise<void>;
  delete: (sessionId: string) => Promise<void>;
  /** Takes back a held rename or deletion, whose promise then rejects with `closed`. */
  discard: (commandId: string) => void;
}

export const UNLOADED: SessionListState = {
  sessions: [],
  loading: true,
  error: null,
  hasMore: false,
  pending: [],
  waitingCount: 0,
};

export const listBlankState: ListAcpState = { list: UNLOADED, filteredLists: {} };
