import { memo, useState, type ComponentType, type ReactNode } from "react";
import type { Entry } from "tantra-acp/client";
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

/**
 * On its way to a row that has changed, React visits all its siblings. So the rows nest in groups of
 * these sizes, and it visits at most eight on each level.
 */
const GROUP_SIZES = [4096, 512, 64, 8];

interface GroupProps {
  sessionId: string;
  component: EntriesProps["component"];
  keys: readonly string[];
  /** The position of the first key. An entry keeps its position when earlier ones are loaded. */
  start: number;
  depth: number;
}

const Row = /* @__PURE__ */ memo(function Row(
  props: Omit<EntryRowProps, "entry"> & Pick<GroupProps, "component">,
) {
  const { component: Component, sessionId, entryKey } = props;
  const entry = useEntry(sessionId, entryKey);
  return entry && <Component sessionId={sessionId} entryKey={entryKey} entry={entry} />;
});

function GroupContent({ keys, start, depth, ...shared }: GroupProps): ReactNode {
  const size = GROUP_SIZES[depth];
  if (!size) return keys.map((key) => <Row key={key} entryKey={key} {...shared} />);
  const groups = [];
  for (let from = Math.floor(start / size) * size; from < start + keys.length; from += size) {
    const first = Math.max(from, start);
    const slice = keys.slice(first - start, from + size - start);
    groups.push(<Group key={from} keys={slice} start={first} depth={depth + 1} {...shared} />);
  }
  return groups;
}

const Group = /* @__PURE__ */ memo(
  GroupContent,
  (old, next) =>
    old.sessionId === next.sessionId &&
    old.component === next.component &&
    old.start === next.start &&
    (old.keys === next.keys ||
      (old.keys.length === next.keys.length && old.keys.every((key, at) => key === next.keys[at]))),
);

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
  // Positions count from the first entry that was shown.
  const [origin, setOrigin] = useState<string>();
  const before = keys.indexOf(origin ?? "");
  if (before < 0 && origin !== keys[0]) setOrigin(keys[0]);
  if (!sessionId) return null;
  const start = -Math.max(before, 0);
  return <Group key={sessionId} {...{ sessionId, component, keys, start }} depth={0} />;
});
