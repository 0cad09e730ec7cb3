/** What the adapter keeps in the journal for the model. No client is sent any of it. */
import type { AssistantContent, LanguageModelUsage, ModelMessage } from "ai";
import type { StepResult, ToolContent, ToolSet } from "ai";
import type { ContentBlock } from "#protocol";
import type { CallRecord, Turn } from "../../runtime/index.js";

type AssistantPart = Exclude<AssistantContent, string>[number];
export type ToolPart = ToolContent[number];
export type ProviderOptions = ModelMessage["providerOptions"];

/** A file whose bytes are in the store, and read only for a request. An imported one can be at an address. */
export interface StoredFilePart {
  type: "stored-file";
  file: ContentBlock;
  /** The part that a model or a tool returned, less its bytes. A user's file has none. */
  part?: { data?: object };
}

export type Part = AssistantPart | ToolPart | StoredFilePart;

/** A message as the SDK has it, with links in place of its files. */
export interface StoredMessage {
  role: "user" | "assistant" | "tool";
  content: Part[];
  /** It is a prompt that started a turn, or steered one. Cures treat the two alike. */
  startsTurn?: true | "steers";
  /** The provider goes on with this answer when it is sent back as the last message. */
  unfinished?: true;
}

/** How a step ended. */
export type Finish = Pick<
  StepResult<ToolSet>,
  "finishReason" | "rawFinishReason" | "usage" | "providerMetadata" | "model"
>;

/** A change to the history before it, which made a provider take a request. */
export type Cure = "plain" | "newFiles" | "files" | "newResults" | "unanswered" | "turn";

export type HistoryMemo =
  /** The provider has taken a request. The replies that follow are its answer, as the page shows it. */
  | { type: "step" }
  /** The answer as the provider returned it. A later one for the same step replaces it. */
  | { type: "answer"; content: Part[] }
  /** What the model is told of a call, where that is not simply the call's result. */
  | { type: "result"; part: ToolPart }
  | { type: "finish"; finish: Finish }
  | { type: "cure"; cures: Cure[] }
  /** One message of `importChat`, as the SDK converts it. It stands for the events since the last one. */
  | { type: "imported"; messages: StoredMessage[] }
  /** The whole history from here on: a summary, and the messages that were kept. */
  | { type: "compaction"; messages: StoredMessage[] };

const FORMAT = 1;

export function versioned(memo: HistoryMemo): object {
  return { aiSdk: FORMAT, ...memo };
}

/** Nothing for a memo that the app or another agent stored. */
export function historyMemoIn(memo: unknown): HistoryMemo | undefined {
  return Object(memo).aiSdk === FORMAT ? (memo as HistoryMemo) : undefined;
}

export function store(turn: Turn, memo: HistoryMemo, files?: ContentBlock[]): Promise<void> {
  return turn.emit({ type: "memo_stored", memo: versioned(memo), files });
}

export function reportTokens(turn: Turn, usage: LanguageModelUsage): Promise<void> {
  const { inputTokens, outputTokens, inputTokenDetails } = usage;
  const { cacheReadTokens: cachedReadTokens, cacheWriteTokens: cachedWriteTokens } =
    inputTokenDetails;
  const tokens = { inputTokens, outputTokens, cachedReadTokens, cachedWriteTokens };
  return turn.emit({ type: "tokens_spent", tokens });
}

/** What is kept on a call. */
export interface CallMemo {
  /** What is left to do once the model has answered. Without it, the SDK runs the call itself. */
  next?: "approve" | "client";
  providerExecuted?: boolean;
  /** This and `reasoning` are only on the calls of sessions that were stored without their steps. */
  providerOptions?: ProviderOptions;
  reasoning?: { text: string; providerOptions?: ProviderOptions }[];
}

export function memoOf({ memo }: CallRecord): CallMemo {
  return memo ?? {};
}

export function textPart(text: string): { type: "text"; text: string } {
  return { type: "text", text };
}

export function userMessage(text: string): StoredMessage {
  return { role: "user", content: [textPart(text)] };
}
