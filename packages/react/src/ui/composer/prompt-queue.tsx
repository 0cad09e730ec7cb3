import type { ReactElement } from "react";
import { useConnection, useSession, useDraft } from "tantra-acp/react";
import { decodeLinks, filesDraftId, summaryOf, wordsOf } from "../files/blocks.js";
import { useLabels } from "../options.js";
import { focusComposer, handFocusOn } from "../shared/focus.js";
import { RemoveButton } from "../shared/icon.js";
import { onSingleClick } from "../shared/keys.js";
import type { SessionProps } from "../shared/session.js";
import { joinDrafts } from "../shared/text.js";
import { useDropped } from "./use-dropped.js";

/**
 * The prompts that wait for their turn. Each can be withdrawn, if the server has the extensions,
 * and sent now, if the agent can be steered.
 * One that was withdrawn, or dropped by Stop, can be restored to the composer.
 */
export function PromptQueue({ sessionId }: SessionProps): ReactElement {
  const id = sessionId ?? undefined;
  return (
    <>
      <Queued sessionId={id} />
      <NotSent sessionId={id} />
    </>
  );
}

function Queued({ sessionId }: { sessionId: string | undefined }): ReactElement | null {
  const labels = useLabels();
  const { extensions } = useConnection();
  const queue = useSession(sessionId, (session) => session.queue);
  const withdraw = useSession(sessionId, (session) => session.withdraw);
  const canWithdraw = useSession(sessionId, (session) => session.can.cancel) && extensions;
  const userId = useSession(sessionId, (session) => session.userId);
  const steer = useSession(sessionId, (it) => it.steerable && it.can.prompt && it.steer);
  if (queue.length === 0) return null;
  return (
    <ol className="acp acp-queue" aria-label={labels.queue}>
      {queue.map(({ commandId, content, submittedBy, steers }) => (
        <li key={commandId}>
          <Prompt
            tag={steers ? labels.steering : labels.queued}
            text={summaryOf(wordsOf(content, labels), content)}
          />
          {userId && submittedBy && submittedBy !== userId && (
            <bdi>{labels.sentBy(submittedBy)}</bdi>
          )}
          {steer && !steers && (
            <button
              type="button"
              className="acp-text-button"
              onClick={onSingleClick((button) => {
                handFocusOn(button);
                void steer(commandId);
              })}
            >
              {labels.sendNow}
            </button>
          )}
          {canWithdraw && (
            <RemoveButton label={labels.withdraw} onRemove={() => withdraw(commandId)} />
          )}
        </li>
      ))}
    </ol>
  );
}

function NotSent({ sessionId }: { sessionId: string | undefined }): ReactElement | null {
  const labels = useLabels();
  const [dropped, forget] = useDropped(sessionId);
  const [, setDraft] = useDraft(sessionId);
  const [, setFiles] = useDraft(filesDraftId(sessionId));
  if (dropped.length === 0) return null;
  return (
    <ol className="acp acp-queue" aria-label={labels.droppedPrompts} data-dropped>
      {dropped.map(([commandId, text, files = ""]) => (
        <li key={commandId}>
          <Prompt tag={labels.dropped} text={summaryOf(text, decodeLinks(files))} />
          <button
            type="button"
            className="acp-text-button"
            onClick={onSingleClick((button) => {
              focusComposer(button);
              setDraft((draft) => joinDrafts(draft, text));
              setFiles((draft) => joinDrafts(draft, files));
              forget(commandId);
            })}
          >
            {labels.restore}
          </button>
          <RemoveButton label={labels.forgetDropped} onRemove={() => forget(commandId)} />
        </li>
      ))}
    </ol>
  );
}

function Prompt({ tag, text }: { tag: string; text: string }): ReactElement {
  return (
    <>
      <span className="acp-tag">{tag}</span>
      <bdi className="acp-clip" title={text}>
        {text}
      </bdi>
    </>
  );
}
