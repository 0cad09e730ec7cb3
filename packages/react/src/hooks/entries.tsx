import { memo, type ComponentType, type ReactNode } from "react";
import type { Entry } from "tantra-acp/client";
import { MemoList, useOrigin } from "../memo-list.js";
import { useEntry } from "./entry.js";
import { useSession } from "./session.js";

/** What `Entries` gives the component that shows one entry. */
export interface EntryRowProps {
  sessionId: string;
  /** For `useEntryInfo`. */
  entryKey: string;
  entry: Entry;
}

export interface EntriesProps {
  sessionId: string | null | undefined;
  /** Define it outside any render, or each render of the parent mounts every row anew. */
  component: ComponentType<EntryRowProps>;
}

const GROUP_SIZES = [4096, 512, 64, 8];

const Row = /* @__PURE__ */ memo(function Row(
  props: Omit<EntryRowProps, "entry"> & Pick<EntriesProps, "component">,
) {
  const { component: Component, sessionId, entryKey } = props;
  const entry = useEntry(sessionId, entryKey);
  return entry && <Component sessionId={sessionId} entryKey={entryKey} entry={entry} />;
});

/**
 * A session's entries, each shown by your component, with no markup around them. A streamed chunk
 * costs the same however long the transcript is.
 *
 * @example
 * const Row = ({ entry }: EntryRowProps) => entry.kind === "agent" && <p>{entry.text}</p>;
 * const Chat = ({ id }: { id: string }) => <Entries sessionId={id} component={Row} />;
 */
export const Entries = /* @__PURE__ */ memo(function Entries({
  sessionId,
  component,
}: EntriesProps): ReactNode {
  const keys = useSession(sessionId, (session) => session.entryKeys);
  const origin = useOrigin(keys);
  if (!sessionId) return null;
  const row = (entryKey: string): ReactNode => (
    <Row key={entryKey} {...{ sessionId, entryKey, component }} />
  );
  return (
    <MemoList
      key={sessionId}
      sizes={GROUP_SIZES}
      start={-origin}
      end={keys.length - origin}
      item={(at) => row(keys[origin + at]!)}
      inputs={({ start, end }) => [component, ...keys.slice(origin + start, origin + end)]}
    />
  );
});
