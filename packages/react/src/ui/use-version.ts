import { useDraft, useSession } from "tantra-acp/react";

/**
 * The version that a chat shows when its app has fixed the session and does not listen for
 * changes. The choice is kept as drafts are, so it outlives a reload.
 */
export function useVersion(
  sessionId: string | null,
  enabled: boolean,
): [shownId: string | null, choose: (sessionId: string) => void] {
  const [chosen, choose] = useDraft(`${sessionId}/version`);
  const version = enabled && chosen ? chosen : null;
  const isGone = useSession(version, ({ phase }) => phase === "not_found");
  return [isGone ? sessionId : (version ?? sessionId), (id) => choose(id === sessionId ? "" : id)];
}
