import type { ReactElement } from "react";
import { useConnection, useSession } from "tantra-acp/react";
import { useLabels } from "../options.js";
import { IconButton } from "../shared/icon.js";
import type { SessionProps } from "../shared/session.js";
import { contentText } from "../shared/text.js";

/** The prompts that wait for their turn. Each can be withdrawn, if the server has the extensions. */
export function PromptQueue({ sessionId }: SessionProps): ReactElement | null {
  const labels = useLabels();
  const { extensions } = useConnection();
  const queue = useSession(sessionId ?? undefined, (session) => session.queue);
  const withdraw = useSession(sessionId ?? undefined, (session) => session.withdraw);
  if (queue.length === 0) return null;
  return (
    <ol className="acp acp-queue" aria-label={labels.queue}>
      {queue.map(({ commandId, content }) => (
        <li key={commandId}>
          <span className="acp-tag">{labels.queued}</span>
          <span className="acp-clip">{contentText(content, labels)}</span>
          {extensions && (
            <IconButton icon="close" label={labels.withdraw} onClick={() => withdraw(commandId)} />
          )}
        </li>
      ))}
    </ol>
  );
}
