import { v4 } from "uuid";
import {
  ExplainedError,
  type Agent,
  type CallRecord,
  type Message,
  type Turn,
} from "../../runtime/index.js";
import { RequestFiles } from "../request-files.js";
import { nameSession } from "../shared/title.js";
import { postRun, type RunInput } from "./endpoint.js";
import {
  answersTo,
  callIdsOf,
  isAnswerable,
  isFromMastra,
  remember,
  startWaiting,
  waitingIn,
} from "./interrupts.js";
import type { ResumeItem, Waiting } from "./interrupts.js";
import { asOneEntry, isFromLangGraph } from "./langgraph.js";
import { runsInClient, type AgUiOptions } from "./options.js";
import { RunWriter, type RunEnding } from "./run-writer.js";
import { filesIn, threadMessagesOf, threadStateOf } from "./thread.js";

/** Bounds an endpoint that calls the page's tools for ever. */
const MAX_CLIENT_CALLS = 100;

const ANSWER_UNCONFIRMED =
  "The server stopped while your answer was on its way, and the agent may have acted on it";

/**
 * Makes a durable agent of an AG-UI endpoint, such as one of LangGraph, Mastra or Pydantic AI.
 *
 * @example
 * export default agUiAgent({ url: "http://localhost:8000/agent" });
 */
export function agUiAgent(options: AgUiOptions): Agent {
  const { url, accepts, identity } = options;
  if (!URL.canParse(url) || !/^https?:/i.test(url)) {
    throw new TypeError('agUiAgent needs the endpoint\'s address: { url: "https://…" }');
  }
  return { durable: true, accepts, identity, run: (turn) => runTurn(turn, options) };
}

/** Each round starts from the journal, so the first after a restart is like any other. */
async function runTurn(turn: Turn, options: AgUiOptions): ReturnType<Agent["run"]> {
  await nameSession(turn);
  let { threadId, waiting } = await takeUpThread(turn);
  for (let hasRun = false; ; hasRun = true) {
    const messages = await turn.messages();
    if (messages.at(-1)?.role === "user") await checkNewFiles(turn, messages, options);
    const calls = callsOf(messages, turn);
    const inClient = calls.filter(({ name }) => runsInClient(name, options));
    const interrupted = new Set(waiting?.interrupts.flatMap(callIdsOf));
    const due = inClient.filter(({ callId, outcome }) => !outcome && !interrupted.has(callId));
    if (hasRun && !waiting && due.length === 0) return "completed";
    if (inClient.length > MAX_CLIENT_CALLS) return "max_steps";

    const [answers = []] = await Promise.all([
      waiting && answersTo(turn, waiting, calls, options),
      ...due.map(({ callId }) => turn.runInClient(callId)),
    ]);
    let resume = answers.map(({ entry }) => entry);
    if (waiting?.interrupts.some(isFromLangGraph)) {
      if (resume.some(({ status }) => status === "cancelled")) return "cancelled";
      resume = asOneEntry(resume);
    }
    if (waiting) await remember(turn, { ...waiting, sent: true });
    const run = { threadId, runId: v4(), resume: waiting && resume };
    let ending = await runOnce(turn, options, run, answers);
    if (!hasRun && !turn.resumed && isLeftOver(ending, turn)) {
      threadId = await leaveThread(turn);
      ending = await runOnce(turn, options, { threadId, runId: v4() }, []);
    }
    if (ending.type === "failed") throw new Error(ending.message);
    if (ending.type === "cancelled") return "cancelled";

    waiting = undefined;
    if (ending.interrupts.length === 0) continue;
    const callsNow = callsOf(await turn.messages(), turn);
    waiting = await startWaiting(turn, run.runId, ending.interrupts, callsNow);
  }
}

/**
 * Where the turn goes on. An interrupt that can no longer be answered is cancelled in the next run,
 * except with LangGraph and Mastra, which read no new message in a run that resumes.
 */
async function takeUpThread(turn: Turn): Promise<{ threadId: string; waiting?: Waiting }> {
  const threadId = threadIdOf(turn, turn.session.memory.agUiThread as string | undefined);
  const waiting = waitingIn(turn);
  if (!waiting || isAnswerable(waiting, turn)) return { threadId, waiting };
  if (waiting.interrupts.some(isFromLangGraph)) {
    // In a new thread, the graph would run this turn's prompt a second time.
    if (waiting.turnId === turn.id) throw new ExplainedError(ANSWER_UNCONFIRMED);
    return { threadId: await leaveThread(turn) };
  }
  if (!waiting.interrupts.some(isFromMastra)) return { threadId, waiting };
  await remember(turn, undefined);
  return { threadId };
}

/**
 * LangGraph cannot drop an interrupt. Whatever it is resumed with, "cancelled" too, goes to the
 * graph's code, which may take it for a yes. So the chat moves to a new thread, and that one waits.
 */
async function leaveThread(turn: Turn): Promise<string> {
  await turn.patch({ memory: { agUiWaiting: null, agUiThread: turn.id } });
  return threadIdOf(turn, turn.id);
}

function threadIdOf({ session, seat }: Turn, sinceTurnId: string | undefined): string {
  return [session.id, seat, sinceTurnId].filter(Boolean).join("/");
}

/** LangGraph ignored the prompt, and repeated an interrupt that an earlier turn did not stay to hear. */
function isLeftOver(ending: RunEnding, { number }: Turn): boolean {
  if (number === 1 || ending.type !== "finished") return false;
  return ending.idle && ending.interrupts.some(isFromLangGraph);
}

async function runOnce(
  turn: Turn,
  options: AgUiOptions,
  run: Pick<RunInput, "threadId" | "runId" | "resume">,
  answers: ResumeItem[],
): Promise<RunEnding> {
  const entries = await turn.sinceCompaction();
  const messages = entries.filter((entry) => entry.role !== "memo");
  const calls = callsOf(messages, turn);
  const resolved = answers.filter(({ entry }) => entry.status === "resolved");
  const resumedCalls = new Set(answers.flatMap(({ callIds }) => callIds));
  const allowedCalls = new Set(resolved.flatMap(({ callIds }) => callIds));
  for (const { callId, name, outcome } of resolved.length > 0 ? calls : []) {
    // A call that needed no answer may have waited with the others.
    const isDue = !outcome && (allowedCalls.has(callId) || !resumedCalls.has(callId));
    // Stored before the endpoint hears of it, so that a crash leaves the outcome unknown.
    if (isDue && !runsInClient(name, options))
      await turn.emit({ type: "tool_call_started", callId });
  }
  const state = await threadStateOf(turn);
  const abort = new AbortController();
  const writer = new RunWriter(turn, options, calls, abort);
  // From its first event on, the endpoint no longer waits on those interrupts.
  const onRunStartedEvent = (): Promise<void> | undefined =>
    run.resume && remember(turn, undefined);
  const subscriber = { ...writer.subscriber, onRunStartedEvent };
  const files = new RequestFiles(turn, messages.map(filesIn), options);
  try {
    await files.send(async () => {
      const thread = await threadMessagesOf(entries, files, resumedCalls);
      await postRun(turn, options, { ...run, state, messages: thread }, subscriber, abort);
    });
  } finally {
    await writer.flush();
  }
  if (!writer.ending) throw new ExplainedError("The agent's stream ended before its run did");
  return writer.ending;
}

function checkNewFiles(turn: Turn, messages: Message[], options: AgUiOptions): Promise<void> {
  const byMessage = messages.map(filesIn);
  const files = new RequestFiles(turn, byMessage, options);
  files.requireRoomFor(byMessage.at(-1)!);
  return files.announceLeftOut();
}

function callsOf(messages: Message[], { id }: Turn): CallRecord[] {
  return messages.flatMap((message) =>
    message.role === "assistant" && message.turnId === id ? message.calls : [],
  );
}
