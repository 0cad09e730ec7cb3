/** A script's steps, and the tool calls that end them. */
import { OUT_OF_STEPS, type ToolContent, type Usage } from "#protocol";
import { PublicError, type CallEnding, type Turn } from "../../runtime/index.js";
import { quietIfDropped } from "../../support/quiet.js";
import { sleep } from "../../support/timing.js";
import { askFor, askForm, askToVisit } from "../shared/asks.js";
import { approveCall, denialText, refusalOf, refuseCall } from "../shared/calls.js";
import { diffContent } from "../shared/git-diff.js";
import type { Asks, ToolResult, ToolRun, ToolSpec } from "./script.js";

export class MaxStepsError extends Error {
  override readonly message = OUT_OF_STEPS;
}

/** Counts a turn's steps. One step stands for one answer of a model: some text, then its calls. */
export class Steps {
  readonly #turn: Turn;
  readonly #max: number;
  readonly #usage: ((step: number) => Usage) | undefined;
  #count = 0;
  #calls = 0;

  constructor(turn: Turn, max: number, usage?: (step: number) => Usage) {
    this.#turn = turn;
    this.#max = max;
    this.#usage = usage;
  }

  get exhausted(): boolean {
    return this.#count >= this.#max;
  }

  newCallId(): string {
    return `call_${++this.#calls}`;
  }

  async complete(): Promise<void> {
    const step = ++this.#count;
    await this.#turn.emit({ type: "sample_completed" });
    if (this.#usage) await this.#turn.emit({ type: "usage_reported", ...this.#usage(step) });
  }

  /** A step whose only call is `call`. */
  async take<T>(call: () => Promise<T>): Promise<T> {
    await this.complete();
    if (this.exhausted) throw new MaxStepsError();
    return call();
  }
}

/** A line of progress takes as long as this many words. */
const WORDS_PER_PROGRESS = 10;

interface ScriptedCall extends ToolSpec {
  callId: string;
}

/** It has an `outcome` if the call is not to run. */
type Clearance = Omit<ToolResult, "outcome"> & Partial<Pick<ToolResult, "outcome">>;

export async function runTools(
  turn: Turn,
  steps: Steps,
  specs: readonly ToolSpec[],
): Promise<ToolResult[]> {
  const calls = specs.map((spec) => ({ ...spec, callId: steps.newCallId() }));
  for (const { callId, name, input = {}, title, kind, locations, diff } of calls) {
    if (typeof name !== "string") throw new TypeError("A tool needs a name");
    const content = diff && [diffContent(diff)];
    await turn.emit({
      type: "tool_call_requested",
      callId,
      name,
      args: input,
      title,
      kind,
      locations,
      content,
    });
  }
  await steps.complete();

  if (steps.exhausted) {
    const error = new MaxStepsError();
    for (const { callId } of calls) await refuseCall(turn, callId, error.message, "not_run");
    throw error;
  }

  const verdicts = await Promise.all(
    calls.map(async (call) => [call, await approve(turn, call)] as const),
  );
  return Promise.all(
    verdicts.map(async ([call, verdict]): Promise<ToolResult> =>
      verdict.outcome
        ? { ...verdict, outcome: verdict.outcome }
        : { ...verdict, ...resultOf(await runAsEdited(turn, call, verdict.input)) },
    ),
  );
}

async function approve(
  turn: Turn,
  { callId, name, input = {}, approval }: ScriptedCall,
): Promise<Clearance> {
  if (!approval) return { allowed: true };
  const asked = approval === true ? {} : approval;
  const answer = await approveCall(turn, { callId, name, input }, asked);
  const { allow, optionId, reason, input: final = input } = answer;
  const verdict = { allowed: allow, optionId, ...(asked.editable && { input: final }) };
  if (allow) return verdict;
  const outcome = refusalOf(answer);
  return { ...verdict, ...(reason && { reason }), outcome, error: denialText(answer) };
}

/** A script takes an edited input for the type of the one that it gave, so any other fails the call. */
function runAsEdited(turn: Turn, call: ScriptedCall, edited: unknown): Promise<CallEnding> {
  if (edited === undefined) return run(turn, call);
  const error = misfitIn(edited, JSON.parse(JSON.stringify(call.input ?? {})), "input");
  if (error) return turn.runTool(call.callId, () => Promise.reject(new PublicError(error)));
  return run(turn, { ...call, input: edited });
}

function misfitIn(edited: unknown, original: unknown, path: string): string | undefined {
  const type = jsonTypeOf(original);
  // Null says nothing of the type that may take its place.
  if (type === "null") return undefined;
  if (jsonTypeOf(edited) !== type) return `The edit was not run: ${path} must be of type ${type}`;
  if (type !== "object") return undefined;
  return Object.entries(original as object)
    .map(([key, value]) => misfitIn(Object(edited)[key], value, `${path}.${key}`))
    .find(Boolean);
}

function jsonTypeOf(value: unknown): string {
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}

async function run(turn: Turn, call: ScriptedCall): Promise<CallEnding> {
  const { callId } = call;
  if (call.client) return turn.runInClient(callId);
  let content: ToolContent[] = call.diff ? [diffContent(call.diff)] : [];
  const tool: ToolRun = quietIfDropped<ToolRun>({
    ...asksOf(turn, callId),
    input: call.input ?? {},
    progress: (message) => turn.emit({ type: "tool_progress", callId, message }),
    revise(details) {
      content = details?.content ?? content;
      return turn.emit({ type: "tool_call_revised", callId, ...details });
    },
    async attach(file) {
      const link = await turn.saveFile(file);
      await tool.revise({ content: [...content, { type: "content", content: link }] });
    },
  });
  return turn.runTool(callId, async () => {
    for (const message of call.progress ?? []) {
      await tool.progress(message);
      if (turn.pacing.wordMs > 0) await sleep(turn.pacing.wordMs * WORDS_PER_PROGRESS, turn.signal);
    }
    if (call.error !== undefined) throw new PublicError(call.error);
    for (const file of call.files ?? []) await tool.attach(file);
    return call.run ? call.run(tool) : call.result;
  });
}

function resultOf({ outcome, result }: CallEnding): Omit<ToolResult, "allowed"> {
  return outcome === "succeeded" ? { outcome, result } : { outcome, error: String(result) };
}

export function asksOf(turn: Turn, callId?: string): Asks {
  const about = { callId };
  return {
    approve: async (title, body) =>
      (await askFor(turn, { kind: "approval", title, body }, about)).allow,
    async choose<Option extends string>(title: string, options: readonly Option[]) {
      const { selected } = await askFor(
        turn,
        { kind: "choice", title, options: options as Option[] },
        about,
      );
      return selected as Option;
    },
    ask: async (prompt) => (await askFor(turn, { kind: "free_text", prompt }, about)).text,
    form: (message, schema) => askForm(turn, message, schema, about),
    visit: (message, url) => askToVisit(turn, message, url, about),
  };
}
