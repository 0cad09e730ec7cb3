/** Replaces the older part of a history with a summary. The reader's transcript keeps all of it. */
import { streamText } from "ai";
import { fileOf } from "#protocol";
import { clip } from "../../runtime/index.js";
import { filesOf, isText, toModelMessages, withoutFiles } from "./files.js";
import { turnStartIn } from "./cures.js";
import { CONTEXT_TAG, type History } from "./history.js";
import { pickOptions, type Run } from "./options.js";
import { isRefusal } from "./refusals.js";
import { textOfOutput } from "./step-messages.js";
import { reportTokens, textPart, userMessage, versioned } from "./stored.js";
import type { Part, StoredMessage } from "./stored.js";

// These three are shares of the context window.
const COMPACT_FROM = 0.8;
const KEEP_AT_MOST = 0.25;
const SUMMARISE_AT_LEAST = 0.1;
/** On the low side for prose, and about right for JSON. */
const CHARACTERS_PER_TOKEN = 3;
const TOKENS_PER_FILE = 1500;
/** Bounds the memory of a turn, which would grow with results that take no room in a request. */
const MAX_SHORTENED_CHARACTERS = 16_000_000;

const MAX_SUMMARY_TOKENS = 8000;
const MAX_SUMMARY_REQUESTS = 16;
const MIN_PIECE_CHARACTERS = 400;
const MAX_RESULT_CHARACTERS = 2000;

const SUMMARISE =
  "Summarise the conversation above for the assistant that will go on with it. Keep the user's " +
  "goals and decisions, names and numbers, which tools ran and what came of them, and what is " +
  "still to do. Be brief. Answer with the summary alone.";

export interface Compaction {
  /** Empty if none could be made. */
  summary: string;
  messages: StoredMessage[];
}

/** Compacts a history that nears the context window. If that fails, the request may still fit. */
export async function compactIfFull(run: Run, history: History): Promise<boolean> {
  const { turn, settings } = run;
  const { messages, shortened } = history;
  if (settings.compaction === false) return false;
  if (shortened < MAX_SHORTENED_CHARACTERS && !nearsWindow(run, history)) return false;
  const compaction = await compact(run, messages).catch((error: unknown) => {
    run.signal.throwIfAborted();
    turn.logger.warn(`Session ${turn.session.id} could not be compacted:`, error);
  });
  if (!compaction?.summary) return false;
  await storeCompaction(run, compaction);
  return true;
}

function nearsWindow(run: Run, { messages, counted }: History): boolean {
  const { contextWindow } = run;
  if (!contextWindow) return false;
  const tokens = counted.tokens + tokensIn(messages.slice(counted.length));
  return (
    tokens >= contextWindow * COMPACT_FROM &&
    tokensIn(split(run, messages).older) >= contextWindow * SUMMARISE_AT_LEAST
  );
}

/** Nothing if the history has no older part. */
export async function compact(
  run: Run,
  messages: StoredMessage[],
): Promise<Compaction | undefined> {
  const { older, kept } = split(run, messages);
  if (older.length === 0) return undefined;
  return withSummary((await appsSummary(run, older)) ?? (await summarise(run, older)), kept);
}

/** Nothing if the app has no `compaction` function, or if that function's model refuses the messages. */
async function appsSummary(run: Run, older: StoredMessage[]): Promise<string | undefined> {
  const { compaction: write } = run.settings;
  if (!write) return undefined;
  try {
    const summary: unknown = await write(toModelMessages(older), run.turn);
    if (typeof summary !== "string") throw new TypeError("compaction must return a string");
    return summary;
  } catch (error) {
    if (!isRefusal(error)) throw error;
    run.turn.logger.warn("compaction was refused, so the chat's own model summarises:", error);
    return undefined;
  }
}

export function withSummary(summary: string, kept: StoredMessage[]): Compaction {
  const opening = summary
    ? `[A summary of the conversation so far]\n${summary}`
    : "[The conversation so far was left out.]";
  const reply: StoredMessage = { role: "assistant", content: [textPart("Understood.")] };
  return { summary, messages: [userMessage(opening), reply, ...kept] };
}

export async function storeCompaction({ turn }: Run, compaction: Compaction): Promise<void> {
  const { summary, messages } = compaction;
  const memo = versioned({ type: "compaction", messages });
  await turn.emit({ type: "compaction_applied", summary, memo });
  if (summary) return;
  await turn.emit({
    type: "notice_raised",
    severity: "warning",
    title: "Earlier messages were left out",
    body: "The model would not take them, or a summary of them. Repeat what it still needs to know.",
  });
}

export function tokensIn(messages: StoredMessage[]): number {
  const files = messages.flatMap(({ content }) => filesOf(content));
  const characters = files.reduce(
    (sum, file) =>
      sum + (isText(file) ? (fileOf(file)!.size ?? 0) : TOKENS_PER_FILE * CHARACTERS_PER_TOKEN),
    JSON.stringify(messages.map((message) => withoutFiles(message).content)).length,
  );
  return characters / CHARACTERS_PER_TOKEN;
}

/** Keeps the last turns whole. Of a turn that is too long by itself, it keeps the prompt and the last step. */
function split(
  { contextWindow }: Run,
  messages: StoredMessage[],
): { older: StoredMessage[]; kept: StoredMessage[] } {
  const room = Math.min(contextWindow || Infinity, tokensIn(messages)) * KEEP_AT_MOST;
  const lastStep = messages.findLastIndex(({ role }) => role === "assistant");
  // A steering prompt that has no answer yet means little without the step that it follows.
  const end = messages.findLastIndex(({ startsTurn }) => startsTurn !== "steers");
  const turnStart = turnStartIn(messages.slice(0, end + 1));
  let tokens = tokensIn(messages.slice(turnStart));
  if (tokens > room && lastStep > turnStart + 1) {
    const kept = [messages[turnStart]!, ...messages.slice(lastStep)];
    return { older: messages.slice(0, lastStep), kept };
  }
  let start = turnStart;
  for (let index = turnStart - 1; index >= 0; index--) {
    tokens += tokensIn([messages[index]!]);
    if (tokens > room) break;
    if (messages[index]!.startsTurn) start = index;
  }
  return { older: messages.slice(0, start), kept: messages.slice(start) };
}

/** Reads the conversation in pieces that the model takes, and halves them when it refuses one. */
async function summarise(run: Run, messages: StoredMessage[]): Promise<string> {
  let unread = messages.map(transcriptOf).join("\n\n");
  let size = run.contextWindow ? (run.contextWindow * CHARACTERS_PER_TOKEN) / 2 : unread.length;
  let summary = "";
  for (let left = MAX_SUMMARY_REQUESTS; unread && left > 0; left--) {
    try {
      const before = summary && `[A summary of what came before]\n${summary}\n\n`;
      summary = (await askForSummary(run, before + unread.slice(0, size), size)) || summary;
      unread = unread.slice(size);
      // Of a history that is many windows long, the beginning and the end count most.
      unread = unread.slice(Math.max(0, unread.length - (left - 1) * size));
    } catch (error) {
      if (!isRefusal(error)) throw error;
      size = Math.min(size, unread.length) / 2;
      if (size < MIN_PIECE_CHARACTERS) break;
    }
  }
  return summary;
}

async function askForSummary(run: Run, conversation: string, size: number): Promise<string> {
  const { fullStream } = streamText({
    ...pickOptions(run, (name) => /^(providerOptions|headers|maxRetries)$|telemetry$/.test(name)),
    prompt: `<conversation>\n${conversation.toWellFormed()}\n</conversation>\n\n${SUMMARISE}`,
    maxOutputTokens: Math.min(MAX_SUMMARY_TOKENS, Math.max(128, Math.floor(size / 12))),
    abortSignal: run.signal,
    onError: () => {},
  });
  let summary = "";
  for await (const part of fullStream) {
    if (part.type === "error") throw part.error;
    if (part.type === "text-delta") summary += part.text;
    if (part.type === "finish-step") await reportTokens(run.turn, part.usage);
  }
  run.signal.throwIfAborted();
  return summary.trim();
}

function transcriptOf(message: StoredMessage): string {
  const lines = withoutFiles(message).content.flatMap(lineOf);
  return `${message.role}: ${lines.join("\n")}`;
}

/** The page shows the summary, so it is made without a prompt's context and a tool's errors. */
function lineOf(part: Part): string | [] {
  if (part.type === "text") return part.text.startsWith(CONTEXT_TAG) ? [] : part.text;
  if (part.type === "tool-call")
    return `[called ${part.toolName} with ${clip(JSON.stringify(part.input ?? {}), MAX_RESULT_CHARACTERS)}]`;
  if (part.type !== "tool-result") return [];
  if (part.output.type.startsWith("error")) return `[${part.toolName} did not report success]`;
  return `[${part.toolName} gave ${clip(textOfOutput(part.output), MAX_RESULT_CHARACTERS)}]`;
}
