import type { ReactElement } from "react";
import { useSession } from "tantra-acp/react";
import { useLabels } from "../options.js";
import type { SessionProps } from "../shared/session.js";

const NEARLY_FULL = 0.85;

/** How full the context window is, and the cost so far. Nothing until the agent reports usage. */
export function ContextMeter({ sessionId }: SessionProps): ReactElement | null {
  const labels = useLabels();
  const usage = useSession(sessionId ?? undefined, (session) => session.usage);
  if (!usage || usage.size <= 0) return null;

  const percent = Math.min(100, Math.round((usage.used / usage.size) * 100));
  const tokens = labels.tokens(usage.used, usage.size);
  return (
    <div className="acp acp-usage" title={`${labels.contextUsed}: ${tokens}`}>
      <span aria-hidden="true">{labels.context}</span>
      <span className="acp-usage-figures">
        <meter
          aria-label={labels.contextUsed}
          aria-valuetext={tokens}
          max={usage.size}
          high={usage.size * NEARLY_FULL}
          optimum={0}
          value={usage.used}
        />
        <span>{percent}%</span>
        {usage.cost && <span>{labels.cost(usage.cost.amount, usage.cost.currency)}</span>}
      </span>
    </div>
  );
}
