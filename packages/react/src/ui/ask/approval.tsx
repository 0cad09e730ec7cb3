import { useImperativeHandle, useState, type MouseEvent, type ReactElement, type Ref } from "react";
import type { PermissionOption } from "tantra-acp/client";
import type { Labels } from "../labels.js";
import { useLabels } from "../options.js";
import { Boundary } from "../shared/boundary.js";
import { Icon } from "../shared/icon.js";
import { isComposing, onSingleClick } from "../shared/keys.js";
import { Decline, type AnswersProps } from "./answers.js";
import { useEntered } from "./field.js";
import { editOf, InputEditor } from "./input-editor.js";
import { Subject } from "./subject.js";
import { useDeliberate } from "./use-deliberate.js";

type SubjectProps<Kind> = AnswersProps<Kind> & { subjectId: string };

export interface ApprovalProps extends SubjectProps<"approval"> {
  /** Gets a function that does what a click on Allow does, so that an edit of the input is kept. */
  allowRef?: Ref<() => void>;
}

// The draft holds the reason, whether the input is being edited, and each argument after a dot.
const REASON = "reason";
const EDITING = "editing";

/** What an approval is about, and one button per option, in the agent's order and with its words. */
export function Approval({ ask, enabled, subjectId, allowRef }: ApprovalProps): ReactElement {
  const labels = useLabels();
  const deliberate = useDeliberate(enabled);
  const [entered, change] = useEntered(ask.askId);
  const reason = String(entered.get(REASON) ?? "");
  const [hadReason] = useState(reason !== "");
  const original = ask.editable ? ask.toolCall?.rawInput : undefined;
  const edit =
    original !== undefined && entered.has(EDITING)
      ? editOf(original, (name) => entered.get(`.${name}`))
      : undefined;
  const misfit = edit !== undefined && edit.input === undefined;
  const changes = (edit?.args ?? [])
    .filter(({ changed }) => changed)
    .map((arg) => `${arg.name || labels.callInput}: ${String(arg.entered)}`)
    // A long text must not push a sum out of the line.
    .toSorted((a, b) => a.length - b.length);
  // Only the narrowest grant stands out.
  const suggested = ask.permissionOptions.find((option) => option.kind === "allow_once");

  function answer({ optionId, kind }: PermissionOption): void {
    if (!kind.startsWith("allow")) return ask.respond({ allow: false, optionId, reason });
    if (misfit) return;
    const changed = edit && JSON.stringify(edit.input) !== JSON.stringify(original);
    ask.respond({ allow: true, optionId, input: changed ? edit.input : undefined });
  }

  useImperativeHandle(allowRef, () => () => suggested && answer(suggested));

  function toggleEdit(): void {
    if (edit) return change(() => new Map([[REASON, reason]]));
    change((old) => new Map(old).set(EDITING, true));
    // From here Tab reaches the fields. A key that is still down would type into one of them.
    document.getElementById(subjectId)?.focus();
  }

  return (
    <>
      <div id={subjectId} className="acp-ask-details" translate="no" tabIndex={-1}>
        <Boundary subject={ask} fallback={<p className="acp-broken">{labels.renderFailed}</p>}>
          {edit ? (
            <InputEditor
              args={edit.args}
              onChange={(name, value) => change((old) => new Map(old).set(`.${name}`, value))}
            />
          ) : (
            <Subject ask={ask} />
          )}
        </Boundary>
      </div>
      {changes.length > 0 && (
        // The fields scroll, so on a small screen the one that was changed can be out of view.
        <p className="acp-ask-changes" translate="no">
          {labels.inputChanges(changes.join(", "))}
        </p>
      )}
      <div className="acp-ask-options">
        {ask.permissionOptions.map((option, index) => (
          <button
            key={index}
            type="button"
            className="acp-button"
            dir="auto"
            data-primary={option === suggested || undefined}
            {...deliberate(() => answer(option))}
            {...(misfit && option.kind.startsWith("allow") && { "aria-disabled": true })}
          >
            {nameOf(option, labels)}
          </button>
        ))}
        {original !== undefined && (
          <button type="button" className="acp-text-button" onClick={onSingleClick(toggleEdit)}>
            {edit ? labels.undoChanges : labels.changeInput}
          </button>
        )}
        {ask.declinable && (
          <details className="acp-ask-reason" open={hadReason}>
            <summary className="acp-summary" onClick={toggleReason}>
              <Icon name="chevron" />
              {labels.addReason}
            </summary>
            <input
              className="acp-field"
              aria-label={labels.reason}
              placeholder={labels.reason}
              dir="auto"
              enterKeyHint="send"
              value={reason}
              onChange={({ target }) => change((old) => new Map(old).set(REASON, target.value))}
              onKeyDown={(event) => {
                const denies = event.key === "Enter" && !isComposing(event) && reason.trim() !== "";
                if (denies && enabled) ask.respond({ allow: false, reason });
              }}
            />
          </details>
        )}
      </div>
    </>
  );
}

/** Opens it here and not by default, because a field takes the focus only once it shows. */
function toggleReason(event: MouseEvent): void {
  const details = event.currentTarget.closest("details")!;
  event.preventDefault();
  details.open = !details.open;
  if (details.open) details.querySelector("input")?.focus();
}

function nameOf({ optionId, name }: PermissionOption, labels: Labels): string {
  if (optionId === "allow" && name === "Allow") return labels.allow;
  if (optionId === "deny" && name === "Deny") return labels.deny;
  return name === "Always allow" ? labels.alwaysAllow : name;
}

/** Shows the whole address, and opens it only at a click. The button names the host as it really is. */
export function Visit({ ask, enabled, subjectId }: SubjectProps<"link">): ReactElement {
  const url = new URL(ask.url);
  const labels = useLabels();
  const deliberate = useDeliberate(enabled);
  function visit(): void {
    window.open(url.href, "_blank", "noopener,noreferrer");
    ask.respond(true);
  }
  return (
    <>
      <div id={subjectId} className="acp-ask-details" translate="no">
        <Subject ask={{ ...ask, body: url.href, toolCall: undefined }} />
      </div>
      <div className="acp-ask-options">
        <button type="button" className="acp-button" data-primary {...deliberate(visit)}>
          {labels.openPage(url.host)}
        </button>
        <Decline ask={ask} enabled={enabled} />
      </div>
    </>
  );
}
