import * as sdk from "ai";
import type { LanguageModelUsage, StepResult, ToolSet } from "ai";
import { explained } from "../../runtime/index.js";
import { toModelMessages } from "./files.js";
import type { History, TakenStep } from "./history.js";
import { isCallback, type Run, type RunOptions } from "./options.js";
import { callsOf } from "./step-messages.js";

type SdkStep = StepResult<ToolSet>;
type Content = SdkStep["content"];
type Callback = (event: object) => unknown;

const IS_SEVEN = "isStepCount" in sdk;
const BAD_OUTPUT = "The model's answer does not have the form that was asked for.";

/** What `prepareStep` returns under these names holds for the later steps too. */
const LASTING = IS_SEVEN
  ? ["runtimeContext", "toolsContext", "instructions"]
  : ["experimental_context"];
/** Version 7 gives these of the whole call at its end, and version 6 of the last step. */
const GATHERED = /^(content|files|sources|warnings|\w*[tT]ool(Calls|Results))$/;

/**
 * A turn takes one call of `streamText` for each step, in any number of runs. To the app's callbacks
 * it looks like a single call: steps count on, and it starts and finishes once.
 */
export class Callbacks {
  readonly #run: Run;
  /** By number, the steps of this run. They have what the journal does not, such as real results. */
  readonly #live = new Map<number, SdkStep>();
  readonly #lasting: Record<string, unknown> = {};

  constructor(run: Run) {
    this.#run = run;
  }

  /** The app's options, for the step that follows `history`. */
  optionsFor(history: History): RunOptions {
    const { options } = this.#run;
    const { prepareStep } = options;
    const stepNumber = history.steps.length;
    const steps = (): SdkStep[] => this.stepsOf(history);
    const inTurn = (event: object): object => ({
      ...event,
      ...("stepNumber" in event && { stepNumber }),
      ...("steps" in event && { steps: steps() }),
      ...("responseMessages" in event && { responseMessages: responseMessagesOf(history.steps) }),
    });
    const callbacks = Object.entries(options).flatMap(([name, callback]: [string, unknown]) => {
      if (!isCallback(name) || typeof callback !== "function") return [];
      const isDue =
        !/^on(Finish|End)$/.test(name) && (stepNumber === 0 || !name.endsWith("onStart"));
      return [[name, isDue ? (event: object) => callback(inTurn(Object(event))) : undefined]];
    });

    const onStepEnd = (given: SdkStep): unknown => {
      // The body of a request holds all its files.
      const step = { ...given, stepNumber, request: {} };
      this.#live.set(stepNumber, step);
      const earlier = IS_SEVEN ? [] : responseMessagesOf(history.steps);
      const response = { ...given.response, messages: [...earlier, ...given.response.messages] };
      const event = withViews({ ...step, request: given.request, response });
      return this.#callback("onStepEnd", "onStepFinish")?.(event);
    };
    return {
      ...options,
      ...this.#lasting,
      ...Object.fromEntries(callbacks),
      [IS_SEVEN ? "onStepEnd" : "onStepFinish"]: onStepEnd,
      prepareStep:
        prepareStep &&
        (async (event) => {
          const prepared = await prepareStep(inTurn(event) as typeof event);
          for (const [name, value] of Object.entries(prepared ?? {}))
            if (LASTING.includes(name) && value !== undefined) this.#lasting[name] = value;
          return prepared;
        }),
    };
  }

  stepsOf({ steps }: History): SdkStep[] {
    return steps.map((step, stepNumber) => {
      const live = this.#live.get(stepNumber);
      const content = live?.content ?? contentOf(step);
      const messages = responseMessagesOf(steps.slice(IS_SEVEN ? stepNumber : 0, stepNumber + 1));
      return withViews({
        finishReason: "tool-calls",
        usage: {},
        warnings: [],
        request: {},
        ...step.finish,
        ...live,
        stepNumber,
        content: [...content, ...resultsOf(step, content)],
        response: { ...live?.response, messages },
      } as SdkStep);
    });
  }

  /** Calls `onFinish`, and throws if the answer does not fit the app's `output`. */
  async finish(history: History): Promise<void> {
    const { turn, options } = this.#run;
    const onFinish = this.#callback("onEnd", "onFinish");
    const wanted = options.output ?? options.experimental_output;
    const steps = onFinish || wanted ? this.stepsOf(history) : [];
    const last = steps.at(-1);
    if (!last) return;
    const { text, response, usage, finishReason } = last;
    const [parsed] = await Promise.allSettled([
      finishReason === "stop"
        ? wanted?.parseCompleteOutput({ text }, { response, usage, finishReason })
        : undefined,
    ]);

    const totalUsage = steps.map((step) => step.usage).reduce(added);
    const gathered = Object.keys(last)
      .filter((name) => GATHERED.test(name))
      .map((name) => [name, steps.flatMap((step) => step[name as "content"] ?? [])]);
    const responseMessages = responseMessagesOf(history.steps);
    const event = {
      ...last,
      ...(IS_SEVEN && Object.fromEntries(gathered)),
      ...(IS_SEVEN && { usage: totalUsage, finalStep: last, responseMessages }),
      ...(wanted && { output: parsed.status === "fulfilled" ? parsed.value : undefined }),
      steps,
      totalUsage,
    };
    try {
      await onFinish?.(event);
    } catch (error) {
      turn.logger.error(`onFinish failed in session ${turn.session.id}:`, error);
    }
    if (parsed.status === "rejected") throw explained(parsed.reason, BAD_OUTPUT);
  }

  #callback(...names: string[]): Callback | undefined {
    const options = this.#run.options as Record<string, unknown>;
    return names.map((name) => options[name]).find(Boolean) as Callback | undefined;
  }
}

function responseMessagesOf(steps: TakenStep[]): SdkStep["response"]["messages"] {
  const messages = toModelMessages(steps.flatMap((step) => step.messages));
  return messages as SdkStep["response"]["messages"];
}

/** The content of a step that an earlier run took. */
function contentOf({ messages }: TakenStep): Content {
  const parts = messages.flatMap(({ role, content }) => (role === "assistant" ? content : []));
  return parts.filter(({ type }) => ["text", "reasoning", "tool-call"].includes(type)) as Content;
}

/** The results that `content` lacks, because their calls ended after the step did. */
function resultsOf(step: TakenStep, content: Content): Content {
  const ended = new Set(
    content.map((part) => /^tool-(result|error)$/.test(part.type) && Object(part).toolCallId),
  );
  return callsOf(step).flatMap(({ callId: toolCallId, name: toolName, input, outcome, result }) => {
    if (ended.has(toolCallId) || !outcome || outcome === "denied" || outcome === "expired")
      return [];
    const call = { toolCallId, toolName, input };
    return outcome === "succeeded"
      ? { type: "tool-result" as const, ...call, output: result }
      : { type: "tool-error" as const, ...call, error: result };
  });
}

/** The SDK's steps have these as getters, which a copy loses. */
function withViews(step: SdkStep): SdkStep {
  const only = <Type extends string>(type: Type): Extract<Content[number], { type: Type }>[] =>
    step.content.filter((part): part is Extract<typeof part, { type: Type }> => part.type === type);
  const textOf = (parts: { text: string }[]): string => parts.map(({ text }) => text).join("");
  const [reasoning, toolCalls, toolResults] = [
    only("reasoning"),
    only("tool-call"),
    only("tool-result"),
  ];
  return {
    ...step,
    text: textOf(only("text")),
    reasoning,
    reasoningText: reasoning.length > 0 ? textOf(reasoning) : undefined,
    files: only("file").map(({ file }) => file),
    sources: only("source"),
    toolCalls,
    staticToolCalls: toolCalls.filter((call) => !call.dynamic),
    dynamicToolCalls: toolCalls.filter((call) => call.dynamic === true),
    toolResults,
    staticToolResults: toolResults.filter((result) => !result.dynamic),
    dynamicToolResults: toolResults.filter((result) => result.dynamic === true),
  };
}

/** Adds up the counts of two usages, at any depth. */
function added(a: LanguageModelUsage, b: LanguageModelUsage): LanguageModelUsage {
  const names = Object.keys({ ...a, ...b }).filter((name) => name !== "raw");
  const pairs = names.map((name) => {
    const [x, y] = [Object(a)[name], Object(b)[name]];
    if (typeof (x ?? y) === "object") return [name, added(x ?? {}, y ?? {})];
    return [name, x === undefined && y === undefined ? undefined : (x ?? 0) + (y ?? 0)];
  });
  return Object.fromEntries(pairs);
}
