import type { ReactElement } from "react";
import type { PendingAsk } from "tantra-acp/react";
import type { Labels } from "../labels.js";
import { useLabels } from "../options.js";
import { revealInvisible } from "../shared/text.js";
import { Choices, FreeText, type AnswersProps } from "./answers.js";
import { Approval, Visit, type ApprovalProps } from "./approval.js";
import { Form } from "./form.js";

interface AskBodyProps extends AnswersProps, Pick<ApprovalProps, "allowRef"> {
  /** The title's id is this with `-title`, and that of an approval's details with `-subject`. */
  id: string;
}

export function isYesOrNo({ kind }: PendingAsk): boolean {
  return kind === "approval" || kind === "link";
}

export function titleOf(ask: PendingAsk, labels: Labels): string {
  if (isYesOrNo(ask)) return revealInvisible(ask.title) || labels.approvalNeeded;
  return ask.title || labels.question;
}

/** What is asked, and the controls that answer it. */
export function AskBody(props: AskBodyProps): ReactElement {
  const { ask, id, enabled } = props;
  const labels = useLabels();
  return (
    <>
      {/* An approval's title is often the very command that it will run. */}
      <p
        id={`${id}-title`}
        className="acp-ask-title"
        dir="auto"
        translate={isYesOrNo(ask) ? "no" : undefined}
      >
        {titleOf(ask, labels)}
      </p>
      <Answers {...props} enabled={enabled && ask.status === "answerable"} />
      {ask.status === "answering" && (
        <output className="acp-ask-note acp-late">{labels.sending}</output>
      )}
    </>
  );
}

function Answers({ ask, enabled, id, allowRef }: AskBodyProps): ReactElement {
  const subject = { enabled, subjectId: `${id}-subject` };
  if (ask.kind === "form") return <Form ask={ask} enabled={enabled} />;
  if (ask.kind === "link") return <Visit ask={ask} {...subject} />;
  // A subagent's call can arrive after its ask, and the buttons then wake anew.
  if (ask.kind === "approval")
    return <Approval key={ask.toolCall?.id} ask={ask} allowRef={allowRef} {...subject} />;
  if (ask.kind === "choice" && ask.options.length > 0)
    return <Choices ask={ask} enabled={enabled} />;
  return <FreeText ask={ask} enabled={enabled} />;
}
