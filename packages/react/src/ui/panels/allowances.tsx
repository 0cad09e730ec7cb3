import type { ReactElement } from "react";
import { useAllowances } from "tantra-acp/react";
import { useLabels } from "../options.js";
import { Icon, RemoveButton } from "../shared/icon.js";
import type { SessionProps } from "../shared/session.js";
import { revealInvisible } from "../shared/text.js";
import { Panel } from "./panel.js";

/** The tools that this user always allows here, each with a button to take that back. Nothing while there are none. */
export function Allowances({ sessionId }: SessionProps): ReactElement | null {
  const labels = useLabels();
  const allowances = useAllowances(sessionId);
  if (allowances.length === 0) return null;
  return (
    <Panel title={labels.alwaysAllowed} count={allowances.length}>
      <ul className="acp-allowances" aria-label={labels.alwaysAllowed}>
        {allowances.map(({ id, tool, revoking, revoke }) => (
          <li key={id} aria-busy={revoking}>
            <bdi className="acp-clip">{revealInvisible(tool)}</bdi>
            {revoking ? (
              <Icon name="spinner" />
            ) : (
              <RemoveButton label={labels.revokeAllowance(tool)} onRemove={revoke} />
            )}
          </li>
        ))}
      </ul>
    </Panel>
  );
}
