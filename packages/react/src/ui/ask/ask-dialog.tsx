import { useId, useRef, useState, type ReactElement } from "react";
import { useAcpStore, useRoster, useSession, type PendingAsk } from "tantra-acp/react";
import { useLabels } from "../options.js";
import { Icon } from "../shared/icon.js";
import { isEscape } from "../shared/keys.js";
import { ScrollBox } from "../shared/scroll-box.js";
import type { SessionProps } from "../shared/session.js";
import { AskBody, isYesOrNo, titleOf } from "./ask-body.js";
import { Several } from "./several.js";
import { TimeLeft } from "./time-left.js";
import { forgettingWords, NoteAnswerContext, useUnsentAnswers } from "./unsent-answers.js";
import { useAskFocus } from "./use-ask-focus.js";

/**
 * The oldest pending question of a session and its subagents, or all of their approvals, as a non-modal
 * `alertdialog`. It never takes the focus from the composer. Putting it off folds it, and answers nothing.
 *
 * @example
 * <AskDialog sessionId={id} />
 */
export function AskDialog({ sessionId }: SessionProps): ReactElement {
  const labels = useLabels();
  const asks = useSession(sessionId, (session) => session.asks);
  const own = asks.filter(({ canAnswer }) => canAnswer);
  const others = asks.filter(({ canAnswer }) => !canAnswer);
  const shown =
    own[0]?.kind === "approval" ? own.filter(({ kind }) => kind === "approval") : own.slice(0, 1);
  const [, note] = useUnsentAnswers(sessionId);
  const slot = useRef<HTMLDivElement>(null);
  useAskFocus(slot, shown[0]);
  const newest = shown.at(-1);
  return (
    <div ref={slot} className="acp acp-ask-slot">
      {/* Screen readers announce a dialog when it takes the focus, and this one does not. */}
      <div className="acp-sr" aria-live="assertive">
        {newest && <span key={newest.askId}>{labels.askAnnouncement}</span>}
        {!newest && others.length > 0 && labels.approverAnnouncement}
      </div>
      {others.length > 0 && <Elsewhere asks={others} />}
      {newest && sessionId && (
        <NoteAnswerContext.Provider value={note}>
          <Card
            key={shown.length > 1 ? "" : newest.askId}
            rootId={sessionId}
            asks={shown.map((ask) => forgettingWords(ask, note))}
          />
        </NoteAnswerContext.Provider>
      )}
    </div>
  );
}

function Card({ rootId, asks }: { rootId: string; asks: PendingAsk[] }): ReactElement {
  const labels = useLabels();
  const id = useId();
  const { claimWriter } = useAcpStore().session(rootId);
  const roster = useRoster(rootId);
  const askerOf = ({ author, sessionId }: PendingAsk): string | null | undefined =>
    author?.name ?? roster.find((agent) => agent.sessionId === sessionId)?.title;
  const ask = asks.at(-1)!;
  const several = asks.length > 1;
  const asker = !several && askerOf(ask);
  // An approval that joins the others unfolds them.
  const [foldedAt, setFoldedAt] = useState<string>();
  const folded = foldedAt === ask.askId;
  const setFolded = (fold: boolean): void => setFoldedAt(fold ? ask.askId : undefined);
  const toggle = useRef<HTMLButtonElement>(null);

  const approval = isYesOrNo(ask);
  const heading = approval ? labels.approvalNeeded : labels.question;
  const details = [
    asker && `${id}-head`,
    approval && `${id}-subject`,
    ask.expiresAt && `${id}-time`,
  ];
  return (
    <div className="acp-ask" data-kind={approval ? "approval" : ask.kind} data-folded={folded}>
      <div className="acp-ask-head">
        <Icon name={approval ? "shield" : "question"} />
        <span id={`${id}-head`}>
          {(several ? labels.approvalsNeeded(asks.length) : heading) +
            (asker ? ` ${labels.askedBy(asker)}` : "")}
        </span>
        {!several && <TimeLeft ask={ask} id={`${id}-time`} />}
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
        aria-labelledby={several ? `${id}-head` : `${id}-title`}
        aria-describedby={(!several && details.filter(Boolean).join(" ")) || undefined}
        hidden={folded}
        tabIndex={-1}
        onKeyDown={(event) => {
          if (!isEscape(event)) return;
          toggle.current?.focus();
          setFolded(true);
        }}
      >
        {several ? (
          <Several asks={asks} enabled={!folded} askerOf={askerOf} />
        ) : (
          <AskBody ask={ask} id={id} enabled={!folded} />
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

/** What somebody else has to answer. The transcript has the details. */
function Elsewhere({ asks }: { asks: readonly PendingAsk[] }): ReactElement {
  const labels = useLabels();
  return (
    <ScrollBox className="acp-ask acp-ask-elsewhere" label={labels.waitingForApprover}>
      {asks.map((ask) => (
        <div key={ask.askId} className="acp-ask-head">
          <Icon name="shield" />
          {labels.waitingForApprover}
          <bdi className="acp-clip">{titleOf(ask, labels)}</bdi>
          <TimeLeft ask={ask} quiet />
        </div>
      ))}
    </ScrollBox>
  );
}
