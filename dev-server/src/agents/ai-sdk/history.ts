/** Reads the session as its model knows it. The same journal always gives the same messages. */
import type { ToolSet } from "ai";
import { fileOf, type ContentBlock, type ResourceLink } from "#protocol";
import { attachmentsOf } from "../../runtime/index.js";
import type { CallRecord, InputMessage, InputOrigin, Turn } from "../../runtime/index.js";
import { hasBytes } from "../request-files.js";
import { CONTINUE } from "../shared/calls.js";
import { cured, newIn } from "./cures.js";
import { callsOf, messagesOf, type ModelStep } from "./step-messages.js";
import { historyMemoIn, textPart, userMessage } from "./stored.js";
import type { Cure, HistoryMemo, Part, StoredMessage } from "./stored.js";

export const CONTEXT_TAG = "<context>";

export const FROM_THE_APP = "[From the application, not from the user] ";
const FROM_AN_AGENT = "[From another agent, not from the user] ";
const MARKS: Partial<Record<InputOrigin, string>> = {
  instruction: FROM_THE_APP,
  message: FROM_AN_AGENT,
  finished: FROM_AN_AGENT,
  turn_ended: FROM_AN_AGENT,
};

export interface TakenStep extends ModelStep {
  /** What it added to the history. */
  messages: StoredMessage[];
  /** How many messages came before it. */
  position: number;
}

export interface History {
  messages: StoredMessage[];
  /** This turn's steps, less those that were cut off before they had an answer. */
  steps: TakenStep[];
  /** The last of those, if nothing has been said since. */
  last: TakenStep | undefined;
  /** This turn's calls that have not ended. */
  open: CallRecord[];
  /** The provider's own count of the tokens in the first `length` messages. */
  counted: { tokens: number; length: number };
  /** The cures since the last compaction. */
  cures: Set<Cure>;
  /** The characters of results that a cure has shortened. They are read whole until a compaction. */
  shortened: number;
}

type Item =
  | { type: "input"; message: StoredMessage }
  | { type: "step"; step: ModelStep }
  | Extract<HistoryMemo, { type: "cure" | "compaction" | "imported" }>;

const UNCOUNTED = { tokens: 0, length: 0 };

export async function readHistory(turn: Turn, tools: ToolSet = {}): Promise<History> {
  const history: History = {
    messages: [],
    steps: [],
    last: undefined,
    open: [],
    counted: UNCOUNTED,
    cures: new Set(),
    shortened: 0,
  };
  for (const item of await readItems(turn)) {
    if (item.type === "input") {
      history.messages.push(item.message);
      history.last = undefined;
    } else if (item.type === "step") {
      addStep(history, item.step, await messagesOf(item.step, tools), turn);
    } else if (item.type === "imported") {
      history.messages.push(...item.messages);
    } else if (item.type === "cure") {
      if (item.cures.includes("newResults"))
        history.shortened += JSON.stringify(newIn(history.messages)).length;
      history.messages = cured(history.messages, item.cures);
      history.counted = UNCOUNTED;
      for (const cure of item.cures) history.cures.add(cure);
    } else {
      history.messages = [...item.messages];
      history.counted = UNCOUNTED;
      history.cures.clear();
      history.shortened = 0;
    }
  }
  return history;
}

/** The messages of a request. Most models refuse to go on from a message of their own. */
export function asRequest(messages: StoredMessage[]): StoredMessage[] {
  return [...messages, ...requestToGoOn(messages)];
}

function requestToGoOn(messages: StoredMessage[]): StoredMessage[] {
  const last = messages.at(-1);
  return last?.role === "assistant" && !last.unfinished ? [userMessage(CONTINUE)] : [];
}

function addStep(history: History, step: ModelStep, added: StoredMessage[], turn: Turn): void {
  const { messages } = history;
  if (step.marked) messages.push(...requestToGoOn(messages));
  const position = messages.length;
  const [before, answer] = [messages.at(-1), added[0]];
  // Without marks, replies that follow each other are taken for one answer.
  if (!step.marked && before?.role === "assistant" && answer?.role === "assistant")
    messages.splice(-1, 1, { ...before, content: [...before.content, ...answer.content] });
  else if (answer) messages.push(answer);
  messages.push(...added.slice(1));

  const tokens = step.finish?.usage.totalTokens;
  if (tokens) history.counted = { tokens, length: position + 1 };
  if (step.turnId !== turn.id) return;
  const calls = callsOf(step);
  history.open.push(...calls.filter(({ outcome }) => !outcome));
  const isWhole = step.answer !== undefined || (!step.marked && calls.length > 0);
  history.last = isWhole ? { ...step, messages: added, position } : undefined;
  if (history.last) history.steps.push(history.last);
}

/** Gathers each step's replies and memos. A reply outside any step is a step of its own. */
async function readItems(turn: Turn): Promise<Item[]> {
  const items: Item[] = [];
  const steps: ModelStep[] = [];
  // What follows a compaction in an earlier turn comes without that turn's start, and has no id.
  let lastTurnId = "";
  const begin = (turnId: string, marked: boolean): ModelStep => {
    const step = { turnId, marked, replies: [], results: [] };
    if (steps.length > 0) steps.at(-1)!.next = step;
    steps.push(step);
    items.push({ type: "step", step });
    return step;
  };

  for (const entry of await turn.sinceCompaction()) {
    const { turnId } = entry;
    const current = steps.at(-1)?.turnId === turnId ? steps.at(-1) : undefined;
    if (entry.role === "user") {
      items.push({ type: "input", message: messageOf(entry, turnId !== lastTurnId) });
      lastTurnId = turnId;
    } else if (entry.role === "assistant") {
      (current?.marked ? current : begin(turnId, false)).replies.push(entry);
    } else {
      const memo = historyMemoIn(entry.memo);
      if (memo?.type === "imported")
        items.splice(items.findLastIndex(({ type }) => type === "imported") + 1, Infinity, memo);
      else if (memo?.type === "cure" || memo?.type === "compaction") items.push(memo);
      else if (memo?.type === "step") begin(turnId, true);
      else if (memo?.type === "result") current?.results.push(memo.part);
      else if (memo?.type === "answer" && current) current.answer = memo.content;
      else if (memo?.type === "finish" && current) current.finish = memo.finish;
    }
  }
  return items;
}

function messageOf({ input, steered }: InputMessage, isFirst: boolean): StoredMessage {
  const startsTurn = steered ? "steers" : isFirst;
  const { text, origin = "user", senderName, context } = input;
  const content = attachmentsOf(input).map(attachmentPart);
  if (context) content.unshift(textPart(`${CONTEXT_TAG}${JSON.stringify(context)}</context>`));
  const said = (origin === "member" ? `[${senderName}] ` : (MARKS[origin] ?? "")) + text;
  if (said || content.length === 0) content.push(textPart(said));
  return { role: "user", content, ...(startsTurn && { startsTurn }) };
}

function attachmentPart(block: ContentBlock): Part {
  if (hasBytes(block)) return { type: "stored-file", file: block };
  const file = fileOf(block);
  // As a file part, the SDK would fetch the address from this server.
  return textPart(
    file
      ? `<link name=${JSON.stringify(file.name)}>${(block as ResourceLink).uri}</link>`
      : JSON.stringify(block),
  );
}
