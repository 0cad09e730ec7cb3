import { useCallback, useSyncExternalStore } from "react";
import { conversationOf, draftName, type TabStorage } from "../store/storage.js";
import { internalsOf } from "../store/store.js";
import { useCoreStore } from "./provider.js";
import { installReaders, useRetain } from "./select.js";

export type SetDraft = (next: string | ((draft: string) => string)) => void;

/**
 * Text that the user is writing, kept through switches and reloads under the id of the session or
 * ask that it is for. With no id, it is the draft of a chat that has no session yet. The versions of
 * a conversation share one, as they do under an id like `files:${sessionId}`. A stored
 * draft shows once the server has said who the user is.
 *
 * @example
 * const [draft, setDraft] = useDraft(sessionId);
 * return <textarea value={draft} onChange={(event) => setDraft(event.target.value)} />;
 */
export function useDraft(id: string | null | undefined): [draft: string, setDraft: SetDraft] {
  const store = useCoreStore();
  useRetain(store);
  const { notes } = internalsOf(store);
  installReaders(store);
  const draft = useSyncExternalStore(
    notes.subscribe,
    () => read(notes, id ?? ""),
    () => "",
  );
  const setDraft = useCallback<SetDraft>(
    (next) => {
      const text = typeof next === "string" ? next : next(read(notes, id ?? ""));
      const [shared, own] = namesOf(notes, id ?? "");
      if (own) notes.set(own, "");
      notes.set(shared, text);
    },
    [notes, id],
  );
  return [draft, setDraft];
}

/** A version has a draft of its own only from before it was known to be one. */
function namesOf(notes: TabStorage, id: string): [shared: string, own?: string] {
  const shared = id.replace(/[^:]+$/, (last) => conversationOf(notes, last) || last);
  return shared === id ? [draftName(id)] : [draftName(shared), draftName(id)];
}

function read(notes: TabStorage, id: string): string {
  const texts = namesOf(notes, id).map((name) => notes.get(name!));
  return texts.filter(Boolean).join("\n");
}
