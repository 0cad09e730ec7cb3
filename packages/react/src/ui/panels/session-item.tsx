import { useEffect, useRef, useState, type ReactElement } from "react";
import type { ListedSession, PendingAction } from "tantra-acp/react";
import { useLabels } from "../options.js";
import { IconButton } from "../shared/icon.js";
import { isComposing, isEscape, onSingleClick } from "../shared/keys.js";
import { SessionActivity } from "./session-activity.js";

const MAX_TITLE_LENGTH = 200;

interface SessionItemProps {
  info: ListedSession;
  current: boolean;
  /** Undefined unless all its versions are loaded. */
  versionCount: number | undefined;
  /** Tab stops at one row of the list, and the arrows reach the others. */
  tabbable: boolean;
  onFocus: () => void;
  onOpen: () => void;
  /** Undefined when the server cannot do it. */
  onRename: ((title: string) => void) | undefined;
  onDelete: ((button: Element) => void) | undefined;
  /** Its renames and its deletion that wait for the server. */
  pending: readonly PendingAction[];
  onUndo: (commandId: string) => void;
}

export function SessionItem(props: SessionItemProps): ReactElement {
  const { info, current, onOpen, onRename, onDelete } = props;
  const labels = useLabels();
  const [mode, setMode] = useState<"shown" | "renaming" | "deleting">();
  const item = useRef<HTMLLIElement>(null);
  const offered = useRef<string>(undefined);
  const tabIndex = props.tabbable ? undefined : -1;
  const deletion = props.pending.find(({ kind }) => kind === "delete");
  const renamed = props.pending.findLast((action) => action.kind === "rename");
  const waiting = deletion ?? renamed;
  const name = renamed?.title ?? info.title;
  const title = name || labels.untitled;

  // Each mode replaces the control that had the focus, so the focus moves to its first control.
  useEffect(() => {
    if (mode && document.activeElement === document.body) {
      item.current?.querySelector<HTMLElement>("input, button")?.focus();
    }
  }, [mode]);

  function rename(text: string): void {
    const next = text.trim();
    // Another tab may have renamed it since the field opened.
    if (next !== "" && next !== name && next !== offered.current) onRename?.(next);
    setMode("shown");
  }

  return (
    <li
      ref={item}
      className="acp-session"
      data-status={info.status}
      data-unread={info.unread || undefined}
    >
      {mode === "renaming" && (
        <input
          className="acp-field"
          aria-label={labels.sessionTitle}
          dir="auto"
          defaultValue={name}
          maxLength={MAX_TITLE_LENGTH}
          onFocus={({ target }) => {
            // Not `name`, because a field drops the line breaks of its value.
            offered.current ??= target.value.trim();
            target.select();
          }}
          onBlur={(event) => rename(event.target.value)}
          onKeyDown={(event) => {
            const cancels = isEscape(event);
            if (!cancels && (event.key !== "Enter" || isComposing(event))) return;
            event.preventDefault();
            if (cancels) event.currentTarget.value = "";
            event.currentTarget.blur();
          }}
        />
      )}
      {mode === "deleting" && (
        // oxlint-disable-next-line jsx-a11y/no-noninteractive-element-interactions -- Escape
        <fieldset
          className="acp-confirm"
          aria-label={title}
          onKeyDown={(event) => {
            if (!isEscape(event)) return;
            event.preventDefault();
            setMode("shown");
          }}
        >
          <bdi className="acp-clip">{title}</bdi>
          <span>
            {info.versioned
              ? labels.confirmDeleteVersions(props.versionCount)
              : labels.confirmDelete}
          </span>
          <button type="button" className="acp-button" onClick={() => setMode("shown")}>
            {labels.keep}
          </button>
          <button
            type="button"
            className="acp-button"
            data-danger
            onClick={onSingleClick((button) => {
              onDelete?.(button);
              setMode("shown");
            })}
          >
            {labels.delete}
          </button>
        </fieldset>
      )}
      {mode !== "renaming" && mode !== "deleting" && (
        <>
          <button
            type="button"
            className="acp-item"
            aria-current={current || undefined}
            tabIndex={tabIndex}
            onFocus={props.onFocus}
            onClick={onSingleClick(onOpen)}
          >
            <bdi className="acp-clip">{title}</bdi>{" "}
            {waiting ? (
              <span className="acp-session-waits">
                {deletion ? labels.deleting : labels.renaming}
              </span>
            ) : (
              <SessionActivity session={info} />
            )}
          </button>
          {waiting?.status === "held" && (
            <button
              type="button"
              className="acp-text-button"
              tabIndex={tabIndex}
              onClick={onSingleClick((button) => {
                button.closest("li")?.querySelector("button")?.focus();
                props.onUndo(waiting.commandId);
              })}
            >
              {deletion ? labels.keep : labels.undo}
            </button>
          )}
          <fieldset className="acp-session-actions" aria-label={title} hidden={!!waiting}>
            {onRename && (
              <IconButton
                icon="pencil"
                label={labels.rename}
                tabIndex={tabIndex}
                onClick={() => {
                  offered.current = undefined;
                  setMode("renaming");
                }}
              />
            )}
            {onDelete && (
              <IconButton
                icon="trash"
                label={labels.delete}
                tabIndex={tabIndex}
                onClick={onSingleClick(() => setMode("deleting"))}
              />
            )}
          </fieldset>
        </>
      )}
    </li>
  );
}
