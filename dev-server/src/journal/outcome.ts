import type { ToolOutcome } from "#protocol";
import type { EventOf } from "./events.js";

const OUTCOMES = {
  served: "succeeded",
  failed: "failed",
  refused: "denied",
  cancelled: "stopped",
} as const;

/** How a call ended, in the words that apps and models are given. */
export function outcomeOf({
  outcome,
  cause,
}: Pick<EventOf<"tool_call_completed">, "outcome" | "cause">): ToolOutcome {
  return cause ?? OUTCOMES[outcome];
}
