import { useId, useRef, useState, type ReactElement } from "react";
import { useAcpStore, usePendingAsk, useRoster, type PendingAsk } from "tantra-acp/react";
import { useLabels } from "../options.js";
import { Icon } from "../shared/icon.js";
import { isEscape } from "../shared/keys.js";
import type { SessionProps } from "../shared/session.js";
import { revealInvisible } from "../shared/text.js";
import { Choices, FreeText, type AnswersProps } from "./answers.js";
import { Approval, Visit } from "./approval.js";
import { Form } from "./form.js";
import { TimeLeft } from "./time-left.js";
import { useAskFocus } from "./use-ask-focus.js";

/**
 * The oldest pending approval or question of a session and its subagents, as a non-modal
 * `alertdialog`. It never takes the focus from the composer. Putting it off folds it, and answers nothing.
 *
 * @example
 * <AskDialog sessionId={id} />
 */
export function AskDialog({ sessionId }: SessionProps): ReactElement {
  const labels = useLabels();
  const ask = usePendingAsk(sessionId ?? undefined);
  const slot = useRef<HTMLDivElement>(null);
  useAskFocus(slot, ask);
  return (
    <div ref={slot} className="acp acp-ask-slot">
      {/* Screen readers announce a dialog when it takes the focus, and this one does not. */}
      <div className="acp-sr" aria-live="assertive">
        {ask && <span key={ask.askId}>{labels.askAnnouncement}</span>}
      </div>
      {ask && sessionId && <Ask key={ask.askId} rootId={sessionId} ask={ask} />}
    </div>
  );
}

function Ask({ rootId, ask }: { rootId: string; ask: PendingAsk }): ReactElement {
  const labels = useLabels();
  const id = useId();
  const { claimWriter } = useAcpStore().session(rootId);
  const subagent = useRoster(rootId).find((agent) => agent.sessionId === ask.sessionId);
  const asker = ask.author?.name ?? subagent?.title;
  const [folded, setFolded] = useState(false);
  const toggle = useRef<HTMLButtonElement>(null);

  const approval = ask.kind === "approval" || ask.kind === "link";
  const enabled = ask.status === "answerable" && !folded;
  return (
    <div className="acp-ask" data-kind={approval ? "approval" : ask.kind} data-folded={folded}>
      <div className="acp-ask-head">
        <Icon name={approval ? "shield" : "question"} />
        <span id={`${id}-head`}>
          {approval ? labels.approvalNeeded : labels.question}
          {asker && ` ${labels.askedBy(asker)}`}
        </span>
        <TimeLeft ask={ask} id={`${id}-time`} />
        <button
          ref={toggle}
          type="button"
          className="acp-text-button"
          aria-expanded={!folded}
          aria-controls={id}
          onClick={() => setFolded(!folded)}
        >
          {folded ? labels.showAsk : labels.hideAsk}
        </button>
      </div>
      {/* oxlint-disable-next-line jsx-a11y/no-noninteractive-element-interactions -- Escape */}
      <div
        id={id}
        className="acp-ask-body"
        role="alertdialog"
        aria-modal="false"
        aria-labelledby={`${id}-title`}
        aria-describedby={
          [asker && `${id}-head`, approval && `${id}-subject`, ask.expiresAt && `${id}-time`]
            .filter(Boolean)
            .join(" ") || undefined
        }
        hidden={folded}
        tabIndex={-1}
        onKeyDown={(event) => {
          if (!isEscape(event)) return;
          toggle.current?.focus();
          setFolded(true);
        }}
      >
        <p id={`${id}-title`} className="acp-ask-title" dir="auto">
          {approval
            ? revealInvisible(ask.title) || labels.approvalNeeded
            : ask.title || labels.question}
        </p>
        <Answers ask={ask} enabled={enabled} subjectId={`${id}-subject`} />
        {ask.status === "answering" && (
          <output className="acp-ask-note acp-late">{labels.sending}</output>
        )}
        {ask.status === "offline" && <p className="acp-ask-note">{labels.askOffline}</p>}
        {ask.status === "read_only" && (
          <div className="acp-ask-note">
            {labels.readOnly}
            <button
              type="button"
              className="acp-button"
              onClick={() => {
                document.getElementById(id)?.focus();
                claimWriter();
              }}
            >
              {labels.takeControl}
            </button>
          </div>
        )}
      </div>
    </div>
  );
}

function Answers({ ask, enabled, subjectId }: AnswersProps & { subjectId: string }): ReactElement {
  if (ask.kind === "form") return <Form ask={ask} enabled={enabled} />;
  if (ask.kind === "link") return <Visit ask={ask} enabled={enabled} subjectId={subjectId} />;
  // A subagent's call can arrive after its ask, and the buttons then wake anew.
  if (ask.kind === "approval")
    return <Approval key={ask.toolCall?.id} ask={ask} enabled={enabled} subjectId={subjectId} />;
  if (ask.kind === "choice" && ask.options.length > 0)
    return <Choices ask={ask} enabled={enabled} />;
  return <FreeText ask={ask} enabled={enabled} />;
}
