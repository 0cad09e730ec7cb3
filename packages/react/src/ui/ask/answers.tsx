import type { ReactElement } from "react";
import type { PermissionOption } from "tantra-acp/client";
import { useDraft, type PendingAsk } from "tantra-acp/react";
import type { Labels } from "../labels.js";
import { useLabels } from "../options.js";
import { isSubmitKey } from "../shared/keys.js";
import { useDeliberate } from "./use-deliberate.js";

interface AnswersProps {
  ask: PendingAsk;
  /** Whether the controls are in view and can answer. */
  enabled: boolean;
}

/** One button per option, in the agent's order and with the agent's words. */
export function Options({ ask, enabled }: AnswersProps): ReactElement {
  const labels = useLabels();
  const deliberate = useDeliberate(enabled);
  // Only the narrowest grant stands out.
  const suggested = ask.permissionOptions.find((option) => option.kind === "allow_once");
  const options =
    ask.kind === "approval"
      ? ask.permissionOptions.map((one) => ({ value: one.optionId, label: nameOf(one, labels) }))
      : ask.options.map((value) => ({ value, label: value }));

  return (
    <div className="acp-ask-options">
      {options.map(({ value, label }, index) => (
        <button
          key={index}
          type="button"
          className="acp-button"
          dir="auto"
          data-primary={value === suggested?.optionId || undefined}
          {...deliberate(() => ask.respond(value))}
        >
          {label}
        </button>
      ))}
    </div>
  );
}

function nameOf({ optionId, name }: PermissionOption, labels: Labels): string {
  if (optionId === "allow" && name === "Allow") return labels.allow;
  if (optionId === "deny" && name === "Deny") return labels.deny;
  return name;
}

export function FreeText({ ask, enabled }: AnswersProps): ReactElement {
  const labels = useLabels();
  const [draft, setDraft] = useDraft(ask.askId);
  const ready = enabled && draft.trim() !== "";
  const submit = (): void => {
    if (ready) ask.respond(draft);
  };

  return (
    <div className="acp-ask-text">
      <textarea
        className="acp-field"
        aria-label={labels.yourAnswer}
        placeholder={labels.yourAnswer}
        rows={1}
        dir={draft ? "auto" : undefined}
        value={draft}
        onChange={(event) => setDraft(event.target.value)}
        onKeyDown={(event) => {
          if (!isSubmitKey(event)) return;
          event.preventDefault();
          if (!event.repeat) submit();
        }}
      />
      <button
        type="button"
        className="acp-button"
        data-primary
        aria-disabled={!ready}
        onClick={submit}
      >
        {labels.submit}
      </button>
    </div>
  );
}
