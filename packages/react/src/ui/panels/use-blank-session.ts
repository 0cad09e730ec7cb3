import { useState } from "react";
import { useSession, type SessionState } from "tantra-acp/react";

function isUsed({ phase, title, entryKeys, outbox, queue }: SessionState): boolean {
  return phase === "not_found" || !!title || entryKeys.length + outbox.length + queue.length > 0;
}

/**
 * A session that nothing was done with yet, for "New session" to open in place of another. It is
 * the open one, or one that was left empty, which is watched in case another tab uses it.
 */
export function useBlankSession(
  openId: string | undefined,
): [blankId: string | undefined, noteCreated: (sessionId: string) => void] {
  const [blankId, setBlankId] = useState<string>();
  const openIsBlank = useSession(openId, (session) => session.phase === "live" && !isUsed(session));
  const used = useSession(blankId, isUsed);
  if (openIsBlank && blankId !== openId) setBlankId(openId);
  else if (blankId && used) setBlankId(undefined);
  return [blankId, setBlankId];
}
