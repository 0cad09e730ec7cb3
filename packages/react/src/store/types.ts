import type { StoreApi } from "zustand/vanilla";
import type {
  Ask,
  ClientOptions,
  ClientState,
  Entry,
  SessionView,
  TantraAcpError,
  ToolEntry,
} from "tantra-acp/client";
import type {
  AgentState,
  ConfigOption,
  ContentBlock,
  PermissionOption,
  PlanEntry,
  QueuedPrompt,
  RoomMember,
  SessionInfo,
  Usage,
} from "#protocol";

/**
 * - `waiting`: not open yet, for lack of a connection or of a free slot among the 8.
 * - `replaying`: its history is arriving.
 * - `live`: up to date.
 * - `stale`: shown as last seen, until the connection is back.
 * - `not_found`: deleted, unknown, or not this user's.
 */
export type SessionPhase = "waiting" | "replaying" | "live" | "stale" | "not_found";

/** A prompt that was sent here, and is in neither the server's queue nor the transcript yet. */
export interface OutboxItem {
  commandId: string;
  /** The key that its entry will have. As a React key, it keeps the row mounted. */
  key: string;
  content: ContentBlock[];
  /** `held` waits for the connection or the writer; `failed` waits for `retry` or `discard`. */
  status: "sending" | "held" | "accepted" | "failed";
  error?: TantraAcpError;
}

/** A message from the server, or an action that failed. */
export interface Notice {
  id: string;
  level: "info" | "warning" | "error";
  code?: string;
  message: string;
  description?: string;
}

/** A point at which the agent replaced its older context with a summary. */
export interface Compaction {
  id: string;
  summary: string;
  /** The entry that it follows, or null at the start of the transcript. */
  afterKey: string | null;
}

/** A question from the agent. It keeps its `askId` through a disconnect. */
export interface PendingAsk extends Omit<Ask, "respond"> {
  /** The session that asks: the root, or one of its descendants. */
  sessionId: string;
  /** An approval's options as offered, with their labels. */
  permissionOptions: PermissionOption[];
  /** The call that the ask is about. */
  toolCall: ToolEntry | undefined;
  /** `read_only`: this tab is not the writer, and answering takes control first. */
  status: "answerable" | "answering" | "read_only" | "offline";
  /**
   * Takes a boolean or an option id for an approval, and a string otherwise.
   * Does nothing while `answering` or `offline`.
   */
  respond: (value: boolean | string) => void;
}

/** A subagent. */
export interface RosterItem {
  sessionId: string;
  parentId: string;
  /** 1 for a child, 2 for a grandchild. */
  depth: number;
  title: string | null;
  state: AgentState | null;
}

/** What is known about an entry beyond its content. */
export interface EntryInfo {
  /** In a room, the member who wrote it. */
  author: RoomMember | undefined;
  /** Its turn is over, so an open tool or unfinished text has stopped. */
  turnEnded: boolean;
}

/** One session at one moment. Whatever did not change keeps its identity. */
export interface SessionState {
  phase: SessionPhase;
  /** Built when read, and so left out by a spread. Long lists use `entryKeys` and `useEntry`. */
  readonly entries: readonly Entry[];
  /** The same array until an entry is added. */
  entryKeys: readonly string[];
  state: SessionView["state"];
  /** Whether this session or any of its descendants is at work or waits for an answer. */
  running: boolean;
  title: string | null;
  configOptions: readonly ConfigOption[];
  usage: Usage | null;
  plan: readonly PlanEntry[];
  compactions: readonly Compaction[];
  notices: readonly Notice[];
  /** Prompts that the server has accepted, and that wait for their turn. */
  queue: readonly QueuedPrompt[];
  outbox: readonly OutboxItem[];
  /** The members, when the session is a room. */
  members: readonly RoomMember[];
  /** Set for a subagent, which is read-only. */
  parentId: string | null;
  roster: readonly RosterItem[];
  /** The oldest pending ask of this session and its descendants. */
  ask: PendingAsk | undefined;
  /** Whether this tab is the one that may prompt and answer. */
  writer: boolean;
  /** An ask or a held prompt waits for `claimWriter`: show "Take control". */
  needsControl: boolean;
}

/** Safe to fire and forget: a failure shows in `outbox` or `notices`. */
export interface SessionActions {
  /** Sends a prompt, also while offline, and takes the writer. Returns its command id. */
  send: (prompt: string | ContentBlock[]) => string;
  /** Stops the whole tree, and drops the prompts that have not started. */
  cancel: () => void;
  setModel: (model: string) => void;
  setConfigOption: (configId: string, value: string | boolean) => void;
  /** Takes the writer from whoever holds it. */
  claimWriter: () => void;
  /** Takes a prompt out of the server's queue. Needs the extensions. */
  withdraw: (commandId: string) => void;
  /** Needs the extensions. */
  rename: (title: string) => void;
  /** Sends a failed prompt again, under the same command id. */
  retry: (commandId: string) => void;
  /** Takes a failed or held prompt out of the outbox. */
  discard: (commandId: string) => void;
  dismissNotice: (id: string) => void;
}

/** What `useSession` returns. */
export interface Session extends SessionState, SessionActions {}

export interface ConnectionState {
  status: ClientState["connection"];
  /** Which redial this is, from 1. It is 0 during the first dial, and unless `connecting`. */
  attempt: number;
  /** When the next dial is due, in epoch milliseconds. */
  nextRetryAt: number | null;
  error: TantraAcpError | null;
  /** Whether the server speaks the tantra-acp extensions. */
  extensions: boolean;
}

/** What `useConnection` returns. */
export interface Connection extends ConnectionState {
  /** Dials now, also after `failed`. */
  retry: () => void;
}

export interface SessionListState {
  /** Newest first. */
  sessions: readonly SessionInfo[];
  loading: boolean;
  /** The last failure of a load, `create`, `rename` or `delete`. */
  error: TantraAcpError | null;
  hasMore: boolean;
}

/** The promises reject for a caller that awaits them, and are safe to ignore. */
export interface SessionListActions {
  loadMore: () => void;
  refresh: () => void;
  /** Creates a session, once connected, and resolves to its id. */
  create: () => Promise<string>;
  /** Needs the extensions. */
  rename: (sessionId: string, title: string) => Promise<void>;
  delete: (sessionId: string) => Promise<void>;
}

/** What `useSessions` returns. */
export interface SessionList extends SessionListState, SessionListActions {}

export interface AcpState {
  connection: ConnectionState;
  /** The sessions that are retained, or were a moment ago. */
  sessions: ReadonlyMap<string, SessionState>;
  list: SessionListState;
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
  /** How long an answer may go unconfirmed before its ask is offered again. Default: 10 s. */
  answerMs: number;
}

export interface AcpStoreOptions extends Pick<ClientOptions, "url" | "cwd" | "webSocketFactory"> {
  timing?: ClientOptions["timing"] & Partial<StoreTiming>;
  /** Where unanswered prompts wait out a reload. Default: `sessionStorage`. */
  storage?: StorageLike | false;
  /** Tells this store's data from another's. Default: a string `url` without its query. */
  storageKey?: string;
  /** Decides when changes are published. Default: at the next animation frame. */
  scheduler?: (publish: () => void) => void;
  /** Makes the command id of each prompt: a lowercase UUID, never repeated. Default: random. */
  newCommandId?: () => string;
  /** Hears of each failure, for logging: a `TantraAcpError`, or an `Error` from the storage. */
  onError?: (error: Error) => void;
}

/** A read-only zustand store, with the actions. */
export interface AcpStore extends Omit<StoreApi<AcpState>, "setState"> {
  /** Keeps the connection open, and a session if one is named, until the result is called. */
  retain: (sessionId?: string) => () => void;
  /** The actions of one session. */
  session: (sessionId: string) => SessionActions;
  /** The actions of the session list. It is loaded by the first `refresh`, and then kept fresh. */
  list: SessionListActions;
  /** Dials now, also after `failed`. */
  retry: () => void;
  /** Disconnects at once, as a page does when it unloads. Stored prompts stay stored. */
  close: () => void;
}
