import { memo, type ReactElement } from "react";
import type { Entry, TextEntry, UserEntry } from "tantra-acp/client";
import type { EntryInfo } from "tantra-acp/react";
import { useLabels, useOptions, type EntryProps } from "../options.js";
import { IconButton } from "../shared/icon.js";
import { Part } from "../shared/part.js";
import { useCopy } from "../shared/use-copy.js";
import { Edit, Regenerate, VersionSwitch } from "./versions.js";

interface EntryFooterProps {
  sessionId: string;
  entryKey: string;
  entry: Entry;
  info: EntryInfo;
  onEdit: (entry: UserEntry) => void;
}

/** What is under a prompt, a finished reply or a turn's last entry: its time, and what can be done. */
export function EntryFooter(props: EntryFooterProps): ReactElement | null {
  const { sessionId, entryKey, entry, info, onEdit } = props;
  const { turnEnded, at, versions, canEdit, canRegenerate } = info;
  const isReply = entry.kind === "agent" && entry.text !== "" && (entry.final || turnEnded);
  const isMessage = isReply || entry.kind === "user";
  if (!isMessage && !canRegenerate) return null;
  return (
    <div className="acp-footer acp-slot" aria-live="off">
      {versions && <VersionSwitch versions={versions} />}
      {canEdit && entry.kind === "user" && <Edit onClick={() => onEdit(entry)} />}
      {isReply && <ReplyActions sessionId={sessionId} entry={entry} turnEnded={turnEnded} />}
      {canRegenerate && <Regenerate sessionId={sessionId} entryKey={entryKey} />}
      {at && isMessage && <Time at={at} />}
    </div>
  );
}

function ReplyActions(props: EntryProps<TextEntry>): ReactElement {
  const labels = useLabels();
  const { replyActions } = useOptions();
  const [state, copy] = useCopy(props.entry.text);
  return (
    <>
      <IconButton icon={state === "copied" ? "check" : "copy"} label={labels.copy} onClick={copy} />
      <Part as={replyActions} {...props} />
      <span className="acp-copy-state" data-state={state} aria-live="polite">
        {state !== "copy" && labels[state]}
      </span>
    </>
  );
}

/** Drawn by the stylesheet, so that it is no part of the text that a reader selects and copies. */
const Time = memo(function EntryTime({ at }: { at: string }): ReactElement {
  const date = new Date(at);
  return (
    <time dateTime={at} title={date.toLocaleString()} data-text={useLabels().entryTime(date)} />
  );
});
