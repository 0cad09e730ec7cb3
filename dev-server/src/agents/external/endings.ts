import { ExplainedError, type Agent } from "../../runtime/index.js";

export type Ending = Awaited<ReturnType<Agent["run"]>>;

const ENDINGS = new Map<string, Ending>([
  ["end_turn", undefined],
  ["max_tokens", "max_tokens"],
  ["max_turn_requests", "max_steps"],
  ["refusal", "refusal"],
  ["cancelled", "cancelled"],
]);

/** Only `end_turn` is a success, so a reason that ACP does not have fails the turn. */
export function endingOf(stopReason: string): Ending {
  if (ENDINGS.has(stopReason)) return ENDINGS.get(stopReason);
  throw new ExplainedError(
    `The agent stopped with the reason ${JSON.stringify(stopReason).slice(0, 200)}`,
  );
}
