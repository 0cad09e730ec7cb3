import { useId, useRef, useState } from "react";
import type { KeyboardEvent, ReactElement, ReactNode } from "react";
import { useAcpStore, useBusyVersions, useConnection, useSession } from "tantra-acp/react";
import type { CreateOptions } from "tantra-acp/react";
import { AttachControl } from "../files/attach-control.js";
import { Attachments } from "../files/attachments.js";
import { decodeLinks, summaryOf } from "../files/blocks.js";
import { useDraftFiles } from "../files/use-draft-files.js";
import { useLabels } from "../options.js";
import { handFocusOn } from "../shared/focus.js";
import { Icon } from "../shared/icon.js";
import { isSubmitKey, onSingleClick } from "../shared/keys.js";
import type { SessionProps } from "../shared/session.js";
import { joinDrafts } from "../shared/text.js";
import { offerCommands, offerMembers } from "./completions.js";
import { Suggestions } from "./suggestions.js";
import { PendingActions } from "./pending-actions.js";
import { usePicker } from "./use-picker.js";
import { usePromptDraft } from "./use-prompt-draft.js";
import { useSend, type BeforeSend, type ContextSource } from "./use-send.js";

export interface ComposerProps extends SessionProps, CreateOptions {
  /** Called with the session that was created for a prompt, when none was open. */
  onSessionChange?: (sessionId: string) => void;
  /** Turns the text into the prompt. False, or a throw, sends nothing and keeps the text. */
  beforeSend?: BeforeSend;
  /** JSON that goes to the agent with each prompt, and is never shown. A function is called at each. */
  context?: ContextSource;
  /** Called after each prompt that is sent. */
  onSend?: () => void;
  /** A line above the field, such as whom it addresses. */
  note?: ReactNode;
  /** The prompts to offer on an empty chat, in place of the agent's. */
  suggestions?: readonly string[];
  /** Buttons of your own, beside Send. */
  actions?: ReactNode;
  /** Controls for the bar under the field, such as `ConfigPicker`. */
  children?: ReactNode;
}

/**
 * The prompt field, with Attach, Send and Stop. Enter sends, and Shift+Enter starts a new line.
 * `/` offers the agent's commands, and `@` a room's members. Its text is `useDraft(sessionId)`.
 *
 * @example
 * <Composer sessionId={id} onSessionChange={setId}><ConfigPicker sessionId={id} /></Composer>
 */
export function Composer(props: ComposerProps): ReactElement | null {
  const id = props.sessionId ?? undefined;
  const labels = useLabels();
  const noteId = useId();
  const gone = useSession(id, (session) => session.phase === "not_found");
  const signedOut = useConnection().error?.code === "unauthorized";
  const can = useSession(id, (session) => session.can);
  const running = useSession(id, (session) => session.running);
  const members = useSession(id, (session) => session.members);
  const commands = useSession(id, (session) => session.commands);
  const store = useAcpStore();
  const busyVersions = useBusyVersions(id);
  // A queued prompt would be heard only after the ask's answer, and after the call that it allows.
  const steer = useSession(
    id,
    ({ steerable, state, asks }) =>
      steerable && state?.state !== "idle" && asks.some(({ canAnswer }) => canAnswer),
  );
  const field = useRef<HTMLTextAreaElement>(null);
  const [typing, setTyping] = useState(false);
  const [draft, setDraft] = usePromptDraft(id, typing);
  const attached = useDraftFiles(id, typing);
  const { send, waiting, error } = useSend({
    sessionId: id,
    steer,
    beforeSend: props.beforeSend,
    onCreated: props.onSessionChange,
    context: props.context,
    metadata: props.metadata,
    giveBack({ text, files }) {
      setDraft((later) => joinDrafts(text, later));
      attached.setEncoded((later) => joinDrafts(files, later));
    },
  });

  // At 0 while the field does not have the focus, so that nothing is offered then.
  const [caret, setCaret] = useState(0);
  const beforeCaret = draft.slice(0, caret);
  const picker = usePicker(
    field,
    beforeCaret,
    offerCommands(commands, beforeCaret, labels) ?? offerMembers(members, beforeCaret, labels),
  );

  const blank = draft.trim() === "" && attached.links.length === 0;
  // "Never mind" cannot end somebody else's ask, so the call would still run.
  const behindApprover = useSession(
    id,
    ({ state, asks, queue }) =>
      state?.state !== "idle" &&
      (!blank || queue.length > 0) &&
      asks.some(({ canAnswer }) => !canAnswer),
  );
  // An answer that is on its way gets there first.
  const isAnswered = useSession(id, ({ asks }) => asks.every((it) => it.status === "answering"));
  const warning = steer
    ? !isAnswered && labels.willSteer
    : behindApprover && can.cancel && labels.behindApprover;
  const note = warning || props.note;

  function sendText(text: string, files = ""): void {
    send({ text, files });
    props.onSend?.();
  }

  function submit(): void {
    if (blank) return;
    setDraft("");
    attached.clear();
    sendText(draft.trim() && draft, attached.encoded);
    field.current?.focus();
  }

  function handleKey(event: KeyboardEvent): void {
    if (picker.handleKey(event)) event.preventDefault();
    else if (isSubmitKey(event)) {
      event.preventDefault();
      // A key that is still down was pressed for something else, such as the picker or a button.
      if (!event.repeat) submit();
    }
  }

  // Whoever sits here now may not be the user for whom the text would be kept.
  if (signedOut && blank) return null;
  const orphaned = blank ? null : <OrphanedDraft text={summaryOf(draft, attached.links)} />;
  if (gone) return orphaned;
  const stop = (running || busyVersions.length > 0) && can.cancel && (
    <button
      type="button"
      className="acp-button acp-stop"
      onClick={({ currentTarget }) => {
        handFocusOn(currentTarget);
        for (const each of running ? [id, ...busyVersions] : busyVersions)
          store.session(each).cancel();
      }}
    >
      <Icon name="square" />
      <span>{labels.stop}</span>
    </button>
  );
  if (!can.prompt) {
    return (
      <>
        {orphaned}
        <p className="acp acp-cannot-prompt">
          {labels.cannotPrompt} {stop}
        </p>
      </>
    );
  }
  return (
    <>
      {waiting.length === 0 && (
        <Suggestions sessionId={id} starters={props.suggestions} onPick={sendText} />
      )}
      <div className="acp acp-composer">
        {picker.list}
        {note && (
          <p id={noteId} className="acp-composer-note" data-early={(steer && blank) || undefined}>
            {note}
          </p>
        )}
        <PendingActions sessionId={id} />
        {waiting.map((prompt, index) => (
          <p key={index} className="acp-composer-note acp-held acp-late">
            {labels.held}:{" "}
            <bdi className="acp-clip">{summaryOf(prompt.text, decodeLinks(prompt.files))}</bdi>{" "}
            <button
              type="button"
              className="acp-text-button"
              onClick={onSingleClick((button) => {
                handFocusOn(button);
                prompt.takeBack();
              })}
            >
              {labels.undo}
            </button>
          </p>
        ))}
        {busyVersions.length > 0 && <p className="acp-composer-note">{labels.otherVersionBusy}</p>}
        {error && (
          <p className="acp-composer-note" role="alert">
            {`${labels.notSent}: ${error}`}
          </p>
        )}
        {attached.refusals.length > 0 && (
          <p className="acp-composer-note acp-refusals" role="alert">
            {attached.refusals.map((message, index) => (
              <bdi key={index} dir="ltr">
                {message}{" "}
              </bdi>
            ))}
          </p>
        )}
        <Attachments sessionId={id} blocks={attached.links} onRemove={attached.remove} />
        <textarea
          ref={field}
          aria-label={labels.message}
          aria-describedby={note ? noteId : undefined}
          placeholder={members.length > 0 ? labels.roomPlaceholder : labels.placeholder}
          rows={draft.split("\n", 8).length}
          dir={draft ? "auto" : undefined}
          value={draft}
          onChange={({ target }) => {
            setDraft(target.value);
            setCaret(target.selectionStart);
            setTyping(true);
          }}
          onSelect={(event) => setCaret(event.currentTarget.selectionStart)}
          onBlur={() => {
            setCaret(0);
            setTyping(false);
          }}
          onKeyDown={handleKey}
          {...picker.fieldProps}
        />
        <div className="acp-composer-bar">
          <AttachControl onFiles={attached.add} />
          <div className="acp-composer-controls acp-slot">{props.children}</div>
          {props.actions && <div className="acp-composer-actions acp-slot">{props.actions}</div>}
          {stop}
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
    </>
  );
}

/** A session can be deleted, or a right be taken away, in mid-sentence. The text stays where it can be copied. */
function OrphanedDraft({ text }: { text: string }): ReactElement {
  return (
    <p className="acp acp-orphaned acp-plain">
      <span className="acp-tag">{useLabels().notSent}</span> <bdi>{text}</bdi>
    </p>
  );
}
