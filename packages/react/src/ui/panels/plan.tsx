import type { ReactElement } from "react";
import type { PlanEntry } from "tantra-acp/client";
import { useSession } from "tantra-acp/react";
import { Markdown } from "../markdown/markdown.js";
import { useLabels } from "../options.js";
import { ScrollBox } from "../shared/scroll-box.js";
import type { SessionProps } from "../shared/session.js";
import { Status, type StatusName } from "../shared/status.js";
import { Panel } from "./panel.js";

/** The agent's plan as a checklist, or as its Markdown. Nothing while it has none. */
export function Plan({ sessionId }: SessionProps): ReactElement | null {
  const labels = useLabels();
  const plan = useSession(sessionId ?? undefined, (session) => session.plan);
  const running = useSession(sessionId ?? undefined, (session) => session.running);
  const text = useSession(sessionId ?? undefined, (session) => session.planText);
  if (plan.length === 0 && !text) return null;

  const done = plan.filter((step) => step.status === "completed").length;
  const now = running ? plan.find((step) => step.status === "in_progress")?.content : undefined;
  return (
    <Panel title={labels.plan} count={plan.length > 0 ? `${done}/${plan.length}` : ""} now={now}>
      {text && (
        <ScrollBox className="acp-plan-text" label={labels.plan}>
          <Markdown text={text} />
        </ScrollBox>
      )}
      <ol className="acp-plan" aria-label={labels.plan} hidden={plan.length === 0}>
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
