import { useContext, useEffect, useRef, useState, type ReactElement } from "react";
import { isTextBlock, type ContentBlock, type UserEntry } from "tantra-acp/client";
import { useAcpStore, useDraft, useSession } from "tantra-acp/react";
import { Attachments } from "../files/attachments.js";
import { useLabels } from "../options.js";
import { handFocusOn } from "../shared/focus.js";
import { isEscape, isSubmitKey } from "../shared/keys.js";
import { NotUndone, ranToolsSince, VersioningContext } from "./versions.js";

export interface Editing {
  isOpen: boolean;
  /** The editor was opened by a click just now, and not found open after a reload or a scroll. */
  isFresh: boolean;
  text: string;
  open(this: void, entry: UserEntry): void;
  change(this: void, text: string): void;
  /** Shows a text that is no longer a draft, because the store has it. */
  hold(this: void, text: string): void;
  close(this: void): void;
}

/** The edit of one prompt. As a draft it outlives its row, which can be scrolled out of the page. */
export function useEditing(sessionId: string, entryKey: string): Editing {
  const [draft, setDraft] = useDraft(`${sessionId}/${entryKey}`);
  const [own, setOwn] = useState<string>();
  function show(text: string | undefined, kept: string): void {
    setOwn(text);
    setDraft(kept);
  }
  return {
    isOpen: own !== undefined || draft !== "",
    isFresh: own !== undefined,
    text: own ?? draft,
    open: ({ content }) =>
      setOwn(content.flatMap((it) => (isTextBlock(it) ? it.text : [])).join("\n")),
    change: (text) => show(text, text),
    hold: (text) => show(text, ""),
    close: () => show(undefined, ""),
  };
}

interface PromptEditorProps {
  sessionId: string;
  entryKey: string;
  entry: UserEntry;
  editing: Editing;
}

/** Takes a prompt's place while it is edited. Its files go along, unless they are removed. */
export function PromptEditor(props: PromptEditorProps): ReactElement {
  const { sessionId, entryKey, entry, editing } = props;
  const labels = useLabels();
  const { edit, discard } = useAcpStore().session(sessionId);
  const waiting = useSession(sessionId, ({ pending }) =>
    pending.find((action) => action.kind === "fork" && action.key === entryKey),
  );
  const versioning = useContext(VersioningContext);
  const field = useRef<HTMLTextAreaElement>(null);
  const [takesFocus] = useState(editing.isFresh);
  useEffect(() => {
    if (!takesFocus) return;
    field.current?.focus();
    field.current?.setSelectionRange(field.current.value.length, field.current.value.length);
    // Its buttons too. jsdom has no such method.
    field.current?.parentElement?.scrollIntoView?.({ block: "nearest" });
  }, [takesFocus]);

  const { text } = editing;
  const [removed, setRemoved] = useDraft(`${sessionId}/${entryKey}/removed`);
  const kept = entry.content.filter(
    (block, index) => !isTextBlock(block) && !removed.split(" ").includes(String(index)),
  );
  const prompt = text.trim() === "" ? kept : [{ type: "text" as const, text }, ...kept];
  const ready = versioning?.canFork === true && prompt.length > 0;
  const toolsRan = useSession(sessionId, (session) => ranToolsSince(session, entryKey));
  function remove(block: ContentBlock): void {
    if (waiting) return;
    setRemoved((old) => `${old} ${entry.content.indexOf(block)}`);
    editing.change(text);
    field.current?.focus();
  }
  function close(): void {
    handFocusOn(field.current);
    setRemoved("");
    editing.close();
  }
  async function submit(): Promise<void> {
    if (!ready) return;
    editing.hold(text);
    try {
      const forkId = await edit(entryKey, prompt);
      close();
      versioning.open(forkId);
    } catch {
      // The cause shows as a notice.
      editing.change(text);
    }
  }
  function cancel(): void {
    if (waiting) discard(waiting.commandId);
    else close();
  }

  return (
    <div className="acp-prompt-editor">
      <Attachments sessionId={sessionId} blocks={kept} onRemove={remove} />
      <textarea
        ref={field}
        className="acp-field"
        aria-label={labels.editMessage}
        rows={1}
        dir="auto"
        readOnly={waiting !== undefined}
        value={text}
        onChange={({ target }) => editing.change(target.value)}
        onKeyDown={(event) => {
          if (isEscape(event)) cancel();
          if (!isSubmitKey(event)) return;
          event.preventDefault();
          // A key that is still down was pressed for the Edit button.
          if (!event.repeat) void submit();
        }}
      />
      {toolsRan && <NotUndone>{labels.toolsStand}</NotUndone>}
      <div className="acp-prompt-editor-actions">
        <span>{versioning?.canFork || waiting ? labels.editHint : labels.editWaits}</span>
        <button type="button" className="acp-button" onClick={cancel}>
          {labels.cancelEdit}
        </button>
        <button
          type="button"
          className="acp-button"
          data-primary
          aria-disabled={!ready}
          onClick={() => void submit()}
        >
          {waiting ? labels.savingEdit : labels.saveEdit}
        </button>
      </div>
    </div>
  );
}
