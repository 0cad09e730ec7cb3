import type { ReactElement } from "react";
import type { TextEntry } from "tantra-acp/client";
import { useLabels, useOptions, type EntryProps } from "../options.js";
import { IconButton } from "../shared/icon.js";
import { Part } from "../shared/part.js";
import { useCopy } from "../shared/use-copy.js";

/** What is under a prompt or a finished reply: its time, and what can be done with it. */
export function EntryFooter(props: EntryProps & { at: string | undefined }): ReactElement | null {
  const { sessionId, entry, turnEnded, at } = props;
  const isReply = entry.kind === "agent" && entry.text !== "" && (entry.final || turnEnded);
  if (!isReply && entry.kind !== "user") return null;
  return (
    <div className="acp-footer acp-slot" aria-live="off">
      {isReply && <ReplyActions sessionId={sessionId} entry={entry} turnEnded={turnEnded} />}
      {at && <Time at={at} />}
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
function Time({ at }: { at: string }): ReactElement {
  const date = new Date(at);
  return (
    <time dateTime={at} title={date.toLocaleString()} data-text={useLabels().entryTime(date)} />
  );
}
