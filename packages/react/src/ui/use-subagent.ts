import { useDraft, useRoster, type RosterItem } from "tantra-acp/react";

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
  const [ownId, setOwnId] = useDraft("chat/subagent");
  const id = givenId === undefined ? ownId || null : givenId;

  function show(next: string | null): void {
    if (next === id) return;
    if (givenId === undefined) setOwnId(next ?? "");
    onChange?.(next);
  }

  return [roster.find((agent) => agent.sessionId === id), show];
}
