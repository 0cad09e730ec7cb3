import type { ReactElement } from "react";
import { useSession, type PendingAction } from "tantra-acp/react";
import { useLabels } from "../options.js";
import { handFocusOn } from "../shared/focus.js";
import type { SessionProps } from "../shared/session.js";

/** A line for each Stop, change to the queue and option that the server has not answered yet. */
export function PendingActions({ sessionId }: SessionProps): ReactElement {
  const labels = useLabels();
  const pending = useSession(sessionId, (session) => session.pending);
  const options = useSession(sessionId, (session) => session.configOptions);
  const discard = useSession(sessionId, (session) => session.discard);

  function wordsFor(action: PendingAction): string | undefined {
    if (action.kind === "stop") return labels.stopping;
    if (action.kind === "withdraw") return labels.withdrawing;
    if (action.kind === "steer") return labels.sendingNow;
    // The session list shows the rest.
    if (action.kind !== "option") return undefined;
    const option = options.find(({ configId }) => configId === action.configId);
    return labels.changingOption(option?.name ?? action.configId);
  }

  return (
    <div aria-live="polite">
      {pending.map((action) => {
        const words = wordsFor(action);
        if (!words) return null;
        return (
          <p key={action.commandId} className="acp-composer-note acp-late">
            {words}{" "}
            {action.status === "held" && (
              <span>
                {labels.held}{" "}
                <button
                  type="button"
                  className="acp-text-button"
                  onClick={({ currentTarget }) => {
                    handFocusOn(currentTarget);
                    discard(action.commandId);
                  }}
                >
                  {labels.undo}
                </button>
              </span>
            )}
          </p>
        );
      })}
    </div>
  );
}
