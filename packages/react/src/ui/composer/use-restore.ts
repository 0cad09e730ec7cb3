import { useDraft } from "tantra-acp/react";
import { filesDraftId } from "../files/blocks.js";
import { focusComposer } from "../shared/focus.js";
import { joinDrafts } from "../shared/text.js";
import type { Written } from "./use-send.js";

/** Puts a prompt back in the composer, after what is there, and moves the focus there from `button`. */
export function useRestore(
  sessionId: string | undefined,
): (button: Element, prompt: Written) => void {
  const [, setDraft] = useDraft(sessionId);
  const [, setFiles] = useDraft(filesDraftId(sessionId));
  return (button, { text, files }) => {
    focusComposer(button);
    setDraft((draft) => joinDrafts(draft, text));
    setFiles((draft) => joinDrafts(draft, files));
  };
}
