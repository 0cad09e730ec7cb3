import { useEffect, useState } from "react";
import { useRoster, type RosterItem } from "tantra-acp/react";
import { readList, writeList } from "./shared/tab-storage.js";

/**
 * The subagent whose transcript is shown in place of its root's. Unless the app gives its id, the
 * chat keeps it, through reloads too.
 */
export function useSubagent(
  rootId: string | null,
  givenId: string | null | undefined,
  onChange: ((subagentId: string | null) => void) | undefined,
): [subagent: RosterItem | undefined, show: (subagentId: string | null) => void] {
  const roster = useRoster(rootId ?? undefined);
  const [ownId, setOwnId] = useState<string | null>(null);
  // After the first render, which must match the server's.
  // oxlint-disable-next-line react/set-state-in-effect
  useEffect(() => setOwnId(readList("open-subagent")[0] ?? null), []);
  const id = givenId === undefined ? ownId : givenId;

  function show(next: string | null): void {
    if (next === id) return;
    setOwnId(next);
    if (givenId === undefined) writeList("open-subagent", next ? [next] : []);
    onChange?.(next);
  }

  return [roster.find((agent) => agent.sessionId === id), show];
}
