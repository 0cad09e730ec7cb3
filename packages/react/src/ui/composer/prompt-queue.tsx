import type { ReactElement } from "react";
import { useAcpStore, useConnection, useSession } from "tantra-acp/react";
import { useLostAnswers } from "../ask/unsent-answers.js";
import { decodeLinks, summaryOf, wordsOf } from "../files/blocks.js";
import { useLabels } from "../options.js";
import { handFocusOn } from "../shared/focus.js";
import { RemoveButton } from "../shared/icon.js";
import { onSingleClick } from "../shared/keys.js";
import type { SessionProps } from "../shared/session.js";
import { useDropped } from "./use-dropped.js";
import { useRestore } from "./use-restore.js";

/**
 * The prompts that wait for their turn. Each can be withdrawn, if the server has the extensions,
 * and sent now, if the agent can be steered.
 * One that was withdrawn, or dropped by Stop, can be restored to the composer. So can an answer
 * whose question ended before it was sent.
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
  const pending = useSession(sessionId, (session) => session.pending);
  const willSteer = (id: string): boolean =>
    pending.some((action) => action.kind === "steer" && action.promptId === id);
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
          {steer && !steers && !willSteer(commandId) && (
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
  const { files: uploads } = useAcpStore();
  const restore = useRestore(sessionId);
  const [dropped, forgetPrompt] = useDropped(sessionId);
  const [answers, forgetAnswer] = useLostAnswers(sessionId);
  const items = [
    ...dropped.map((item) => ({ item, tag: labels.dropped, forget: forgetPrompt })),
    ...answers.map((item) => ({ item, tag: labels.notSent, forget: forgetAnswer })),
  ];
  if (items.length === 0) return null;
  return (
    <ol className="acp acp-queue" aria-label={labels.droppedPrompts} data-dropped>
      {items.map(({ item: [id, text, files = ""], tag, forget }) => (
        <li key={id}>
          <Prompt tag={tag} text={summaryOf(text, decodeLinks(files))} />
          <button
            type="button"
            className="acp-text-button"
            onClick={onSingleClick((button) => {
              restore(button, { text, files });
              forget(id);
            })}
          >
            {labels.restore}
          </button>
          <RemoveButton
            label={labels.forgetDropped}
            onRemove={() => {
              decodeLinks(files).forEach(uploads.remove);
              forget(id);
            }}
          />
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
