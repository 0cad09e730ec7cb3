import type { SlashCommand, Source, PlanEntry, ToolLocation, Usage } from "#protocol";
import type { ContentBlock, FormSchema, FormValues, PromptContext, ToolOutcome } from "#protocol";
import type { OutgoingFile, SessionHeader, ToolDetails } from "../../runtime/index.js";
import type { Approval } from "../shared/calls.js";
import type { FileEdit } from "../shared/git-diff.js";

export interface SpeechOptions {
  /** The pause after each chunk, in ms. By default the environment's: brisk in the CLI, none in tests. */
  pace?: number;
}

/**
 * Each waits for the user, through any number of reconnects. If they decline, `choose` and `ask`
 * throw `AskDeclinedError`.
 */
export interface Asks {
  approve(title: string, body?: string): Promise<boolean>;
  choose<const Option extends string>(title: string, options: readonly Option[]): Promise<Option>;
  /** Asks for free text. */
  ask(prompt: string): Promise<string>;
  /** Resolves to values that fit the schema, or to nothing if the user declines. */
  form(message: string, schema: FormSchema): Promise<FormValues | undefined>;
  /** Asks the user to go to a web page. True once they have opened it. */
  visit(message: string, url: string): Promise<boolean>;
}

/** What a tool's `run` can do. Its asks are shown as being about this call. */
export interface ToolRun<Input = unknown> extends Asks {
  /** What the call runs with, after any edit by the user. */
  readonly input: Input;
  progress(message: string): Promise<void>;
  revise(details: ToolDetails): Promise<void>;
  /** Shows an image or a file with the call. */
  attach(file: OutgoingFile): Promise<void>;
}

export interface ToolSpec<Input = unknown> {
  name: string;
  input?: Input;
  title?: string;
  /** An ACP tool kind, such as `read`, `edit` or `execute`. */
  kind?: string;
  locations?: ToolLocation[];
  /** Asks before running. */
  approval?: boolean | Approval;
  /** Shown from the start, so that the user sees what they approve. */
  diff?: FileEdit;
  /** Reported one by one while the call runs. */
  progress?: readonly string[];
  result?: unknown;
  /** Images and files that it gives back, beside its result. */
  files?: readonly OutgoingFile[];
  /** Fails the call with this text. The turn goes on. */
  error?: string;
  /** The page runs it, by its `useClientTool`, and gives the result. */
  client?: boolean;
  /** Works out the result, in place of `result`. Throwing fails the call. */
  run?(this: void, call: ToolRun<Input>): unknown;
}

type EditableToolSpec<Input> = ToolSpec<Input> & { approval: { editable: true } };

export interface ToolResult {
  /** For a call whose approval is `editable`: its input, after any edit. */
  input?: unknown;
  /** How the call ended. Only `succeeded` means that it ran to its end; an `unknown` one may have. */
  outcome: ToolOutcome;
  /** False if the user denied it, or its approval expired. A call that was allowed can still fail. */
  allowed: boolean;
  /** Which of the approval's own options the user picked. */
  optionId?: string;
  /** Why the user denied it, if they said. */
  reason?: string;
  result?: unknown;
  error?: string;
}

/** A prompt that has joined the turn. */
export type Steer = Pick<ScriptTurn, "text" | "content" | "context">;

/** One turn, as a scenario sees it. Once the turn is cancelled, every method throws. */
export interface ScriptTurn extends Asks {
  /** The prompt; in a child, what its parent said. */
  readonly text: string;
  /** The prompt as ACP blocks: its text, and then its files. */
  readonly content: ContentBlock[];
  /** What the app sent with the prompt, or an empty object. */
  readonly context: PromptContext;
  /** Who the work is done for. A child inherits it, and so does a turn that a child wakes. */
  readonly user: string | undefined;
  /** Counts the session's turns from 1. */
  readonly turn: number;
  /** The model that the user has picked, if any. */
  readonly model: string | null;
  /** The session as the turn started: its `id`, `parentId`, `title`, `metadata` and so on. */
  readonly session: SessionHeader;
  /** Aborts when the turn is stopped, or ends in any other way. */
  readonly signal: AbortSignal;

  /** Streams a string word by word, or an array chunk by chunk. Calls in a row extend one message. */
  say(text: string | readonly string[], options?: SpeechOptions): Promise<void>;
  /** As `say`, but the text shows as a thought. */
  think(text: string | readonly string[], options?: SpeechOptions): Promise<void>;
  /** Adds sources to the message that is being said. */
  cite(...sources: Source[]): Promise<void>;
  /** Shows JSON through the app's renderer for `name`. An `id` used earlier in the turn revises it. */
  part(name: string, data: unknown, id?: string): Promise<void>;
  /** Makes what is said next a message of its own. */
  endMessage(): Promise<void>;
  /** Sends an image or a file, as a message of its own. */
  attach(file: OutgoingFile): Promise<void>;
  /** The bytes of one of the files in `content`. */
  readFile(block: ContentBlock): Promise<Uint8Array<ArrayBuffer>>;

  /** `input` is what the user let it run with. An edit that drops a field, or changes one's type, fails the call. */
  tool<Input>(spec: EditableToolSpec<Input>): Promise<ToolResult & { input: Input }>;
  tool(spec: ToolSpec): Promise<ToolResult>;
  /** Asks for all the approvals at once. When each is answered, it runs the allowed calls in parallel. */
  tools(specs: readonly ToolSpec[]): Promise<ToolResult[]>;

  /** Has the page run a tool, by its `useClientTool`. It is `tool` with `client: true`. */
  clientTool(name: string, input?: unknown): Promise<ToolResult>;

  /** Takes a prompt that is waiting to steer this turn, if there is one. It needs `steerable: true`. */
  takeSteer(): Promise<Steer | undefined>;
  /** As `takeSteer`, but waits until there is one. */
  waitForSteer(): Promise<Steer>;

  /** Starts one of `subagents`, and returns its session id without waiting for it. */
  spawn(agent: string, input: string, name?: string): Promise<string>;
  /** Messages the parent or a child. */
  send(sessionId: string, text: string): Promise<void>;
  /** Reads a child's header. The transcript shows it as a tool call. */
  status(childId: string): Promise<SessionHeader>;
  /** In a child: hands the parent a result, and closes the child for good. */
  finish(result: unknown): Promise<void>;

  /** Replaces the plan. */
  plan(entries: readonly (Pick<PlanEntry, "content"> & Partial<PlanEntry>)[]): Promise<void>;
  /** Replaces the session's `/` menu. */
  commands(commands: readonly SlashCommand[]): Promise<void>;
  /** Offers these prompts once the turn has completed. */
  suggest(prompts: readonly string[]): Promise<void>;
  /** Reports how full the context is, which the context meter shows. */
  usage(usage: Usage): Promise<void>;
  /** Shows that the conversation so far was replaced by this summary. */
  compact(summary: string): Promise<void>;
  /** Names the session. */
  title(title: string): Promise<void>;
  notice(title: string, severity?: "info" | "warning" | "error"): Promise<void>;

  /** In a test, holds the turn until the test releases it. Elsewhere it passes through. */
  gate(name: string): Promise<void>;
  sleep(ms: number): Promise<void>;
}

/** What a child's input to its parent is: a message, its result, or the end of one of its turns. */
export interface ChildReport {
  childId: string;
  kind: "message" | "finished" | "turn_ended";
}
