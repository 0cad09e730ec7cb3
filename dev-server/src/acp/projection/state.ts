import type { AgentState, SessionUpdate } from "#protocol";
import type { SessionHeader } from "../../runtime/index.js";
import { project, restingState } from "./project.js";
import type { EventRedactor } from "./event-redactor.js";

/** A session's last `state_update` again, for a snapshot. */
export async function lastStateUpdate(
  redactor: EventRedactor,
  session: SessionHeader,
): Promise<SessionUpdate<"state_update">> {
  const seen =
    session.stateSeq === null ? undefined : await redactor.seeAt(session.id, session.stateSeq);
  const last = seen && project(seen).find((update) => update?.sessionUpdate === "state_update");
  if (last?.sessionUpdate === "state_update") return last;
  return { sessionUpdate: "state_update", state: session.turn ? "running" : "idle" };
}

export function stateIn({ state, stopReason, error }: AgentState): AgentState {
  return { state, stopReason, error };
}

/** A child's state from its header. Only an error's text, which `view` may redact, needs the journal. */
export async function mirroredState(
  redactor: EventRedactor,
  child: SessionHeader,
): Promise<AgentState> {
  const { status, lastTurn } = child;
  if (status !== "idle")
    return { state: status === "awaiting_input" ? "requires_action" : "running" };
  if (!lastTurn) return { state: "idle" };
  if (lastTurn.type === "turn_failed" && redactor.redacts)
    return stateIn(await lastStateUpdate(redactor, child));
  return restingState(lastTurn);
}
