import { attachmentsOf, contentOf, type Input, type Turn } from "../../runtime/index.js";
import { quietIfDropped } from "../../support/quiet.js";
import { sleep } from "../../support/timing.js";
import type { ScriptTurn, SpeechOptions, Steer, ToolResult, ToolSpec } from "./script.js";
import { asksOf, runTools, type Steps } from "./tools.js";

type Actions = Omit<
  ScriptTurn,
  | "text"
  | "content"
  | "context"
  | "user"
  | "turn"
  | "model"
  | "session"
  | "signal"
  | "say"
  | "think"
  | "sleep"
>;

/** Does a wait of the script's, or skips one that an earlier run of the turn got past. */
export type Pause = (wait: () => Promise<void>) => Promise<void>;

/** The `t` of a script, and a way to wait for text that it started and did not await. */
export function scriptTurn(
  turn: Turn,
  steps: Steps,
  text: string,
  pause: Pause,
): { t: ScriptTurn; spoken: () => Promise<void> } {
  const { session, signal, pacing } = turn;
  let speech = Promise.resolve();
  const unchecked = new UncheckedCalls();
  const spoken = (): Promise<void> => speech.then(() => unchecked.throwIfAny());
  const tools: Actions["tools"] = async (specs) =>
    (await runTools(turn, steps, specs)).map((call, at) => unchecked.watch(specs[at]!.name, call));

  // A script that is busy beside an ask must not be suspended.
  const wait: Pause = (work) => turn.keepInMemory(pause(work));

  const speak =
    (type: "text_delta" | "reasoning_delta") =>
    (
      words: string | readonly string[],
      { pace = pacing.wordMs }: SpeechOptions = {},
    ): Promise<void> =>
      (speech = spoken().then(async () => {
        for (const chunk of chunksOf(words)) {
          await turn.emit({ type, text: chunk });
          if (pace > 0) await wait(() => sleep(pace, signal));
        }
      }));

  let looks = 0;
  async function takeSteer(): Promise<Steer | undefined> {
    const input = await turn.takeSteer(++looks);
    return input && promptOf(input);
  }

  const actions: Actions = {
    ...asksOf(turn),
    cite: (...sources) => turn.emit({ type: "text_delta", text: "", sources }),
    part: (name, data, id) => turn.emit({ type: "part_updated", name, data, id }),
    commands: (commands) => turn.emit({ type: "commands_listed", commands: [...commands] }),
    suggest: (prompts) => turn.emit({ type: "prompts_suggested", prompts: [...prompts] }),
    endMessage: () => turn.emit({ type: "sample_completed" }),
    attach: async (file) =>
      turn.emit({ type: "content_added", content: await turn.saveFile(file) }),
    readFile: (block) => turn.readFile(block),

    tool: (async (spec: ToolSpec) => (await tools([spec]))[0]) as Actions["tool"],
    tools,
    clientTool: async (name, input) => (await tools([{ name, input, client: true }]))[0]!,

    takeSteer,
    async waitForSteer() {
      for (;;) {
        await turn.untilSteered();
        const steer = await takeSteer();
        if (steer) return steer;
      }
    },

    spawn: (agent, input, name) => steps.take(() => turn.spawn(agent, input, name)),
    send: (sessionId, message) => steps.take(() => turn.send(sessionId, message)),
    status: (childId) => steps.take(() => turn.status(childId)),
    finish: (result) => steps.take(() => turn.finish(result)),

    plan: (entries) =>
      turn.emit({
        type: "plan_updated",
        entries: entries.map(({ content, priority = "medium", status = "pending" }) => ({
          content,
          priority,
          status,
        })),
      }),
    usage: (usage) => turn.emit({ type: "usage_reported", ...usage }),
    compact: (summary) => turn.emit({ type: "compaction_applied", summary }),
    notice: (title, severity = "info") => turn.emit({ type: "notice_raised", severity, title }),
    async title(title) {
      signal.throwIfAborted();
      await turn.patch({ title });
    },

    async gate(name) {
      // A test that sees the gate reached can count on all that came before being stored.
      await turn.flush();
      await wait(() => pacing.gate(name, turn));
      signal.throwIfAborted();
    },
  };

  const t = quietIfDropped<ScriptTurn>({
    ...promptOf({ ...turn.input, text }),
    user: turn.user,
    turn: turn.number,
    model: session.model,
    session,
    signal,
    say: speak("text_delta"),
    think: speak("reasoning_delta"),
    sleep: (ms) => wait(() => sleep(ms, signal)),
    ...following(spoken, actions),
  });
  return { t, spoken };
}

function promptOf(input: Input): Steer {
  const { text, context = {} } = input;
  return { text, content: contentOf(text, attachmentsOf(input)), context };
}

function chunksOf(words: string | readonly string[]): Iterable<string> {
  if (typeof words === "string") return wordsOf(words);
  if (Symbol.iterator in Object(words)) return words;
  throw new TypeError("What is said or thought must be a string, or an array of strings");
}

/** Each with the space that follows it. One at a time, because the text can be of any length. */
function* wordsOf(text: string): Generator<string> {
  for (const [word] of text.matchAll(/\S+\s*|\s+/g)) yield word;
}

/** A call made while text is still being said comes after that text, and does not cut it. */
function following(spoken: () => Promise<void>, actions: Actions): Actions {
  const pairs = Object.entries<(...args: never[]) => unknown>(actions).map(([name, action]) => [
    name,
    (...args: never[]) => spoken().then(() => action(...args)),
  ]);
  return Object.fromEntries(pairs);
}

/**
 * Stops a script that takes `allowed` for "the tool ran". If it reads `allowed` on a call that did
 * not succeed, and reads neither `outcome` nor `error`, the next thing that it does throws.
 */
class UncheckedCalls {
  readonly #mistakes = new Map<ToolResult, string>();

  watch(name: string, call: ToolResult): ToolResult {
    if (!call.allowed || call.outcome === "succeeded") return call;
    const mistake = `The script went on as if ${name} had succeeded, but its outcome is "${call.outcome}". Check call.outcome, not only call.allowed.`;
    let checked = false;
    return new Proxy(call, {
      get: (_, field: keyof ToolResult) => {
        checked ||= field === "outcome" || field === "error";
        if (checked) this.#mistakes.delete(call);
        else if (field === "allowed") this.#mistakes.set(call, mistake);
        return call[field];
      },
    });
  }

  throwIfAny(): void {
    const [mistake] = this.#mistakes.values();
    if (mistake) throw new Error(mistake);
  }
}
