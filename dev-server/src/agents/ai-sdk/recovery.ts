/** Takes a step. If the provider refuses the history, it finds the least change that cures that. */
import { ExplainedError } from "../../runtime/index.js";
import { compact, storeCompaction, tokensIn, withSummary, type Compaction } from "./compaction.js";
import { callsNote, cured, curesForFilter, newIn, noticeOf, turnStartIn } from "./cures.js";
import { withoutFiles } from "./files.js";
import type { History } from "./history.js";
import type { Model } from "./model.js";
import type { Run } from "./options.js";
import { isRefusal, isTooLong, statusOf } from "./refusals.js";
import { store, textPart, userMessage, type Cure, type StoredMessage } from "./stored.js";

const PROMPT_REFUSED =
  "The model would not take this message, so it is left out of the chat. Shorten or reword it, and send it again.";
const CHAT_REFUSED = "The model no longer takes this chat, which may be too long. Start a new one.";
const GREETING = userMessage("Hi");

/** What a request is changed by, least harmful first. */
interface Remedy {
  /** `summary` compacts the history, and `prompt` keeps nothing but this turn's prompt. */
  from?: "summary" | "prompt";
  cures: Cure[];
}

const KEEPING_HISTORY: Remedy[] = [
  { cures: ["newFiles"] },
  { cures: ["newResults"] },
  { cures: ["unanswered"] },
  { cures: ["plain", "files"] },
];
const COMPACTING: Remedy[] = [
  { from: "summary", cures: [] },
  { from: "summary", cures: ["plain"] },
  { from: "summary", cures: ["plain", "files", "newResults", "unanswered"] },
];
const LAST_RESORT: Remedy = { from: "prompt", cures: [] };

export async function takeStep(run: Run, model: Model, history: History): Promise<void> {
  const { messages } = history;
  const first = await model.request(history, messages);
  if (!first) return;
  const { error } = first;
  const remedies = remediesFor(run, messages, error);
  if (!isRefusal(error)) {
    // Some servers answer 500 to what they cannot read. That shows when it fails a second turn.
    const failedBefore = newIn(messages.slice(0, turnStartIn(messages))).length > 0;
    if (!failedBefore || statusOf(error) === 429 || !(await takesGreeting(model))) throw error;
    if (!(await model.request(history, messages))) return;
  }

  let summarised: Promise<Compaction | undefined> | undefined;
  const tried = new Set([JSON.stringify(messages)]);
  for (const { from, cures } of remedies) {
    const compaction =
      from === "summary"
        ? await (summarised ??= compact(run, messages))
        : from && withSummary("", [promptAlone(messages)]);
    if (from && !compaction) continue;
    const base = compaction?.messages ?? messages;
    const changed = cured(base, cures);
    if (tried.size === tried.add(JSON.stringify(changed)).size) continue;
    const refused = await model.request(history, changed, async () => {
      run.turn.logger.warn(`The model refused a request of session ${run.turn.session.id}:`, error);
      if (compaction) await storeCompaction(run, compaction);
      await storeCures(run, base, cures, history.cures);
    });
    if (!refused) return;
    const isSame = statusOf(refused.error) === statusOf(error);
    if (!isRefusal(refused.error) && !isSame) throw refused.error;
  }
  throw await lastWord(run, model, messages, error);
}

/** A filter that stopped the last answer would stop every later request that has the cause in it. */
export async function recoverFromFilter(run: Run, model: Model, history: History): Promise<void> {
  const { turn, settings } = run;
  const turns = curesForFilter(history.messages, history.last!.position);
  await storeCures(run, history.messages, turns, history.cures);
  if (turns.length > 1) await turn.emit(noticeOf("unanswered", history.messages));

  // The cause can also be in a turn that was answered. A greeting shows that: the prompt that was
  // declined is never sent again.
  const rest = cured(history.messages, turns);
  const isFiltered = (messages: StoredMessage[]): Promise<boolean | undefined> =>
    model.isFiltered([...messages, GREETING]);
  const passes = async (messages: StoredMessage[]): Promise<boolean> =>
    (await isFiltered(messages)) === false;
  if (rest.length === 1 || !(await isFiltered(rest)) || !(await passes([]))) return;

  // The last answer is the likeliest, because no request has had it in it before.
  if (await passes(cured(rest, ["turn"]))) {
    await store(turn, { type: "cure", cures: ["turn"] });
    return turn.emit(noticeOf("unanswered", rest));
  }
  if (settings.compaction === false) throw new ExplainedError(CHAT_REFUSED);
  const compaction = await compact(run, rest);
  const works = compaction && (await passes(compaction.messages));
  await storeCompaction(run, works ? compaction : withSummary("", rest.slice(-1)));
}

/** Stores the cures that change something, each with a notice. */
async function storeCures(
  { turn }: Run,
  messages: StoredMessage[],
  all: Cure[],
  earlier: ReadonlySet<Cure>,
): Promise<void> {
  const before = JSON.stringify(messages);
  const cures = all.filter((cure) => JSON.stringify(cured(messages, [cure])) !== before);
  if (cures.length > 0) await store(turn, { type: "cure", cures });
  // A system prompt that changes has reasoning refused in every turn, which is worth one notice.
  const worthSaying = cures.filter(
    (cure) => cure !== "plain" || (cures.length === 1 && !earlier.has(cure)),
  );
  for (const cure of new Set(worthSaying)) await turn.emit(noticeOf(cure, messages));
}

function remediesFor({ settings }: Run, messages: StoredMessage[], error: unknown): Remedy[] {
  const tooLong = isTooLong(error);
  const keeping: Remedy[] = tooLong ? KEEPING_HISTORY : [{ cures: ["plain"] }, ...KEEPING_HISTORY];
  if (settings.compaction === false) return keeping;
  // A history that has merely grown must not cost the user the file that they just attached.
  const hasGrown = tooLong && tokensIn(newIn(messages)) < tokensIn(messages) / 2;
  return [...(hasGrown ? [] : keeping), ...COMPACTING, LAST_RESORT];
}

function promptAlone(messages: StoredMessage[]): StoredMessage {
  const start = turnStartIn(messages);
  const prompt = withoutFiles(messages[start]!);
  const note = callsNote(messages.slice(start));
  return note ? { ...prompt, content: [...prompt.content, textPart(note)] } : prompt;
}

function takesGreeting(model: Model): Promise<boolean> {
  return model.takes([GREETING]);
}

/** Providers also answer 400 to a bad key or option, and then the prompt is not to blame. */
async function lastWord(
  run: Run,
  model: Model,
  messages: StoredMessage[],
  cause: unknown,
): Promise<unknown> {
  if (!(await takesGreeting(model))) return cause;
  if (run.settings.compaction === false && (await model.takes([promptAlone(messages)])))
    return new ExplainedError(CHAT_REFUSED, { cause });
  await store(run.turn, { type: "cure", cures: ["turn"] });
  return new ExplainedError(PROMPT_REFUSED, { cause });
}
