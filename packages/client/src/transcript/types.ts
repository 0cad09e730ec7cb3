import type {
  AgentState,
  AskMark,
  AskMessage,
  AskResult,
  ConfigOption,
  ContentBlock,
  DataPart,
  QueuedPrompt,
  Source,
  StopReason,
  TerminalInfo,
  ToolContent,
  ToolLocation,
  ToolOutcome,
  ToolStatus,
  WriterReason,
} from "#protocol";

/** A prompt whose turn has started. Its id is the prompt's command id. */
export interface UserEntry {
  kind: "user";
  id: string;
  content: ContentBlock[];
}

/** A reply or a thought. The two can share an id. */
export interface TextEntry {
  kind: "agent" | "thought";
  id: string;
  text: string;
  /** False while it streams, and for good if its turn was cut short. */
  final: boolean;
  /** What a reply draws on. */
  sources?: readonly Source[];
  /** Set on a reply that is JSON for the app to render. It has no text. */
  part?: DataPart;
  /** The images and files of a reply. `fileOf` describes each. */
  files?: readonly ContentBlock[];
}

/** A tool call, with every update to it merged. */
export interface ToolEntry {
  kind: "tool";
  id: string;
  name?: string;
  title?: string;
  /** ACP's `kind`: `read`, `edit`, `execute` and so on. */
  toolKind?: string;
  status?: ToolStatus;
  /** What the server added to a `failed` status. `outcomeOf` reads the two together. */
  outcome?: ToolOutcome;
  /** The call runs in the browser. It is `pending` until a page with a handler takes it. */
  client?: true;
  /** A plain agent offers to stop this call alone, with `cancelTool`. */
  cancellable?: true;
  /** A plain agent keeps the call going after its turn. */
  background?: true;
  /** A plain agent cannot tell just now whether it still runs. */
  unconfirmed?: true;
  /** The last terminal that a plain agent shows in it. The output is in `progress`. */
  terminal?: TerminalInfo;
  content?: ToolContent[];
  locations?: ToolLocation[];
  rawInput?: unknown;
  /** The result. */
  rawOutput?: unknown;
  /** The pieces of text that it sent while it ran. */
  progress: readonly string[];
}

/** A message from one agent to another, or an event from outside. */
export interface MessageEntry {
  kind: "message";
  id: string;
  sender: string | null;
  recipient: string | null;
  text: string;
  /** The message is a child's result, and the child is closed. */
  finished: boolean;
  /** This is the last message of a child's turn. */
  reply: boolean;
  /** Where an event came from. An event has no sender. */
  source: string | null;
}

/** A turn that was cancelled, was interrupted or failed. Its id is the update's cursor. */
export interface StatusEntry {
  kind: "status";
  id: string;
  stopReason: StopReason;
  error?: AgentState["error"];
}

/** One row of a transcript, unique by `kind` and `id` together. */
export type Entry = UserEntry | TextEntry | ToolEntry | MessageEntry | StatusEntry;

/** Everything that the updates of one session add up to. */
export interface SessionView {
  readonly entries: readonly Entry[];
  readonly state: (AgentState & { ask?: AskMark }) | null;
  readonly title: string | null;
  readonly updatedAt: string | null;
  readonly configOptions: ConfigOption[];
  /** Prompts that were accepted and have not started. */
  readonly queue: QueuedPrompt[];
  readonly writerReason: WriterReason | null;
}

/** A subagent, as its parent reports it. */
export interface RosterEntry {
  parentId: string;
  title: string | null;
  state: AgentState | null;
}

/** A question that waits for this client's answer. `askOf` makes it easy to show. */
export type AgentRequest = AskMessage & {
  sessionId: string;
  /** Only the first call counts, and none after `signal` aborts. */
  respond(this: void, result: AskResult): void;
  /** Aborts when the server withdraws the question, or the connection ends. */
  signal: AbortSignal;
};

/** An immutable picture of any number of sessions. Each record is keyed by session id. */
export interface Transcript {
  readonly sessions: Readonly<Record<string, SessionView>>;
  readonly roster: Readonly<Record<string, RosterEntry>>;
  /** By session id, then by ask id. */
  readonly requests: Readonly<Record<string, Readonly<Record<string, AgentRequest>>>>;
}
