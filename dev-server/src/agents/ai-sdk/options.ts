import type { LanguageModel, streamText, ToolSet } from "ai";
import type { Agent, Turn } from "../../runtime/index.js";

/** The options of `streamText`, less those that the session supplies. */
export type AiSdkOptions<Tools extends ToolSet = ToolSet> = Omit<
  Parameters<typeof streamText<Tools>>[0],
  "model" | "prompt" | "messages" | "abortSignal"
> & {
  /** It can be left out where the settings have `models`. */
  model?: LanguageModel;
};

/** What is the same for every turn. */
export interface AiSdkSettings extends Pick<Agent, "accepts" | "identity"> {
  /** Fills the model picker, by name. The first is the default. */
  models?: Record<string, LanguageModel>;
  /** The model's context window in tokens. Without it, the context meter is hidden. */
  contextWindow?: number | ((turn: Turn) => number);
  /** Whether the user may change the input of a call that they approve. By default they may. */
  editable?: boolean | ((toolName: string) => boolean);
  /** Names a new session, by default after its first prompt. */
  title?: false | ((turn: Turn) => string | Promise<string>);
  /** What the page shows when a turn fails. By default, nothing of the error. */
  errorMessage?: (error: unknown) => string;
}

/** What the adapter keeps on a call, to go on with it in a later run. */
export interface CallMemo {
  /** What is left to do once the model has answered. Without it, the SDK runs the call itself. */
  next?: "approve" | "client";
  /** The provider ran it, and it means nothing in a later request. */
  providerExecuted?: boolean;
  providerOptions?: ProviderOptions;
  /** The reasoning that led to it. Some providers refuse a call that comes back without its own. */
  reasoning?: { text: string; providerOptions?: ProviderOptions }[];
}

type ProviderOptions = NonNullable<AiSdkOptions["providerOptions"]>;
