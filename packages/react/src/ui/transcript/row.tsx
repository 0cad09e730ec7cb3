import { createContext, createElement, memo, useContext } from "react";
import type { ComponentType, ReactElement } from "react";
import { fileOf, type Entry, type RoomMember } from "tantra-acp/client";
import { useAcpStore, useEntry, useEntryInfo } from "tantra-acp/react";
import type { Compaction, OutboxItem } from "tantra-acp/react";
import { useRestore } from "../composer/use-restore.js";
import { encodeLinks, wordsOf } from "../files/blocks.js";
import { Markdown } from "../markdown/markdown.js";
import { useLabels, useOptions, type EntryProps, type OptionsInForce } from "../options.js";
import { errorMessage } from "../shared/text.js";
import { Avatar } from "../shared/avatar.js";
import { Boundary } from "../shared/boundary.js";
import { AskRecords } from "./ask-records.js";
import { Disclosure } from "./disclosure.js";
import { DataPart, defaultRenderers, turnEndLabel } from "./entries.js";
import { EntryFooter } from "./entry-footer.js";
import { PromptEditor, useEditing } from "./prompt-editor.js";
import { NotUndone } from "./versions.js";

interface Beside {
  outbox: readonly OutboxItem[];
  compactions: readonly Compaction[];
}

/** What rows show beside their entries. By context, so that no row follows the whole session. */
export const BesideContext = createContext<Beside>({ outbox: [], compactions: [] });

interface RowProps {
  sessionId: string;
  entryKey: string;
}

/** A prompt has the same row in the outbox and in the transcript, so it never flickers. */
export const Row = memo(function EntryRow({ sessionId, entryKey }: RowProps): ReactElement | null {
  const labels = useLabels();
  const options = useOptions();
  const unsent = useContext(BesideContext).outbox.find((item) => item.key === entryKey);
  const stored = useEntry(sessionId, entryKey);
  const info = useEntryInfo(sessionId, entryKey);
  const { author, turnEnded, stopReason } = info;
  const editing = useEditing(sessionId, entryKey);
  const entry: Entry | undefined =
    stored ?? (unsent && { kind: "user", id: unsent.commandId, content: unsent.content });
  if (!entry) return null;

  const streaming = "final" in entry && !entry.final && !turnEnded;
  return (
    <div
      className="acp-row"
      data-kind={entry.kind}
      data-key={entryKey}
      data-delivery={unsent?.status}
      // A screen reader reads the text once it is whole, and not chunk by chunk.
      aria-busy={streaming || undefined}
    >
      {author && <Author member={author} />}
      {info.sentByOther && (
        <div className="acp-author">
          <bdi className="acp-clip">{labels.sentBy(info.sentBy!)}</bdi>
        </div>
      )}
      <Boundary subject={entry} fallback={<p className="acp-broken">{labels.renderFailed}</p>}>
        {editing.isOpen && entry.kind === "user" ? (
          <PromptEditor sessionId={sessionId} entryKey={entryKey} entry={entry} editing={editing} />
        ) : (
          createElement(rendererOf(entry, options), { sessionId, entry, turnEnded })
        )}
      </Boundary>
      {!editing.isOpen && (
        <EntryFooter
          sessionId={sessionId}
          entryKey={entryKey}
          entry={entry}
          info={info}
          onEdit={editing.open}
        />
      )}
      {info.versions?.toolsRan && info.versions.index > 0 && (
        <NotUndone>{labels.toolsNotUndone}</NotUndone>
      )}
      <Boundary subject={info.asks} fallback={<p className="acp-broken">{labels.renderFailed}</p>}>
        <AskRecords sessionId={sessionId} asks={info.asks} turnEnded={turnEnded} />
      </Boundary>
      {stopReason && <p className="acp-turn-end">{turnEndLabel(stopReason, labels)}</p>}
      {unsent && <Delivery sessionId={sessionId} item={unsent} />}
      <Compactions afterKey={entryKey} />
    </div>
  );
});

function rendererOf(entry: Entry, options: OptionsInForce): ComponentType<EntryProps> {
  const name = entry.kind === "tool" ? entry.name : undefined;
  const byName = name && Object.hasOwn(options.tools, name) ? options.tools[name] : undefined;
  const ofPart = "part" in entry && entry.part ? DataPart : undefined;
  const renderer =
    ofPart ?? byName ?? options.renderers[entry.kind] ?? defaultRenderers[entry.kind];
  // Chosen by this entry's kind, which the compiler cannot follow.
  return renderer as ComponentType<EntryProps>;
}

function Author({ member }: { member: RoomMember }): ReactElement {
  return (
    <div className="acp-author">
      <Avatar member={member} />
      {member.name}
    </div>
  );
}

function Delivery({
  sessionId,
  item,
}: {
  sessionId: string;
  item: OutboxItem;
}): ReactElement | null {
  const labels = useLabels();
  const store = useAcpStore();
  const { retry, discard } = store.session(sessionId);
  const restore = useRestore(sessionId);
  const failed = item.status === "failed";
  if (!failed && item.status !== "held") return null;
  return (
    <div className="acp-delivery">
      <span>
        {(failed ? labels.notSent : labels.held) +
          (item.error ? `: ${errorMessage(item.error)}` : "")}
      </span>
      {failed && item.error?.retryable && (
        <button type="button" className="acp-text-button" onClick={() => retry(item.commandId)}>
          {labels.retry}
        </button>
      )}
      {failed && (
        <button
          type="button"
          className="acp-text-button"
          onClick={({ currentTarget }) => {
            const files = encodeLinks(item.content.filter(fileOf));
            if (discard(item.commandId))
              restore(currentTarget, { text: wordsOf(item.content, labels), files });
          }}
        >
          {labels.restore}
        </button>
      )}
      <button
        type="button"
        className="acp-text-button"
        onClick={() =>
          discard(item.commandId) && failed && item.content.forEach(store.files.remove)
        }
      >
        {labels.discard}
      </button>
    </div>
  );
}

export function Compactions({ afterKey }: { afterKey: string | null }): ReactElement {
  const labels = useLabels();
  const here = useContext(BesideContext).compactions.filter((one) => one.afterKey === afterKey);
  return (
    <>
      {here.map(({ id, summary }) => (
        <div key={id} className="acp-compaction">
          <Disclosure
            id={`compaction:${id}`}
            summaryClass="acp-compaction-head"
            summary={labels.compacted}
          >
            <Markdown text={summary} />
          </Disclosure>
        </div>
      ))}
    </>
  );
}
