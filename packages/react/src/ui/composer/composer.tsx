import { useEffect, useRef, useState } from "react";
import type { KeyboardEvent, ReactElement, ReactNode } from "react";
import { useSession } from "tantra-acp/react";
import { useLabels } from "../options.js";
import { Icon } from "../shared/icon.js";
import { isSubmitKey } from "../shared/keys.js";
import type { SessionProps } from "../shared/session.js";
import { useMentions } from "./mentions.js";
import { useDraft } from "./use-draft.js";
import { useSend } from "./use-send.js";

export interface ComposerProps extends SessionProps {
  /** Called with the session that was created for a prompt, when none was open. */
  onSessionChange?: (sessionId: string) => void;
  /** Called after each prompt that is sent. */
  onSend?: () => void;
  /** Controls for the bar under the field, such as `ConfigPicker`. */
  children?: ReactNode;
}

/**
 * The prompt field, with Send and Stop. Enter sends, and Shift+Enter starts a new line.
 * In a room, `@` offers the members.
 *
 * @example
 * <Composer sessionId={id} onSessionChange={setId}><ConfigPicker sessionId={id} /></Composer>
 */
export function Composer(props: ComposerProps): ReactElement {
  const id = props.sessionId ?? undefined;
  const labels = useLabels();
  const running = useSession(id, (session) => session.running);
  const members = useSession(id, (session) => session.members);
  const cancel = useSession(id, (session) => session.cancel);
  const [draft, setDraft] = useDraft(id);
  const [caret, setCaret] = useState<number | null>(null);
  const field = useRef<HTMLTextAreaElement>(null);
  const { send, waiting, error } = useSend(id, props.onSessionChange, (text) =>
    setDraft((later) => (later ? `${text}\n${later}` : text)),
  );

  const pickedCaret = useRef<number | null>(null);
  useEffect(() => {
    const at = pickedCaret.current;
    if (at !== null) field.current?.setSelectionRange(at, at);
    pickedCaret.current = null;
  });
  const mentions = useMentions({
    members,
    text: draft,
    caret,
    onPick: (text, at) => {
      setDraft(() => text);
      setCaret(at);
      pickedCaret.current = at;
    },
  });

  const blank = draft.trim() === "";
  function submit(): void {
    if (blank) return;
    setDraft(() => "");
    send(draft);
    props.onSend?.();
    field.current?.focus();
  }

  function handleKey(event: KeyboardEvent): void {
    if (mentions.handleKey(event)) event.preventDefault();
    else if (isSubmitKey(event)) {
      event.preventDefault();
      submit();
    }
  }

  return (
    <div className="acp acp-composer">
      {mentions.list}
      {waiting.map((text, index) => (
        <p key={index} className="acp-composer-note acp-late">
          {labels.held}: {text}
        </p>
      ))}
      {error && (
        <p className="acp-composer-note" role="alert">
          {labels.notSent}: {error}
        </p>
      )}
      <textarea
        ref={field}
        aria-label={labels.message}
        placeholder={members.length > 0 ? labels.roomPlaceholder : labels.placeholder}
        rows={draft.split("\n", 8).length}
        dir="auto"
        value={draft}
        onChange={({ target }) => {
          const { value } = target;
          setDraft(() => value);
          setCaret(target.selectionStart);
        }}
        onSelect={(event) => setCaret(event.currentTarget.selectionStart)}
        onBlur={() => setCaret(null)}
        onKeyDown={handleKey}
        {...mentions.fieldProps}
      />
      <div className="acp-composer-bar">
        <div className="acp-composer-controls">{props.children}</div>
        {running && (
          <button
            type="button"
            className="acp-button"
            onClick={({ detail: clicks }) => {
              cancel();
              // The button is about to go, and would take the keyboard's focus with it.
              if (clicks === 0) field.current?.focus();
            }}
          >
            <Icon name="square" />
            {labels.stop}
          </button>
        )}
        <button
          type="button"
          className="acp-button acp-send"
          data-primary
          aria-label={labels.send}
          title={labels.send}
          disabled={blank}
          onClick={submit}
        >
          <Icon name="arrowUp" />
        </button>
      </div>
    </div>
  );
}
