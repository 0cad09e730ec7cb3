import type { ReactElement } from "react";
import { useRoster, type RosterItem } from "tantra-acp/react";
import { useLabels } from "../options.js";
import type { SessionProps } from "../shared/session.js";
import { Status, type StatusName } from "../shared/status.js";
import { Panel } from "./panel.js";

export interface RosterProps extends SessionProps {
  /** The subagent whose transcript is shown. */
  selectedId?: string | null;
  /** Called with a subagent's session id when the user picks it. */
  onSelect?: (sessionId: string) => void;
}

/**
 * A session's subagents as a tree, with their states. Nothing while it has none.
 *
 * @example
 * <Roster sessionId={id} selectedId={child} onSelect={setChild} />
 * <Transcript sessionId={child ?? id} />
 */
export function Roster({ sessionId, ...selection }: RosterProps): ReactElement | null {
  const labels = useLabels();
  const roster = useRoster(sessionId ?? undefined);
  if (!sessionId || roster.length === 0) return null;
  return (
    <Panel title={labels.agents} count={roster.length}>
      <Branch roster={roster} parentId={sessionId} label={labels.agents} {...selection} />
    </Panel>
  );
}

interface BranchProps extends Omit<RosterProps, "sessionId"> {
  roster: readonly RosterItem[];
  parentId: string;
  label?: string;
}

function Branch({ parentId, label, ...tree }: BranchProps): ReactElement | null {
  const labels = useLabels();
  const children = tree.roster.filter((agent) => agent.parentId === parentId);
  if (children.length === 0) return null;
  return (
    <ul className="acp-roster" aria-label={label}>
      {children.map((agent) => (
        <li key={agent.sessionId}>
          <button
            type="button"
            className="acp-item"
            aria-current={agent.sessionId === tree.selectedId || undefined}
            onClick={() => tree.onSelect?.(agent.sessionId)}
          >
            <bdi className="acp-clip">{agent.title ?? labels.agent}</bdi>{" "}
            <Status name={statusOf(agent)} />
          </button>
          <Branch parentId={agent.sessionId} {...tree} />
        </li>
      ))}
    </ul>
  );
}

function statusOf({ state }: RosterItem): StatusName {
  if (!state) return "pending";
  if (state.state === "running") return "running";
  if (state.state === "requires_action") return "waiting";
  if (state.state !== "idle") return "unreported";
  switch (state.stopReason) {
    case "_tantra_finished":
      return "finished";
    case "error":
      return "failed";
    default:
      return !state.stopReason || state.stopReason === "end_turn" ? "idle" : "stopped";
  }
}
