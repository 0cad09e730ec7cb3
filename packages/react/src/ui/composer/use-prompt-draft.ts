import { useLayoutEffect, useState } from "react";
import { useAcpStore, useDraft, type SetDraft } from "tantra-acp/react";
import { joinDrafts } from "../shared/text.js";

/**
 * The draft of the open session. One that was begun with no session moves to the session that is
 * created for it, or that opens while the user is `typing`. Going to any other leaves it behind.
 */
export function usePromptDraft(
  sessionId: string | undefined,
  typing: boolean,
  draftIdOf = (id?: string): string | undefined => id,
): [string, SetDraft] {
  const store = useAcpStore();
  const [draft, setDraft] = useDraft(draftIdOf(sessionId));
  const [early, setEarly] = useDraft(draftIdOf(undefined));
  const createdId = store.getState().newSession.created?.sessionId;
  const [shown, setShown] = useState({ sessionId, createdId, moving: false });
  if (shown.sessionId !== sessionId) {
    const arrives = shown.sessionId === undefined && sessionId !== undefined;
    const justCreated = sessionId === createdId && createdId !== shown.createdId;
    setShown({ sessionId, createdId, moving: arrives && early !== "" && (typing || justCreated) });
  } else if (shown.moving && early === "") {
    setShown({ ...shown, moving: false });
  }

  useLayoutEffect(() => {
    if (!shown.moving || early === "") return;
    setDraft((own) => joinDrafts(own, early));
    setEarly("");
  }, [shown.moving, early, setDraft, setEarly]);

  // The field must not be empty even for one commit, which would cost its caret and its undo.
  return [shown.moving ? joinDrafts(draft, early) : draft, setDraft];
}
