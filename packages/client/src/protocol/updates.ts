import type { Allowance, Answer, PermissionOption, Question } from "./asks.js";
import type {
  ConfigOption,
  ContentBlock,
  PlanEntry,
  TerminalInfo,
  ToolContent,
  ToolLocation,
  Usage,
} from "./content.js";
import type { FormSchema } from "./forms.js";
import type { Access } from "./listing.js";
import type { AvailableCommand, PromptSuggestion, RoomMember } from "./suggestions.js";

/** The listed values, and any that a later release adds. */
type OpenEnum<Known extends string> = Known | (string & {});

export type StopReason = OpenEnum<
  | "end_turn"
  | "max_tokens"
  | "max_turn_requests"
  | "refusal"
  | "cancelled"
  | "error"
  | "_tantra_finished"
  | "_tantra_interrupted"
>;

export type ToolStatus = OpenEnum<"pending" | "in_progress" | "completed" | "failed" | "cancelled">;

/**
 * How a tool call ended. It was `denied` by a person or a policy, `not_run` because its turn ended
 * first, or `stopped` while it ran. `expired` means that its approval got no answer in time, and
 * `unknown` that it may have run, and no result was stored.
 */
export type ToolOutcome =
  "succeeded" | "failed" | "denied" | "expired" | "not_run" | "stopped" | "unknown";

export interface AgentState {
  state: OpenEnum<"running" | "idle" | "requires_action">;
  stopReason?: StopReason;
  error?: { code: number; message: string };
}

export interface AskMark {
  askId: string;
  state: "pending" | "answered";
}

export interface QueuedPrompt {
  commandId: string;
  content: ContentBlock[];
  submittedBy?: string;
  /** It joins the running turn at the agent's next step, or else starts the next turn. */
  steers?: true;
}

/** The versions of a conversation that part at one prompt. */
export interface PromptVersions {
  messageId: string;
  /** One session for each, oldest first. One of them is the session that this was sent for. */
  sessionIds: string[];
  /** The id of this prompt in each of them. Null until its turn has started. */
  messageIds: (string | null)[];
  /** A tool ran in turns that one of them left behind, and nothing has undone it. */
  toolsRan: boolean;
}

/** Some of a session's entries, with each message and call whole. */
export interface HistoryPage {
  updates: SessionUpdate[];
  /** The entries that began at or before this seq were left out. Absent if there are none. */
  earlier?: number;
}

export type WriterReason = "claimed" | "replaced" | "lost";

export type NoticeCode = OpenEnum<
  "writer_required" | "command_conflict" | "unavailable" | "session_deleted"
>;

export interface OptionValue {
  configId: string;
  value: string | boolean;
}

export interface PlainCallMarks {
  /** The update's `progress` takes the place of what came before. */
  replacesProgress: boolean;
  cancellable: boolean;
  background: boolean;
  unconfirmed: boolean;
  terminal: TerminalInfo | null;
}

export interface UpdateMeta {
  tantra?: { cursor?: string; ask?: AskMark; finished?: boolean; reply?: boolean; source?: string };
  "tantra-acp"?: {
    author?: string;
    /** On a prompt: the `submittedBy` of its sender. */
    sentBy?: string;
    /** When it was stored, in ISO 8601. */
    at?: string;
    /** On a notice that holds only while an option has this value. */
    while?: OptionValue;
    /** Goes back to the server with the cursor, which can then tell a restored store from its own. */
    mark?: string;
    outcome?: ToolOutcome;
    /** On a call's first update: the id that the agent gave it. */
    callId?: string;
    /** On a prompt that joined a turn, and did not start one. */
    steered?: true;
    /** On a call that is handed to the browser. */
    client?: true;
    /** On a call that is replayed whole: the pieces of text that it sent while it ran. */
    progress?: string[];
    /** Set by the client, on the calls of a plain agent. */
    plain?: PlainCallMarks;
    /** On an update that revises an entry: the seq at which that entry began. */
    entrySeq?: number;
  };
}

/** A field that is absent keeps its value, and null clears it. */
export interface ToolCallFields {
  name?: string | null;
  title?: string | null;
  kind?: string | null;
  status?: ToolStatus | null;
  content?: ToolContent[] | null;
  locations?: ToolLocation[] | null;
  rawInput?: unknown;
  rawOutput?: unknown;
}

interface UpdateFields {
  user_message: { messageId: string; content: ContentBlock[] };
  agent_message: { messageId: string; content: ContentBlock[] };
  agent_thought: { messageId: string; content: ContentBlock[] };
  user_message_chunk: { messageId: string; content: ContentBlock };
  session_message_chunk: { messageId: string; content: ContentBlock };
  agent_message_chunk: { messageId: string; content: ContentBlock };
  agent_thought_chunk: { messageId: string; content: ContentBlock };
  tool_call_update: { toolCallId: string } & ToolCallFields;
  tool_call_content_chunk: { toolCallId: string; content: ToolContent };
  session_message: {
    messageId: string;
    senderSessionId?: string | null;
    recipientSessionId?: string | null;
    content: ContentBlock[];
  };
  subagent_update: { sessionId: string; title?: string | null; state?: AgentState | null };
  state_update: AgentState;
  plan_update: { plan: { type: "items"; planId: string; entries: PlanEntry[] } };
  plan_removed: { planId: string };
  usage_update: Usage;
  available_commands_update: { availableCommands: AvailableCommand[] };
  prompt_suggestions_update: { suggestions: PromptSuggestion[] };
  compaction_update: { compactionId: string; status?: string; summary?: ContentBlock[] };
  compaction_summary_chunk: { compactionId: string; content: ContentBlock };
  session_info_update: { title?: string | null; updatedAt?: string | null };
  config_option_update: { configOptions: ConfigOption[] };
  notice: { severity: "info" | "warning" | "error"; title: string; description?: string | null };
  replay_complete: object;
  _tantra_writer: { writer: boolean; reason: WriterReason };
  _tantra_queue_update: { entries: QueuedPrompt[] };
  _tantra_notice: { level: "warning"; code: NoticeCode; message: string };
  _tantra_acp_access: Access;
  _tantra_acp_writer: { held: boolean };
  _tantra_acp_duplicate: { commandId: string };
  _tantra_acp_asks: { asks: AskMessage[] };
  _tantra_acp_replay: HistoryPage;
  _tantra_acp_question: { askId: string; question?: Question; answer?: Answer };
  cursor_update: {
    cursorId: string;
    anchor: { type: "user_message"; messageId: string; position: "before" };
    capabilities: { fork: object };
  };
  _tantra_acp_versions: { conversationId: string; prompts: PromptVersions[] };
  _tantra_acp_allowances: { allowances: Allowance[] };
  _tantra_acp_client_calls: { calls: ClientToolCall[] };
  _tantra_acp_steerable: object;
  _tantra_acp_room: { members: RoomMember[] };
}

export type UpdateKind = keyof UpdateFields;

/**
 * The payload of a `session/update`, narrowed by `sessionUpdate`.
 * A server may also send kinds that are not listed here.
 */
export type SessionUpdate<Kind extends UpdateKind = UpdateKind> = {
  [K in Kind]: { sessionUpdate: K; _meta?: UpdateMeta } & UpdateFields[K];
}[Kind];

/** A tool call that the agent has handed to the browser, and that has no result yet. */
export interface ClientToolCall {
  /** The session that made it: the root, or one of its descendants. */
  sessionId: string;
  toolCallId: string;
  name: string;
  input: unknown;
  /** A tab has taken it, and no other can. */
  started: boolean;
}

/** With the extensions, every ask has these, if only as an empty object. */
export interface AskExtras {
  /** In a room, the id of the member that asks. */
  author?: string;
  /** In a list of asks: whether `policy` lets this reader answer. */
  canAnswer?: boolean;
  /** In a list of asks. After a restored backup, it tells this ask from another with the same id. */
  raisedAt?: string;
  /** When it ends unanswered, in ISO 8601. */
  expiresAt?: string;
  /** How far off that was when this was sent, since a browser's clock can be wrong. */
  expiresInMs?: number;
  /** The answer may replace the input of the call. */
  editable?: boolean;
  /** For a session that was opened at its recent part: the call, which may be on an earlier page. */
  call?: SessionUpdate[];
  /** The page that the user is asked to go to. */
  url?: string;
  /** `requestedSchema` is a whole form, and not the one field of a choice or a text. */
  form?: true;
}

interface AskParams {
  /** The session that asks: the root, or one of its descendants. */
  sessionId: string;
  _meta?: { tantra?: { askId?: string }; "tantra-acp"?: AskExtras };
}

export interface PermissionParams extends AskParams {
  title: string;
  description?: string | null;
  subject?: { type: "tool_call"; toolCall: { toolCallId: string } } | null;
  options: PermissionOption[];
}

export interface ElicitationParams extends AskParams {
  mode: "form";
  message: string;
  toolCallId?: string;
  requestedSchema: FormSchema;
}

/** A question from the agent, as the request that carries it. */
export type AskMessage =
  | { method: "session/request_permission"; params: PermissionParams }
  | { method: "elicitation/create"; params: ElicitationParams };
