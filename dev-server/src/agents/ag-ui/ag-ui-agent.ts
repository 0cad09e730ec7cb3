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
import { postRun } from "./endpoint.js";
import { answersTo, remember, waitingIn, type ResumeItem } from "./interrupts.js";
import { runsInClient, type AgUiOptions } from "./options.js";
import { RunWriter, type RunEnding } from "./run-writer.js";
import { filesIn, threadMessagesOf, threadStateOf } from "./thread.js";

/** Bounds an endpoint that calls the page's tools for ever. */
const MAX_CLIENT_CALLS = 100;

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
  let waiting = waitingIn(turn);
  for (let hasRun = false; ; hasRun = true) {
    const messages = await turn.messages();
    if (messages.at(-1)?.role === "user") await checkNewFiles(turn, messages, options);
    const calls = callsOf(messages, turn);
    const inClient = calls.filter(({ name }) => runsInClient(name, options));
    const interrupted = new Set(waiting?.interrupts.map(({ toolCallId }) => toolCallId));
    const due = inClient.filter(({ callId, outcome }) => !outcome && !interrupted.has(callId));
    if (hasRun && !waiting && due.length === 0) return "completed";
    if (inClient.length > MAX_CLIENT_CALLS) return "max_steps";

    const [answers = []] = await Promise.all([
      waiting && answersTo(turn, waiting, calls, options),
      ...due.map(({ callId }) => turn.runInClient(callId)),
    ]);
    if (waiting) await remember(turn, { ...waiting, sent: true });
    const runId = v4();
    const ending = await runOnce(turn, options, runId, answers);
    if (ending.type === "failed") throw new Error(ending.message);
    if (ending.type === "cancelled") return "cancelled";

    const { interrupts } = ending;
    waiting = interrupts.length > 0 ? { turnId: turn.id, runId, interrupts } : undefined;
    if (waiting) await remember(turn, waiting);
  }
}

async function runOnce(
  turn: Turn,
  options: AgUiOptions,
  runId: string,
  answers: ResumeItem[],
): Promise<RunEnding> {
  const messages = await turn.messages();
  const calls = callsOf(messages, turn);
  const resolved = answers.filter(({ entry }) => entry.status === "resolved");
  const dueCalls = new Set(resolved.map(({ callId }) => callId));
  for (const { callId, name, outcome } of calls) {
    // Stored before the endpoint hears of it, so that a crash leaves the outcome unknown.
    if (!outcome && dueCalls.has(callId) && !runsInClient(name, options))
      await turn.emit({ type: "tool_call_started", callId });
  }
  const input = {
    runId,
    state: await threadStateOf(turn),
    resume: answers.length > 0 ? answers.map(({ entry }) => entry) : undefined,
  };
  const abort = new AbortController();
  const writer = new RunWriter(turn, options, calls, abort);
  // From its first event on, the endpoint no longer waits on those interrupts.
  const onRunStartedEvent = (): Promise<void> | undefined =>
    input.resume && remember(turn, undefined);
  const subscriber = { ...writer.subscriber, onRunStartedEvent };
  const resumedCalls = new Set(answers.map(({ callId }) => callId));
  const files = new RequestFiles(turn, messages.map(filesIn), options);
  await files.send(async () => {
    const thread = await threadMessagesOf(messages, files, resumedCalls);
    await postRun(turn, options, { ...input, messages: thread }, subscriber, abort);
  });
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
