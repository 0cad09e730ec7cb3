import type { ReactElement } from "react";
import type { RoomMember, Usage } from "tantra-acp/client";
import { useSession } from "tantra-acp/react";
import { useLabels } from "../options.js";
import { MemberName } from "../shared/avatar.js";
import { ScrollBox } from "../shared/scroll-box.js";
import type { SessionProps } from "../shared/session.js";

const NEARLY_FULL = 0.85;

/**
 * How full the context window is, and the cost so far: in a room, for each member. Nothing until
 * the agent reports usage.
 */
export function ContextMeter({ sessionId }: SessionProps): ReactElement | null {
  const labels = useLabels();
  const usage = useSession(sessionId, (session) => session.usage);
  const memberUsage = useSession(sessionId, (session) => session.memberUsage);
  if (memberUsage.length === 0) return usage && <Meter usage={usage} />;
  return (
    <ScrollBox className="acp acp-member-usage" label={labels.contextUsed}>
      {memberUsage.map((each) => (
        <Meter key={each.member.id} {...each} />
      ))}
    </ScrollBox>
  );
}

function Meter({ usage, member }: { usage: Usage; member?: RoomMember }): ReactElement | null {
  const labels = useLabels();
  if (usage.size <= 0) return null;

  const percent = Math.min(100, Math.round((usage.used / usage.size) * 100));
  const tokens = labels.tokens(usage.used, usage.size);
  const label = member ? labels.contextUsedBy(member.name) : labels.contextUsed;
  return (
    <div
      className="acp acp-usage"
      title={`${label}: ${tokens}`}
      data-nearly-full={usage.used > usage.size * NEARLY_FULL || undefined}
    >
      {member ? <MemberName member={member} /> : <span aria-hidden="true">{labels.context}</span>}
      <span className="acp-usage-figures">
        <meter
          aria-label={label}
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
