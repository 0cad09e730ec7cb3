import { useState } from "react";

type SetDraft = (update: (draft: string) => string) => void;

/** One draft per session. What was typed with no session open moves to the next that opens. */
export function useDraft(sessionId: string | undefined): [string, SetDraft] {
  const [drafts, setDrafts] = useState<ReadonlyMap<string | undefined, string>>(new Map());
  const homeless = drafts.get(undefined);
  if (sessionId !== undefined && homeless && !drafts.get(sessionId)) {
    setDrafts(new Map(drafts).set(sessionId, homeless).set(undefined, ""));
  }
  const setDraft: SetDraft = (update) =>
    setDrafts((all) => new Map(all).set(sessionId, update(all.get(sessionId) ?? "")));
  return [drafts.get(sessionId) ?? "", setDraft];
}
