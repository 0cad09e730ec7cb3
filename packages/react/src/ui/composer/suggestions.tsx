import type { ReactElement } from "react";
import { useSession } from "tantra-acp/react";
import { useLabels } from "../options.js";
import { handFocusOn } from "../shared/focus.js";
import { onSingleClick } from "../shared/keys.js";

interface SuggestionsProps {
  sessionId: string | undefined;
  /** The app's own, for an empty chat. */
  starters: readonly string[] | undefined;
  onPick: (prompt: string) => void;
}

/** Prompts that one click sends. */
export function Suggestions({
  sessionId,
  starters,
  onPick,
}: SuggestionsProps): ReactElement | null {
  const labels = useLabels();
  const agents = useSession(sessionId, (session) => session.suggestions);
  const empty = useSession(
    sessionId,
    ({ phase, entryKeys, outbox, queue }) =>
      (!sessionId || phase === "live") && entryKeys.length + outbox.length + queue.length === 0,
  );
  const prompts = empty && starters ? [...new Set(starters)] : agents;
  if (prompts.length === 0) return null;
  return (
    <fieldset className="acp acp-suggestions" aria-label={labels.suggestions}>
      {prompts.map((prompt) => (
        <button
          key={prompt}
          type="button"
          className="acp-button"
          title={prompt}
          onClick={onSingleClick((button) => {
            handFocusOn(button);
            onPick(prompt);
          })}
        >
          <bdi className="acp-clip">{prompt}</bdi>
        </button>
      ))}
    </fieldset>
  );
}
