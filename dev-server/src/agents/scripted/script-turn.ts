import type { Turn } from "../../runtime/index.js";
import { sleep } from "../../support/timing.js";
import { asksOf } from "./asks.js";
import type { ScriptTurn, SpeechOptions, ToolResult } from "./script.js";
import type { Steps } from "./steps.js";
import { runTools } from "./tools.js";

type Methods = {
  [
    Name in keyof ScriptTurn as ScriptTurn[Name] extends (...args: never) => unknown ? Name : never
  ]: ScriptTurn[Name];
};

/** The `t` of a script, and a way to wait for text that it started and did not await. */
export function scriptTurn(
  turn: Turn,
  steps: Steps,
  text: string,
): { t: ScriptTurn; spoken: () => Promise<void> } {
  const { session, signal, pacing } = turn;
  let speech = Promise.resolve();

  const speak =
    (type: "text_delta" | "reasoning_delta") =>
    (
      words: string | readonly string[],
      { pace = pacing.wordMs }: SpeechOptions = {},
    ): Promise<void> =>
      (speech = speech.then(async () => {
        for (const chunk of typeof words === "string" ? words.split(/(?<=\s)(?=\S)/) : words) {
          await turn.emit({ type, text: chunk });
          if (pace > 0) await sleep(pace, signal);
        }
      }));

  const methods: Methods = {
    ...asksOf(turn),
    say: speak("text_delta"),
    think: speak("reasoning_delta"),
    endMessage: () => turn.emit({ type: "sample_completed" }),

    tool: async (spec) => (await runTools(turn, steps, [spec]))[0] as ToolResult,
    tools: (specs) => runTools(turn, steps, specs),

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
      await pacing.gate(name, turn);
      signal.throwIfAborted();
    },
    sleep: (ms) => sleep(ms, signal),
  };

  const t = {
    text,
    turn: turn.number,
    model: session.model,
    session,
    signal,
    ...quietIfDropped(methods),
  };
  return { t, spoken: () => speech };
}

/** A call that the script never awaits rejects when the turn ends. That must not end the process. */
function quietIfDropped(methods: Methods): Methods {
  const wrapped = Object.entries<(...args: never[]) => Promise<unknown>>(methods).map(
    ([name, method]) => [
      name,
      (...args: never[]) => {
        const result = method(...args);
        result.catch(() => {});
        return result;
      },
    ],
  );
  return Object.fromEntries(wrapped);
}
