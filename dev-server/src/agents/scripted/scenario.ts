import type { Usage } from "#protocol";
import { explained, agentMessageOf, type Agent, type Turn } from "../../runtime/index.js";
import { messageOf } from "../../support/logger.js";
import { Rerun } from "./rerun.js";
import type { ChildReport, ScriptTurn } from "./script.js";
import { scriptTurn, type Pause } from "./script-turn.js";
import { MaxStepsError, Steps } from "./tools.js";

export interface ScenarioOptions {
  /**
   * Its turns outlive the server. The script is then run again from the top, with its results fed
   * from the journal, so it must take the same path, and keep its side effects in tools.
   */
  durable?: Agent["durable"];
  /** A prompt can join its running turn, where the script calls `t.takeSteer` or `t.waitForSteer`. */
  steerable?: boolean;
  /** The agents that `t.spawn` can start, by name. */
  subagents?: Record<string, Agent>;
  /** Runs in place of the script when a child wakes this session. By default, that turn is empty. */
  onChild?: (t: ScriptTurn, report: ChildReport) => unknown;
  /** How it is presented in a room. */
  identity?: Agent["identity"];
  /** The models to offer. The first is the default. */
  models?: readonly string[];
  /** The media types of the files that a prompt may carry, such as `image/*`. By default, none. */
  accepts?: readonly string[];
  /** The `/` menu that each session starts with. */
  commands?: Agent["commands"];
  /** The prompts to offer on an empty chat. */
  suggestions?: readonly string[];
  /** How many steps a turn may take; each batch of calls ends one. By default 40. */
  maxSteps?: number;
  /** Reports usage after every step, as a model would. */
  usage?: (step: number) => Usage;
}

/**
 * Makes an agent of a script, which runs once for each prompt. Throwing fails the turn, and
 * returning `"max_tokens"` or `"refusal"` ends it with that stop reason.
 *
 * @example
 * export default scenario(async (t) => {
 *   const call = await t.tool({ name: "deploy", input: { env: "prod" }, approval: true, result: "ok" });
 *   await t.say(call.outcome === "succeeded" ? "Deployed." : "Not deployed.");
 * });
 */
export function scenario(script: (t: ScriptTurn) => unknown, options: ScenarioOptions = {}): Agent {
  if (typeof script !== "function")
    throw new TypeError("scenario takes a function: scenario(async (t) => { … })");
  const { subagents, onChild, identity, models, maxSteps = 40, usage } = options;

  async function play(turn: Turn, pause: Pause): ReturnType<Agent["run"]> {
    const message = agentMessageOf(turn.input);
    const steps = new Steps(turn, maxSteps, usage);
    const { t, spoken } = scriptTurn(
      forScript(turn, options),
      steps,
      message?.text ?? turn.input.text,
      pause,
    );
    try {
      const end =
        message && message.origin !== "spawn" && message.senderId !== turn.session.parentId
          ? await onChild?.(t, { childId: message.senderId, kind: message.origin })
          : await script(t);
      await spoken();
      if (steps.exhausted) return "max_steps";
      await steps.complete();
      return end === "max_tokens" || end === "refusal" ? end : "completed";
    } catch (error) {
      if (error instanceof MaxStepsError) return "max_steps";
      await spoken().catch(() => {});
      throw shown(error);
    }
  }

  return {
    subagents,
    identity,
    models,
    accepts: options.accepts,
    commands: options.commands,
    suggestions: options.suggestions,
    durable: options.durable,
    steerable: options.steerable,
    async run(turn) {
      if (!turn.resumed) return play(turn, (wait) => wait());
      const rerun = await Rerun.of(turn);
      return rerun.follow(play(rerun.turn, (wait) => rerun.pause(wait)));
    },
  };
}

/** A scenario is a test's script, so the page shows what it throws. */
function shown(error: unknown): Error {
  return explained(error, messageOf(error));
}

function refuseSteering(): never {
  throw new TypeError("To be steered, a scenario needs scenario(script, { steerable: true })");
}

/** A script is run again from the top, and the errors of its tools are shown as its own are. */
function forScript(turn: Turn, { steerable }: ScenarioOptions): Turn {
  return {
    ...turn,
    ...(!steerable && { takeSteer: refuseSteering, untilSteered: refuseSteering }),
    ask: (request, options) => turn.ask(request, { ...options, inOrder: true }),
    runTool: (callId, effect) =>
      turn.runTool(callId, async () => {
        try {
          return await effect();
        } catch (error) {
          throw shown(error);
        }
      }),
  };
}
