import type { ToolSet } from "ai";
import { explained, TurnEndedError } from "../../runtime/index.js";
import type { Agent, Turn } from "../../runtime/index.js";
import { nameSession } from "../shared/title.js";
import { requireDeclared, subagentsIn } from "./agent-tool.js";
import { Callbacks } from "./callbacks.js";
import { compactIfFull } from "./compaction.js";
import { filesOf, requestFilesOf } from "./files.js";
import { readHistory, type History } from "./history.js";
import { Model } from "./model.js";
import { settleCalls } from "./open-calls.js";
import { isCallback } from "./options.js";
import type { AiSdkOptions, AiSdkSettings, Run, ToolLoop } from "./options.js";
import { recoverFromFilter, takeStep } from "./recovery.js";
import { callsOf, providerGoesOn } from "./step-messages.js";
import { memoOf } from "./stored.js";

/** The SDK's own default, one step, would never show the model a tool's result. */
const MAX_STEPS = 20;
const MASKED = "The model could not answer. The server's log has the cause.";
const ACCEPTS = ["image/*", "application/pdf", "text/*", "application/json"];

type StopReason = "completed" | "max_steps" | "max_tokens" | "refusal";
type Given<Tools extends ToolSet> = AiSdkOptions<Tools> | ToolLoop;

/**
 * Makes a durable agent of the AI SDK's `streamText`. It takes that function's options or a
 * `ToolLoopAgent`, or a function that gives either for each turn. A tool with no `execute` runs in
 * the browser.
 *
 * @example
 * export default aiSdkAgent({ model, system: "You handle refunds.", tools: { refund } });
 */
export function aiSdkAgent<Tools extends ToolSet>(
  options: Given<Tools> | ((turn: Turn) => Given<Tools> | Promise<Given<Tools>>),
  settings: AiSdkSettings = {},
): Agent {
  const { models, accepts = ACCEPTS, identity, errorMessage } = settings;
  if (typeof options !== "function" && !isToolLoop(options) && !options?.model && !models)
    throw new TypeError("aiSdkAgent needs a model: aiSdkAgent({ model, system, tools })");
  const known = typeof options === "function" ? {} : subagentsIn(options?.tools);
  const subagents = { ...settings.subagents, ...known };
  return {
    durable: true,
    steerable: true,
    subagents,
    models: models && Object.keys(models),
    accepts,
    readsText: true,
    identity,
    async run(turn) {
      try {
        await giveTitle(turn, settings);
        const given = typeof options === "function" ? await options(turn) : options;
        const run = await runOf(turn, given as Given<ToolSet>, settings);
        requireDeclared(run.options.tools, subagents);
        return await runTurn(run);
      } catch (error) {
        if (turn.signal.aborted || error instanceof TurnEndedError) throw error;
        // A provider's error can hold the key, the prompt or an internal address.
        throw explained(error, errorMessage?.(error) ?? MASKED);
      }
    },
  };
}

/** Each round starts from the journal, so the first after an approval or a restart is like any other. */
async function runTurn(run: Run): Promise<StopReason> {
  const { turn, options } = run;
  const callbacks = new Callbacks(run);
  const model = new Model(run, callbacks);
  // In a room, a member can be asked again in the same turn, after its own last word.
  for (let begun = turn.resumed; ; begun = true) {
    let history = await readHistory(turn, options.tools);
    const cutShort = begun && (await cutShortIn(run, model, history));
    if (!cutShort && (await settleCalls(run, callbacks, history))) continue;
    const stopReason = cutShort || (begun && (await stopReasonIn(run, callbacks, history)));
    if (stopReason) {
      await callbacks.finish(history);
      return stopReason;
    }

    // Between two steps: each call has its result, and the next request has not been made.
    if (!providerIsAtWork(run, history) && (await turn.takeSteer())) continue;
    await checkNewFiles(run, history);
    if (await compactIfFull(run, history)) history = await readHistory(turn, options.tools);
    await startProvidersCalls(run, history);
    await takeStep(run, model, history);
  }
}

/** A provider goes on with its own tools only if nothing follows its answer. */
function providerIsAtWork({ options: { tools = {} } }: Run, { last }: History): boolean {
  return last !== undefined && providerGoesOn(last, tools);
}

/** No call of an answer that the provider cut short is run. */
async function cutShortIn(
  run: Run,
  model: Model,
  history: History,
): Promise<StopReason | undefined> {
  const { last, open } = history;
  const reason = last?.finish?.finishReason;
  if (reason === "length" && (open.length > 0 || callsOf(last!).length === 0)) return "max_tokens";
  if (reason !== "content-filter") return undefined;
  await recoverFromFilter(run, model, history);
  return "refusal";
}

async function stopReasonIn(
  { options: { stopWhen, tools = {} } }: Run,
  callbacks: Callbacks,
  history: History,
): Promise<StopReason | undefined> {
  const { last } = history;
  if (!last) return undefined;
  const hasResults = last.messages.some(({ role }) => role === "tool");
  if (!hasResults && !providerGoesOn(last, tools)) return "completed";
  // An app's own condition is a way to finish, and ours is a limit.
  if (!stopWhen) return history.steps.length >= MAX_STEPS ? "max_steps" : undefined;
  const steps = callbacks.stepsOf(history);
  const met = await Promise.all([stopWhen].flat().map(async (condition) => condition({ steps })));
  return met.some(Boolean) ? "completed" : undefined;
}

async function checkNewFiles(run: Run, { messages }: History): Promise<void> {
  const files = requestFilesOf(run, messages);
  const newest = messages.at(-1);
  if (newest?.startsTurn) files.requireRoomFor(filesOf(newest.content));
  await files.announceLeftOut();
}

/** Stored before the provider hears of an approval, so that a crash leaves the outcome unknown. */
async function startProvidersCalls({ turn }: Run, { last }: History): Promise<void> {
  for (const call of last ? callsOf(last) : []) {
    if (!call.outcome && memoOf(call).next === "approve")
      await turn.emit({ type: "tool_call_started", callId: call.callId });
  }
}

/** A title that cannot be made costs the session its title, and not its turn. */
async function giveTitle(turn: Turn, { title }: AiSdkSettings): Promise<void> {
  if (title === undefined) return nameSession(turn);
  if (!title || turn.session.title !== null || turn.input.origin !== "user") return;
  try {
    await turn.patch({ title: await title(turn) });
  } catch (error) {
    turn.logger.warn(`Session ${turn.session.id} got no title:`, error);
  }
}

async function runOf(turn: Turn, given: Given<ToolSet>, settings: AiSdkSettings): Promise<Run> {
  const options = isToolLoop(given) ? await optionsOf(given, turn) : given;
  const { models = {}, contextWindow: size = 0 } = settings;
  const offered = new Map(Object.entries(models));
  const model = offered.get(turn.session.model ?? "") ?? [...offered.values()][0] ?? options.model;
  if (!model) throw new TypeError("aiSdkAgent's options have no model");
  const { timeout } = options;
  const totalMs = typeof timeout === "number" ? timeout : timeout?.totalMs;
  return {
    turn,
    options: { ...options, model },
    settings,
    contextWindow: typeof size === "function" ? size(turn) : size,
    signal: totalMs ? AbortSignal.any([turn.signal, AbortSignal.timeout(totalMs)]) : turn.signal,
  };
}

function isToolLoop(given: object | undefined): given is ToolLoop {
  return Object(given).version === "agent-v1";
}

/** Version 7 declares `settings`, and version 6 has them under the same name. */
async function optionsOf(agent: ToolLoop, { input }: Turn): Promise<AiSdkOptions> {
  const { settings } = Object(agent);
  if (!settings)
    throw new TypeError("aiSdkAgent takes a ToolLoopAgent, and no other kind of Agent");
  const prepared = (await settings.prepareCall?.({ ...settings, prompt: input.text })) ?? settings;
  const { instructions: system, prompt: _prompt, messages: _messages, ...options } = prepared;
  const callbacks = Object.entries(settings).filter(([name]) => isCallback(name));
  return { ...Object.fromEntries(callbacks), ...options, system };
}
