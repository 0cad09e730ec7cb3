/** What an app reads of a session. The store adds what its features have to each `Core` type. */
import type {
  AgentState,
  Answer,
  Question,
  SlashCommand,
  ConfigOption,
  ContentBlock,
  PermissionOption,
  PlanEntry,
  PromptContext,
  QueuedPrompt,
  Rights,
  RoomMember,
  StopReason,
  ToolOutcome,
  Usage,
} from "#protocol";
import type { TantraAcpError } from "../errors.js";
import type { Ask } from "../transcript/ask.js";
import type { Entry, SessionView, ToolEntry } from "../transcript/types.js";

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
  /** `held` waits for the connection, the writer or its files; `failed` waits for `retry` or `discard`. */
  status: "sending" | "held" | "accepted" | "failed";
  error?: TantraAcpError;
}

export type CoreAction =
  | { kind: "stop" }
  | { kind: "stop_tool"; toolCallId: string }
  | { kind: "answer"; askId: string }
  | { kind: "withdraw"; promptId: string }
  | { kind: "option"; configId: string; value: string | boolean }
  | { kind: "rename"; title: string };

export interface ActionProgress {
  commandId: string;
  sessionId: string;
  /** `held` has not left this tab, and `discard` takes it back. `sending` may have arrived. */
  status: "held" | "sending";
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

/**
 * A question from the agent. It keeps its `askId` through a disconnect. `respond` and `decline` do
 * nothing while it is `answering`.
 */
export type PendingAsk = Ask & {
  /** The session that asks: the root, or one of its descendants. */
  sessionId: string;
  /** In a room, the member that asks. */
  author: RoomMember | null;
  /** An approval's options as offered, with their labels. */
  permissionOptions: PermissionOption[];
  /** The call that the ask is about. */
  toolCall: ToolEntry | undefined;
  /** False if the server's `policy` leaves it to somebody else. `respond` then does nothing. */
  canAnswer: boolean;
  /**
   * `read_only`: this user may not answer it. On a server without the extensions: this tab is not
   * the writer, and answering takes control first.
   */
  status: "answerable" | "answering" | "read_only" | "offline";
};

/** An ask as the transcript keeps it. */
export type AskRecord = Question & {
  askId: string;
  /** In a room, the id of the member that asked. */
  author?: string;
  /** Null while it waits, and for good if its turn ended first. */
  answer: Answer | null;
};

/** A subagent. */
export interface RosterItem {
  sessionId: string;
  parentId: string;
  /** 1 for a child, 2 for a grandchild. */
  depth: number;
  title: string | null;
  state: AgentState | null;
}

/** Each member of a room has a context window and a cost of its own. */
export interface MemberUsage {
  member: RoomMember;
  usage: Usage;
}

export interface CoreEntryInfo {
  /** In a room, the member who wrote it. */
  author: RoomMember | undefined;
  /** On a prompt: the `submittedBy` of whoever sent it. Null if the server does not tell. */
  sentBy: string | null;
  /** That is someone other than this page's user. */
  sentByOther: boolean;
  /** Its turn is over, so an open tool or unfinished text has stopped. */
  turnEnded: boolean;
  /** When the server stored it, in ISO 8601. Null if the server has no time for it. */
  at: string | null;
  /** The `callId` that the agent gave a tool call. Null if the server does not tell. */
  callId: string | null;
  /** How a tool call ended. Null while it is open, and for any other entry. */
  outcome: ToolOutcome | null;
  /** On the last entry of a turn that stopped early, as at `max_tokens` or a `refusal`. */
  stopReason: StopReason | null;
  /** What the agent asked after this entry, or about this call, and how each was answered. */
  asks: readonly AskRecord[];
}

export interface CoreSessionState<Action = { kind: string }> {
  phase: SessionPhase;
  /** Built when read, in linear time. Long lists use `Entries`, or `entryKeys` and `useEntry`. */
  readonly entries: readonly Entry[];
  /** The same array until an entry is added. */
  entryKeys: readonly string[];
  /** What this session's own agent is doing, and how its last turn ended. */
  state: SessionView["state"];
  /** Whether this session or any of its descendants is at work or waits for an answer. */
  running: boolean;
  title: string | null;
  /** The agent's options, such as its model, with their choices and current values. */
  configOptions: readonly ConfigOption[];
  /** In a room, that of whoever reported last. */
  usage: Usage | null;
  /** In a room, the last report of each member that has made one. */
  memberUsage: readonly MemberUsage[];
  plan: readonly PlanEntry[];
  /** A plan that a plain agent gives as Markdown, in place of steps or beside them. */
  planText: string | null;
  compactions: readonly Compaction[];
  notices: readonly Notice[];
  /** Prompts that the server has accepted, and that wait for their turn. */
  queue: readonly QueuedPrompt[];
  /** A prompt can join the agent's running turn: show "Send now". */
  steerable: boolean;
  /** This tab's prompts that the session does not show yet. */
  outbox: readonly OutboxItem[];
  /** The actions that wait for the server, oldest first. */
  pending: readonly (Action & ActionProgress)[];
  /** The members, when the session is a room. */
  members: readonly RoomMember[];
  /** What the agent takes after a `/`. */
  commands: readonly SlashCommand[];
  /** Prompts to offer: the agent's first ones on an empty chat, and then those of its last turn. */
  suggestions: readonly string[];
  /** What the server lets this user do here. Show a control only if it is true. */
  can: Readonly<Rights>;
  /** The `submittedBy` of this page's user, once the session is live. Null if they have none. */
  userId: string | null;
  /** Set for a subagent, which is read-only. */
  parentId: string | null;
  /** The session's subagents. */
  roster: readonly RosterItem[];
  /** The pending asks of this session and its descendants: those that this user may answer first, each oldest first. */
  asks: readonly PendingAsk[];
  /** The first of `asks`. */
  ask: PendingAsk | undefined;
  /** Whether this tab is the one that may prompt. */
  writer: boolean;
  /** A held prompt, or an ask of a server without the extensions, waits for `claimWriter`: show "Take control". */
  needsControl: boolean;
  /**
   * With no session: the one that `send` or `start` has last made, for the page to open. It is
   * `prompted` if prompts were waiting for it, which they may have done since an earlier page.
   */
  created: { sessionId: string; prompted: boolean } | null;
}

export interface CreateOptions {
  /** Sent with the new session, for its agent and the server's hooks. */
  metadata?: Record<string, string>;
}

/** `metadata` counts only if the prompt is the first of a chat that has no session. */
export interface SendOptions extends CreateOptions {
  /** Files, or links: from `store.files.attach`, from this session's transcript, or your own. */
  files?: Iterable<File | ContentBlock>;
  /** JSON for the agent. It is never shown. */
  context?: PromptContext;
  /**
   * Has it join the running turn, and end the asks that this user could answer, as not allowed.
   * Unless the session is `steerable`, it queues like any other.
   */
  steer?: boolean;
}

export interface CoreActions {
  /**
   * Sends a prompt, also while offline, and takes the writer. Returns its command id. With no
   * session it makes one first, which then shows in `created`.
   */
  send: {
    // Apart, so that `send` still fits where a callback is given a second argument of another kind.
    (prompt: string | ContentBlock[]): string;
    (prompt: string | ContentBlock[], options?: SendOptions): string;
  };
  /** Resolves to the session's id. With no session it makes one, or waits for the one that `send` is making. */
  start: (options?: CreateOptions) => Promise<string>;
  /** Stops the tree and drops its waiting prompts, but spares what other tabs send after this. */
  cancel: () => void;
  /** Stops one tool call, by its entry's `id`, if that entry is `cancellable`. */
  cancelTool: (toolCallId: string) => void;
  setModel: (model: string) => void;
  /** With no session, it picks what the next one that is created starts with. */
  setConfigOption: (configId: string, value: string | boolean) => void;
  /** Takes the writer from whoever holds it. */
  claimWriter: () => void;
  /** Takes a prompt out of the server's queue. Needs the extensions. */
  withdraw: (commandId: string) => void;
  /** Needs the extensions. */
  rename: (title: string) => void;
  /** Sends a failed prompt again, under the same command id. */
  retry: (commandId: string) => void;
  /** Takes back a failed or held prompt, or a held action. */
  discard: (commandId: string) => boolean;
  dismissNotice: (id: string) => void;
}
