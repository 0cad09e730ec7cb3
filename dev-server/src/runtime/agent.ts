import type {
  SlashCommand,
  ConfigOption,
  ContentBlock,
  DataPart,
  ResourceLink,
  RoomMember,
} from "#protocol";
import type {
  AskRequest,
  AskResponse,
  CompletionReason,
  Input,
  LoggedEvent,
  ReportOutput,
  TextOutput,
  ToolOutput,
} from "../journal/events.js";
import type { ConfigValue, SessionHeader } from "../journal/header.js";
import type { Logger } from "../support/logger.js";
import type { OutgoingFile } from "./files.js";
import type { CallEnding, Memo, Message } from "./messages.js";

/**
 * Whatever answers a prompt. It only has to run one turn: the Runtime queues the inputs,
 * stores what is emitted, and ends the turn however `run` ends.
 *
 * @example
 * const echo: Agent = { run: (turn) => turn.emit({ type: "text_delta", text: turn.input.text }) };
 */
export interface Agent {
  /** Throwing fails the turn; only a `PublicError` is shown. `cancelled` is for one that gave up. */
  run(turn: Turn): Promise<Exclude<CompletionReason, "finished"> | "cancelled" | void>;
  /**
   * Its turns outlive the process: `run` is called again after a restart, and once what a turn
   * waited for has come. It must then go on from where `turn.messages()` ends.
   * A function decides for each input.
   */
  readonly durable?: boolean | ((input: Input) => boolean);
  /** A prompt can join its running turn, where it calls `turn.takeSteer()`. */
  readonly steerable?: boolean;
  /** The agents that it may spawn, by name. */
  readonly subagents?: Readonly<Record<string, Agent>>;
  /** How long a cancelled turn may go on emitting before it is ended. By default, not at all. */
  readonly cancelGraceMs?: number;
  /** The models that a server offers for it, unless told otherwise. */
  readonly models?: readonly string[];
  /** The options that a new session starts with. */
  readonly configOptions?: readonly ConfigOption[];
  /** The `/` menu of a session, until the agent emits a list of its own there. */
  readonly commands?: readonly SlashCommand[];
  /** The prompts to offer on an empty chat. */
  readonly suggestions?: readonly string[];
  /** How it is presented in a room. */
  readonly identity?: { name?: string; role?: string; description?: string };
  /**
   * The media types of the files that a prompt may carry, such as `image/*`. By default, none.
   * A function is for an agent that must find out, and is called when a file is offered.
   */
  readonly accepts?: readonly string[] | ((logger: Logger) => Promise<readonly string[]>);
  /** It decodes text files as UTF-8, so one in another encoding is refused when it is attached. */
  readonly readsText?: boolean;
  /** Makes its sessions rooms. */
  readonly members?: readonly RoomMember[];

  /**
   * Finds out what it offers, so that a session has `configOptions` before its first prompt.
   * `runtime.prepare` calls it.
   */
  prepare?(logger: Logger): Promise<void>;
  /**
   * Applies an option at once, and stores the outcome with `session.patch`. Throwing refuses it.
   * It is called only on the worker that runs the tree: any other just stores the value in
   * `config`, so an agent also compares that at the start of each turn.
   */
  configure?(session: AgentSession, configId: string, value: ConfigValue): Promise<void>;
  /** Forgets what it holds for a session, because that was deleted or the host asked. */
  closeSession?(session: AgentSession): Promise<void>;
  /** Frees all that it holds. The Runtime calls this when it closes, after the last turn. */
  close?(): Promise<void>;
}

export interface HeaderPatch {
  title?: string | null;
  /** Applies from the next turn. */
  model?: string | null;
  /** Replaces the list. A function is given the stored one, inside the commit. */
  configOptions?: ConfigOption[] | ((current: ConfigOption[]) => ConfigOption[]);
  /** Merged into what is there, as `metadata` and `memory` are. Undefined removes a key. */
  config?: Record<string, ConfigValue | undefined>;
  metadata?: Record<string, string | undefined>;
  memory?: Record<string, unknown>;
}

/** A session as an agent has it outside a turn. */
export interface AgentSession {
  /** In a room, the member that the agent is. One agent can have several seats. */
  readonly seat?: string;
  readonly session: SessionHeader;
  readonly logger: Logger;
  /** For `closeSession`: the session is gone for good. */
  readonly deleted?: true;
  /** Changes the session's header. It does nothing once the session is deleted. */
  patch(changes: HeaderPatch): Promise<void>;
}

/** Deltas join the current message until a tool call or `sample_completed` ends it. */
export type AgentOutput = (
  | TextOutput
  | ToolOutput
  | ReportOutput
  | { type: "sample_completed" }
  /** JSON for the app to render. An `id` that this turn has used revises that part in its place. */
  | ({ type: "part_updated"; id?: string } & DataPart)
  /** An image or a file as a message of its own: a link from `turn.saveFile`, or another ACP block. */
  | { type: "content_added"; content: ContentBlock }
  /** Offered once the turn has completed. The last list counts. */
  | { type: "prompts_suggested"; prompts: string[] }
) & {
  /** The member of a room that wrote it. */
  author?: string;
};

export interface AskOptions {
  /** The tool call that the ask is about. */
  callId?: string;
  /** The member of a room that asks. */
  author?: string;
  /** Withdraws the ask. */
  signal?: AbortSignal;
  /**
   * Names the ask within a durable turn: asking under the same key again gives the same answer.
   * The approval of a call needs none. Any other ask without one gives each answer only once.
   */
  key?: string;
  /** How long people have to answer. After that an approval is refused, and a question declined. */
  expiresInMs?: number;
  /**
   * For the approval of a call in a durable turn: any text that changes when the tool would read the
   * call's input otherwise. A yes that was given for another reading is asked for again.
   */
  reading?: string;
  /** @internal The caller is run again from the top, so its asks are known by their wording and order. */
  inOrder?: boolean;
  /** @internal The caller is a room's member that takes no steering, so it holds none up by asking. */
  unsteerable?: boolean;
}

/** What a child is started with. */
export interface ChildTask {
  /** Its key in `subagents`. */
  agent: string;
  input: string;
  /** What the roster calls it. By default, the key. */
  name?: string;
}

/** How time passes for scripted agents. A test takes control of it. */
export interface Pacing {
  /** The pause after each word that a scenario says. */
  wordMs: number;
  /** Resolves when the turn may pass the named point. */
  gate(name: string, turn: Turn): Promise<void>;
}

/** A malformed argument is a `TypeError`. A promise that is not awaited never ends the process. */
export interface Turn {
  /** The command id of its input. */
  readonly id: string;
  /** Counts the session's turns from 1. */
  readonly number: number;
  readonly input: Input;
  /**
   * Who the work is done for: the `submittedBy` of the prompt. A child inherits it, and so does a
   * turn that a child wakes. Whoever answers an ask does not replace it.
   */
  readonly user: string | undefined;
  /** This is not the first run of a durable turn. */
  readonly resumed: boolean;
  /** As it was when this run started. A child has its root's model. */
  readonly session: SessionHeader;
  /** Aborts when the turn is cancelled, or this run of it ends in any other way. */
  readonly signal: AbortSignal;
  readonly pacing: Pacing;
  readonly logger: Logger;
  /** In a room, the member that the agent is. One agent can have several seats. */
  readonly seat?: string;
  /** In a room: the events that hold the input, and in a discussion the notes for this turn. */
  readonly room?: { fromSeq: number; toSeq: number; notes?: string };

  /** Outputs share commits. The promise only holds back an agent that outruns the store. */
  emit(output: AgentOutput): Promise<void>;
  /** As `emit`, for background work that reports after the turn has ended. */
  emitLate(output: AgentOutput): Promise<void>;
  /** Resolves once all that was emitted is stored, with the session as it is then. */
  flush(): Promise<SessionHeader>;
  /** Reports changes to the session, from any worker, until the turn ends. A throw is logged. */
  watch(listener: (session: SessionHeader) => unknown): void;
  /**
   * Waits for an answer, through any number of reconnects. A durable turn that has
   * nothing else to do is suspended: this never settles, and the next run gets the answer.
   */
  ask(request: AskRequest, options?: AskOptions): Promise<AskResponse>;
  /**
   * Runs a requested call, and stores what `effect` returns or throws. A call that has ended is
   * not run again, and gives its stored outcome: `unknown`, if a restart cut it off.
   */
  runTool(callId: string, effect: () => unknown): Promise<CallEnding>;
  /** As `runTool`, in the tab that is in control, by its `useClientTool`. It waits as `ask` does. */
  runInClient(callId: string): Promise<CallEnding>;
  /**
   * As `runTool`, by a new child that is one of the agent's `subagents`. The result is what the
   * child gives to `finish`, or else its last message. It waits as `ask` does.
   */
  runInChild(callId: string, task: ChildTask): Promise<CallEnding>;
  /**
   * Takes the oldest prompt that is waiting to steer this turn, if there is one. It then shows in the
   * transcript and in `messages()`, and is never given again. One that is not taken starts the next turn.
   * A scenario passes `look`, to find the prompt at the same place when it is run again.
   */
  takeSteer(look?: number): Promise<Input | undefined>;
  /** Waits, as `ask` does, until there is a prompt for `takeSteer`. It takes nothing, so it is safe in a race. */
  untilSteered(options?: { signal?: AbortSignal }): Promise<void>;
  /** Keeps a durable turn from being suspended while `work`, such as a stream, goes on beside an ask. */
  keepInMemory<T>(work: Promise<T>): Promise<T>;
  /** What users may be told of an error: a fixed sentence, unless it is public or the app words it. */
  describeError(error: unknown): string;
  /** Changes this session's header. It also works after the turn has ended. */
  patch(changes: HeaderPatch): Promise<void>;

  /** The bytes of a file in `input.content` or in an earlier turn. It does not fetch an app's own link. */
  readFile(block: ContentBlock): Promise<Uint8Array<ArrayBuffer>>;
  /** Stores a file with the session. Emit the link as `content_added`, or in a call's `content`. */
  saveFile(file: OutgoingFile): Promise<ResourceLink>;

  /** Starts one of the agent's `subagents`, and returns the child's id without waiting for it. */
  spawn(agent: string, input: string, name?: string): Promise<string>;
  /** Queues an input for the parent or a child. */
  send(sessionId: string, input: string): Promise<void>;
  /** Reads a child's header. The transcript shows it as a tool call. */
  status(childId: string): Promise<SessionHeader>;
  /** Hands the parent a result, ends the turn, and closes this child for good. */
  finish(result: unknown): Promise<void>;

  /** This session's journal; in a room, what this member may see of it. `chunks: false` skips the deltas. */
  history(afterSeq?: number, options?: { chunks?: boolean }): AsyncIterable<LoggedEvent>;
  /** The conversation as whole messages, calls and results, this turn's included. It reads no chunks. */
  messages(): Promise<Message[]>;
  /**
   * As `messages`, with each memo in its place, from the last `compaction_applied` that has a memo.
   * This turn is always there whole. A room gives its member's id as `author`.
   */
  sinceCompaction(author?: string): Promise<(Message | Memo)[]>;
}
