import type { LanguageModel, ModelMessage, streamText, ToolSet } from "ai";
import type { Agent, Turn } from "../../runtime/index.js";
import type { FileBudget } from "../request-files.js";
import type { ApprovalRule } from "../shared/calls.js";

/** The options of `streamText`, less those that the session supplies. */
export type AiSdkOptions<Tools extends ToolSet = ToolSet> = Omit<
  Parameters<typeof streamText<Tools>>[0],
  "model" | "prompt" | "messages" | "abortSignal"
> & {
  /** It can be left out where the settings have `models`. */
  model?: LanguageModel;
};

/** A `ToolLoopAgent`, whose settings are taken as the options. */
export interface ToolLoop {
  readonly version: "agent-v1";
  readonly tools?: ToolSet;
}

/** What is the same for every turn. */
export interface AiSdkSettings extends Pick<Agent, "accepts" | "identity">, FileBudget {
  /** The agent of each `agentTool`, by the tool's name. Only options that are a function need it. */
  subagents?: Agent["subagents"];
  /** Fills the model picker, by name. The first is the default. */
  models?: Record<string, LanguageModel>;
  /** The model's context window in tokens. It shows the context meter, and times compaction. */
  contextWindow?: number | ((turn: Turn) => number);
  /** Writes the summary that replaces older messages, in place of the model. `false` turns compaction off. */
  compaction?: false | ((messages: ModelMessage[], turn: Turn) => string | Promise<string>);
  /** Words the approval of a call that needs one. */
  approval?: ApprovalRule;
  /** Lets the user change the input of a call that they approve. By default they cannot. */
  editable?: boolean | ((toolName: string) => boolean);
  /** Names a new session, by default after its first prompt. */
  title?: false | ((turn: Turn) => string | Promise<string>);
  /** What the page shows when a turn fails. By default, nothing of the error. */
  errorMessage?: (error: unknown) => string;
}

/** The options as a run has them. The SDK's own type is too large to be spread. */
export type RunOptions = Pick<
  AiSdkOptions,
  "tools" | "stopWhen" | "prepareStep" | "output" | "experimental_output"
> & { model: LanguageModel };

/** One run of a turn. */
export interface Run {
  turn: Turn;
  options: RunOptions;
  settings: AiSdkSettings;
  /** 0 if it is not known. */
  contextWindow: number;
  /** The turn's signal, with the total `timeout` of the options. */
  signal: AbortSignal;
}

/** The model, and the options whose names are wanted. */
export function pickOptions({ options }: Run, wanted: (name: string) => boolean): RunOptions {
  const pairs = Object.entries(options).filter(([name]) => wanted(name));
  return { ...Object.fromEntries(pairs), model: options.model };
}

export function isCallback(optionName: string): boolean {
  return /^(experimental_)?on[A-Z]/.test(optionName);
}
