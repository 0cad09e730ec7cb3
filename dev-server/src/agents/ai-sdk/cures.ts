/**
 * The changes to a history that can make a provider take it. Only a cure's name is stored, and it is
 * applied again at each reading, so what a name does is part of the stored format.
 */
import { fileOf } from "#protocol";
import { isRecord } from "#rpc";
import { clip, type AgentOutput } from "../../runtime/index.js";
import { filesOf, withoutFiles } from "./files.js";
import { textOfOutput } from "./step-messages.js";
import { userMessage, type Cure, type Part, type StoredMessage } from "./stored.js";

const MAX_RESULT_CHARACTERS = 1000;
const LEFT_OUT = "[A message was left out here.]";

type Messages = StoredMessage[];

const CURES: Record<Cure, (messages: Messages) => Messages> = {
  plain,
  newFiles: (messages) => sinceLastAnswer(messages, withoutFiles),
  files: (messages) => messages.map(withoutFiles),
  newResults: (messages) => sinceLastAnswer(messages, withShortResults),
  unanswered(messages) {
    const unanswered = new Set(unansweredIn(messages));
    return messages.filter((message) => !unanswered.has(message));
  },
  turn(messages) {
    const start = turnStartIn(messages);
    return [...messages.slice(0, start), userMessage(LEFT_OUT + callsNote(messages.slice(start)))];
  },
};

export function cured(messages: Messages, cures: Cure[]): Messages {
  return cures.reduce((changed, cure) => CURES[cure](changed), messages);
}

/**
 * For an answer at `position` that a filter stopped. Anything that no provider had taken before can be
 * the cause, so each turn that has some is left out. None, if a run before this one has done that.
 */
export function curesForFilter(messages: Messages, position: number): Cure[] {
  const last = messages.at(-1)!;
  const isNote = last.role === "user" && !last.startsTurn;
  if (isNote && Object(last.content[0]).text?.startsWith(LEFT_OUT)) return [];
  const fresh = newIn(messages.slice(0, position));
  const oldest = fresh.find(({ role, startsTurn }) => role === "tool" || startsTurn) ?? last;
  const start = turnStartIn(messages.slice(0, messages.indexOf(oldest) + 1));
  const later = messages.slice(start + 1).filter(({ startsTurn }) => startsTurn);
  return ["turn", ...later.map((): Cure => "turn")];
}

/** Tells the user what a cure has changed. */
export function noticeOf(cure: Cure, before: Messages): AgentOutput {
  const names = (messages: Messages): string =>
    messages
      .flatMap(({ content }) => filesOf(content).map((file) => fileOf(file)!.name))
      .join(", ");
  const filesLeftOut = (messages: Messages): [string, string] => [
    "Files were left out",
    `The model would not take ${names(messages)}. Try a smaller file, or another format.`,
  ];
  const words: Record<Cure, [title: string, body: string]> = {
    plain: [
      "Some of the model's earlier output was left out",
      "It would not take back its reasoning or the like. It still sees the conversation.",
    ],
    newFiles: filesLeftOut(newIn(before)),
    files: filesLeftOut(before),
    newResults: [
      "A tool's result was shortened",
      "The model would not take all of it. Ask for less at a time.",
    ],
    unanswered: [
      "An earlier message was left out",
      "The model would not take it. Shorten or reword it, and send it again.",
    ],
    turn: [
      "The model declined this message",
      "It is left out from now on, so that the chat can go on. Reword it, and send it again.",
    ],
  };
  const [title, body] = words[cure];
  return { type: "notice_raised", severity: cure === "plain" ? "info" : "warning", title, body };
}

/** The messages that no provider has taken yet. */
export function newIn(messages: Messages): Messages {
  return messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
}

export function turnStartIn(messages: Messages): number {
  return Math.max(
    0,
    messages.findLastIndex(({ startsTurn }) => startsTurn),
  );
}

/** The prompts before this turn's that got no answer. */
function unansweredIn(messages: Messages): Messages {
  return newIn(messages.slice(0, turnStartIn(messages))).filter(({ role }) => role === "user");
}

/** A model that is not told of the calls in what was left out would make them again. */
export function callsNote(leftOut: Messages): string {
  const names = leftOut.flatMap(({ content }) =>
    content.flatMap((part) => (part.type === "tool-call" ? part.toolName : [])),
  );
  if (names.length === 0) return "";
  return `\n[You already called ${[...new Set(names)].join(", ")}. The results were left out, and the calls may have had their effect. Check before you repeat one.]`;
}

function sinceLastAnswer(
  messages: Messages,
  change: (message: StoredMessage) => StoredMessage,
): Messages {
  const fresh = new Set(newIn(messages));
  return messages.map((message) => (fresh.has(message) ? change(message) : message));
}

function withShortResults(message: StoredMessage): StoredMessage {
  const content = message.content.map((part): Part => {
    if (part.type !== "tool-result") return part;
    const text = textOfOutput(part.output);
    if (text.length <= MAX_RESULT_CHARACTERS) return part;
    const type = part.output.type.startsWith("error") ? "error-text" : "text";
    const value = `${clip(text, MAX_RESULT_CHARACTERS)}\n[The rest was left out: the result has ${text.length} characters.]`;
    return { ...part, output: { type, value } };
  });
  return { ...message, content };
}

/** Keeps what every provider takes from any other: text, a user's files, calls and their results. */
function plain(messages: Messages): Messages {
  const ids = new Map<string, string>();
  let calls = 0;

  function plainPart(part: Part, role: StoredMessage["role"]): Part | [] {
    if (part.type === "text") return part.text.trim() ? { type: "text", text: part.text } : [];
    if (role === "user") return part;
    if (part.type === "tool-call" && !part.providerExecuted) {
      const { type, toolName, input } = part;
      // Nine letters and digits, which is the strictest rule that a provider has.
      const toolCallId = `call${String(++calls).padStart(5, "0")}`;
      ids.set(part.toolCallId, toolCallId);
      return { type, toolCallId, toolName, input: isRecord(input) ? input : { input } };
    }
    if (part.type !== "tool-result" || role !== "tool") return [];
    const { type, toolName, output } = part;
    const toolCallId = ids.get(part.toolCallId);
    return toolCallId ? { type, toolCallId, toolName, output } : [];
  }

  return messages.flatMap(({ role, content: all, startsTurn }) => {
    const content = all.flatMap((part) => plainPart(part, role));
    return content.length > 0 ? { role, content, startsTurn } : [];
  });
}
