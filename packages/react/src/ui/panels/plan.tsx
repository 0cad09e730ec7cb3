import type { ReactElement } from "react";
import type { PlanEntry } from "tantra-acp/client";
import { useSession } from "tantra-acp/react";
import { useLabels } from "../options.js";
import type { SessionProps } from "../shared/session.js";
import { Status, type StatusName } from "../shared/status.js";
import { Panel } from "./panel.js";

/** The agent's plan as a checklist. Nothing while it has none. */
export function Plan({ sessionId }: SessionProps): ReactElement | null {
  const labels = useLabels();
  const plan = useSession(sessionId ?? undefined, (session) => session.plan);
  const running = useSession(sessionId ?? undefined, (session) => session.running);
  if (plan.length === 0) return null;

  const done = plan.filter((step) => step.status === "completed").length;
  return (
    <Panel title={labels.plan} count={`${done}/${plan.length}`}>
      <ol className="acp-plan" aria-label={labels.plan}>
        {plan.map((step, index) => (
          <li key={index} data-status={step.status}>
            <Status name={statusOf(step, running)} iconOnly /> <bdi>{step.content}</bdi>
          </li>
        ))}
      </ol>
    </Panel>
  );
}

function statusOf({ status }: PlanEntry, running: boolean): StatusName {
  if (status === "in_progress") return running ? "running" : "stopped";
  if (status === "cancelled") return "stopped";
  return status === "completed" ? "completed" : "pending";
}
