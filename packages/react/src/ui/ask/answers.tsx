import type { ReactElement } from "react";
import type { PendingAsk } from "tantra-acp/react";
import { useLabels } from "../options.js";
import { isSubmitKey } from "../shared/keys.js";
import { useAnswerDraft } from "./unsent-answers.js";
import { useDeliberate } from "./use-deliberate.js";

export interface AnswersProps<Kind = PendingAsk["kind"]> {
  ask: Extract<PendingAsk, { kind: Kind }>;
  /** Whether the controls are in view and can answer. */
  enabled: boolean;
}

/** One button per choice, in the agent's order. */
export function Choices({ ask, enabled }: AnswersProps<"choice">): ReactElement {
  const deliberate = useDeliberate(enabled);
  return (
    <div className="acp-ask-options">
      {ask.options.map((choice, index) => (
        <button
          key={index}
          type="button"
          className="acp-button"
          dir="auto"
          {...deliberate(() => ask.respond(choice))}
        >
          {choice}
        </button>
      ))}
      <Decline ask={ask} enabled={enabled} />
    </div>
  );
}

export function Decline({ ask, enabled }: AnswersProps): ReactElement | null {
  const labels = useLabels();
  const deliberate = useDeliberate(enabled);
  if (!ask.declinable) return null;
  return (
    <button type="button" className="acp-text-button" {...deliberate(ask.decline)}>
      {labels.decline}
    </button>
  );
}

export function FreeText({ ask, enabled }: AnswersProps<"choice" | "free_text">): ReactElement {
  const labels = useLabels();
  const [draft, setDraft] = useAnswerDraft(ask.askId);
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
        onChange={({ target }) => setDraft(() => target.value)}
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
      <Decline ask={ask} enabled={enabled} />
    </div>
  );
}
