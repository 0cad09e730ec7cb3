import { streamText, type StepResult, type ToolSet } from "ai";
import {
  explained,
  TurnEndedError,
  type Agent,
  type AgentReply,
  type Turn,
} from "../../runtime/index.js";
import { nameSession } from "../shared/title.js";
import { modelMessagesOf } from "./history.js";
import type { AiSdkOptions, AiSdkSettings } from "./options.js";
import { StreamWriter } from "./stream-writer.js";
import { TurnTools } from "./tools.js";

/** The SDK's own default, one step, would never show the model a tool's result. */
const MAX_STEPS = 20;
const MASKED = "The model could not answer. The server's log has the cause.";
const ACCEPTS = ["image/*", "application/pdf", "text/*", "application/json"];

type Step = StepResult<ToolSet>;
type StopReason = Awaited<ReturnType<Agent["run"]>>;

/**
 * Makes a durable agent of the AI SDK's `streamText`. It takes that function's options, or a
 * function that gives them for each turn. A tool with no `execute` runs in the browser.
 *
 * @example
 * export default aiSdkAgent({ model, system: "You handle refunds.", tools: { refund } });
 */
export function aiSdkAgent<Tools extends ToolSet>(
  options:
    AiSdkOptions<Tools> | ((turn: Turn) => AiSdkOptions<Tools> | Promise<AiSdkOptions<Tools>>),
  settings: AiSdkSettings = {},
): Agent {
  const { models, accepts = ACCEPTS, identity, errorMessage } = settings;
  if (typeof options !== "function" && !options?.model && !models)
    throw new TypeError("aiSdkAgent needs a model: aiSdkAgent({ model, system, tools })");
  return {
    durable: true,
    models: models && Object.keys(models),
    accepts,
    identity,
    async run(turn) {
      try {
        await giveTitle(turn, settings);
        const given = typeof options === "function" ? await options(turn) : options;
        return await runTurn(turn, given as AiSdkOptions, settings);
      } catch (error) {
        if (turn.signal.aborted || error instanceof TurnEndedError) throw error;
        // A provider's error can hold the key, the prompt or an internal address.
        throw explained(error, errorMessage?.(error) ?? MASKED);
      }
    },
  };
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

/** Each round starts from the journal, so the first of a later run is like any other. */
async function runTurn(
  turn: Turn,
  options: AiSdkOptions,
  settings: AiSdkSettings,
): Promise<StopReason> {
  const stopWhen = [options.stopWhen ?? (({ steps }) => steps.length >= MAX_STEPS)].flat();
  const stops = async (steps: Step[]): Promise<boolean> =>
    (await Promise.all(stopWhen.map(async (condition) => condition({ steps })))).some(Boolean);

  for (let answered = false; ;) {
    const messages = await turn.messages();
    const replies = messages.filter(
      (message): message is AgentReply =>
        message.role === "assistant" && message.turnId === turn.id,
    );
    const open = replies.flatMap(({ calls }) => calls.filter(({ outcome }) => !outcome));
    if (answered && open.length === 0) return "completed";

    const tools = new TurnTools(turn, options);
    const history = await modelMessagesOf(messages, turn, options.tools);
    if (open.length > 0) {
      await Promise.all(open.map((call) => tools.settle(call, history, settings)));
      answered = false;
      continue;
    }

    const earlier = replies.map(stepOf);
    let stopped = earlier.length > 0 && (await stops(earlier));
    if (!stopped) {
      const { contextWindow: size = 0 } = settings;
      const writer = new StreamWriter(turn, tools, typeof size === "function" ? size(turn) : size);
      const { fullStream } = streamText({
        // The stream's own error parts fail the turn, and are logged there.
        onError: () => {},
        ...options,
        model: modelOf(turn, options, settings),
        tools: tools.wrapped,
        messages: history,
        abortSignal: turn.signal,
        stopWhen: async ({ steps }) => (stopped = await stops([...earlier, ...steps])),
      });
      for await (const part of fullStream) await writer.write(part);
      if (writer.finishReason === "length") return "max_tokens";
      if (writer.finishReason === "content-filter") return "refusal";
    }
    // An app's own condition is a way to finish, and ours is a limit.
    if (stopped) return options.stopWhen ? "completed" : "max_steps";
    answered = true;
  }
}

function modelOf(
  { session }: Turn,
  { model }: AiSdkOptions,
  { models = {} }: AiSdkSettings,
): NonNullable<AiSdkOptions["model"]> {
  const offered = new Map(Object.entries(models));
  const chosen = offered.get(session.model ?? "") ?? [...offered.values()][0] ?? model;
  if (!chosen) throw new TypeError("aiSdkAgent's options have no model");
  return chosen;
}

/** As much of a step as the journal keeps, which is what stop conditions read. */
function stepOf({ text, calls }: AgentReply): Step {
  const toolCalls = calls.map(({ callId, name, input }) => ({
    toolCallId: callId,
    toolName: name,
    input,
  }));
  const toolResults = toolCalls.flatMap((call, index) =>
    calls[index]?.outcome === "succeeded" ? { ...call, output: calls[index].result } : [],
  );
  return { text, toolCalls, toolResults } as Step;
}
