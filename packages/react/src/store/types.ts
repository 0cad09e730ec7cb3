import type { StoreApi } from "zustand/vanilla";
import type { ClientOptions, ClientState, SignIn, TantraAcpError } from "tantra-acp/client";
import type { CreateOptions, PendingAction, SessionActions, SessionState } from "#engine";
import type { Notice, PendingAsk } from "#engine";
import type { ContentBlock, FileLimits, ListedStatus, ResourceLink, SessionInfo } from "#protocol";

/** A session's state and actions. */
export interface Session extends SessionState, SessionActions {}

export interface ConnectionState {
  /** After ten failed dials it is `failed`, and the store dials on: see `nextRetryAt`. */
  status: ClientState["connection"];
  /** Which redial this is, from 1. It is 0 during the first dial, and unless `connecting`. */
  attempt: number;
  /** When the next dial is due, in epoch milliseconds. */
  nextRetryAt: number | null;
  error: TantraAcpError | null;
  /** Whether the server speaks the tantra-acp extensions. */
  extensions: boolean;
  /** The server has another version of the extensions, so they are off. Reloading may cure it. */
  versionMismatch: boolean;
  /** While `connecting`: the server has answered, and what was missed is arriving. */
  catchingUp: boolean;
  /** Set while a plain agent wants its user to sign in. */
  signIn: SignIn | null;
  /** False for a plain agent that does not offer to delete sessions. */
  canDelete: boolean;
  /** True with the extensions, and for a plain agent that offers `session/set_title`. */
  canRename: boolean;
}

/** What `useConnection` returns. */
export interface Connection extends ConnectionState {
  /** Dials now, also after `failed`. */
  retry: () => void;
}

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
  pending: readonly PendingAction[];
  /** How many conversations need an answer, whatever is filtered or loaded. */
  waitingCount: number;
}

export const UNLOADED: SessionListState = {
  sessions: [],
  loading: true,
  error: null,
  hasMore: false,
  pending: [],
  waitingCount: 0,
};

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

/** The list's state and actions. */
export interface SessionList extends SessionListState, SessionListActions {}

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

/** Puts a file in the app's own storage. The link is what the agent and the transcript get. */
export type UploadFile = (
  file: File,
  options: { signal: AbortSignal; onProgress: (fraction: number) => void },
) => Promise<ResourceLink>;

export interface UploadState {
  status: "uploading" | "ready" | "failed";
  /** From 0 to 1. */
  progress: number;
  /** Its message names the file and the cause. */
  error?: TantraAcpError;
}

export interface FilesState {
  /** What may be attached. Null until the server has been reached, and if it takes no files. */
  limits: FileLimits | null;
  /** By the `uri` of the link that `attach` gave. */
  uploads: ReadonlyMap<string, UploadState>;
}

/** A store's uploads and downloads. */
export interface SessionFiles {
  getState: () => FilesState;
  subscribe: (listener: () => void) => () => void;
  /**
   * Starts to upload a file before its prompt is sent, and returns a link for `send`'s `files`.
   * Given such a link from an earlier page or a removed prompt, it takes that upload up again.
   */
  attach: (file: File | ContentBlock) => ContentBlock;
  /** Stops an upload that no prompt will use. */
  remove: (link: ContentBlock) => void;
  /**
   * The bytes of a file in a session's transcript or outbox. Unless it is a picture, the blob's
   * type is `application/octet-stream`, so that a URL of it never runs as a page.
   */
  read: (sessionId: string | undefined, block: ContentBlock) => Promise<Blob>;
}

export interface AcpState {
  connection: ConnectionState;
  /** The sessions that are retained, or were a moment ago. */
  sessions: ReadonlyMap<string, SessionState>;
  list: SessionListState;
  /** The lists that `useSessions` has been asked to filter. The keys are its own. */
  filteredLists: Readonly<Record<string, SessionListState>>;
  /** What a chat with no session shows: the agent's options, members, commands and suggestions. */
  newSession: SessionState;
  /** There once `useInbox` has been used. */
  inbox?: InboxState;
}

/** The part of the standard `Storage` that the store uses. */
export type StorageLike = Pick<Storage, "getItem" | "setItem" | "removeItem">;

export interface StoreTiming {
  /** How long a released session stays open. Default: 30 s. */
  sessionGraceMs: number;
  /** How long a released connection stays open. Default: 1 s. */
  connectionGraceMs: number;
  /** How long to wait for the effect of an accepted prompt, or to retry a refusal. Default: 2 s. */
  settleMs: number;
  /** How long an answer may go unconfirmed, without the extensions, before its ask is offered again. Default: 10 s. */
  answerMs: number;
}

export interface AcpStoreOptions extends Pick<ClientOptions, "url" | "cwd" | "webSocketFactory"> {
  /** In a store, `reconnectStableMs` is 1 s by default. */
  timing?: ClientOptions["timing"] & Partial<StoreTiming>;
  /**
   * With `"recent"`, a session opens at its last entries, and `loadEarlier` adds the rest. A server
   * that cannot do that sends everything. Default: `"all"`.
   */
  history?: "all" | "recent";
  /**
   * Who your app takes the user to be. With it, what they write before the server has answered
   * outlives a reload, and a server that names no user still gets each user's own prompts only.
   */
  user?: string;
  /** Where unanswered commands and drafts wait out a reload. Default: `sessionStorage`. */
  storage?: StorageLike | false;
  /** Tells this store's data from another's. Default: a string `url` without its query. */
  storageKey?: string;
  /** Decides when changes are published. Default: at the next animation frame. */
  scheduler?: (publish: () => void) => void;
  /** Keeps files in storage of your own, in place of the server's. */
  upload?: UploadFile;
  /** Makes the command id of each prompt: a lowercase UUID, never repeated. Default: random. */
  newCommandId?: () => string;
  /** Hears of each failure, for logging: a `TantraAcpError`, or an `Error` from the storage. */
  onError?: (error: Error) => void;
}

/** A read-only zustand store, with the actions that need no feature. */
export interface CoreStore extends Omit<StoreApi<AcpState>, "setState"> {
  /** Keeps the connection open, and a session if one is named, until the result is called. */
  retain: (sessionId?: string) => () => void;
  /** The actions of one session, or with null, of the chat that has none yet. */
  session: (sessionId: string | null | undefined) => SessionActions;
  /** Dials now, also after `failed`. */
  retry: () => void;
  /** Disconnects at once, as a page does when it unloads. Stored commands stay stored. */
  close: () => void;
}

/** A store with all its features. */
export interface AcpStore extends CoreStore {
  /** The actions of the session list. It is loaded by the first `refresh`, and then kept fresh. */
  list: SessionListActions;
  /** Uploads and downloads. */
  files: SessionFiles;
}
