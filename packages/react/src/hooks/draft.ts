import { useCallback, useSyncExternalStore } from "react";
import { draftName } from "../store/storage.js";
import { internalsOf } from "../store/store.js";
import { useCoreStore } from "./provider.js";
import { useRetain } from "./select.js";

export type SetDraft = (next: string | ((draft: string) => string)) => void;

/**
 * Text that the user is writing, kept through switches and reloads under the id of the session or
 * ask that it is for. With no id, it is the draft of a chat that has no session yet. A stored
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
  const name = draftName(id ?? "");
  const draft = useSyncExternalStore(
    notes.subscribe,
    () => notes.get(name),
    () => "",
  );
  const setDraft = useCallback<SetDraft>(
    (next) => notes.set(name, typeof next === "string" ? next : next(notes.get(name))),
    [notes, name],
  );
  return [draft, setDraft];
}
