import type { StoreApi } from "zustand/vanilla";
import type { ClientOptions, ClientState, SignIn, TantraAcpError } from "tantra-acp/client";
import type { ActionProgress, CoreAction, CoreActions } from "#engine";
import type { CoreEntryInfo, CoreSessionState } from "#engine";
import type {
  FeatureAcpState,
  FeatureAcpStore,
  FeatureAcpStoreOptions,
} from "../features/additions.js";
import type { FeatureAction, FeatureEntryInfo } from "../features/additions.js";
import type { FeatureSessionActions, FeatureSessionState } from "../features/additions.js";

/** Something other than a prompt that a user has asked of the server. */
export type Action = CoreAction | FeatureAction;

/** An action that the server has not answered yet. */
export type PendingAction = Action & ActionProgress;

/** What is known about an entry beyond its content. */
export interface EntryInfo extends CoreEntryInfo, FeatureEntryInfo {}

/** One session at one moment. Whatever did not change keeps its identity. */
export interface SessionState extends CoreSessionState<Action>, FeatureSessionState {}

/** Safe to fire and forget: a failure shows in `outbox` or `notices`. */
export interface SessionActions extends CoreActions, FeatureSessionActions {}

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

export interface AcpState extends FeatureAcpState {
  connection: ConnectionState;
  /** The sessions that are retained, or were a moment ago. */
  sessions: ReadonlyMap<string, SessionState>;
  /** What a chat with no session shows: the agent's options, members, commands and suggestions. */
  newSession: SessionState;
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

export interface AcpStoreOptions
  extends Pick<ClientOptions, "url" | "cwd" | "webSocketFactory">, FeatureAcpStoreOptions {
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
export interface AcpStore extends CoreStore, FeatureAcpStore {}
