import { useMemo, useState, type ReactElement, type ReactNode } from "react";
import type { ToolContent } from "tantra-acp/client";
import { useLabels } from "../options.js";
import { Icon } from "../shared/icon.js";
import { revealInvisible } from "../shared/text.js";
import { DiffBody } from "./diff-body.js";
import { parseDiff, type DiffLine } from "./diff-lines.js";
import { MoreButton } from "./preview.js";

type DiffContent = Extract<ToolContent, { type: "diff" }>;

/** More than a text preview gets, because context takes three lines on each side of a change. */
const PREVIEW_LINES = 16;

/** The diffs among a tool's content. `exact` is for approvals: nothing is folded or invisible. */
export function Diffs(props: {
  content: readonly ToolContent[] | null | undefined;
  exact?: boolean;
}): ReactElement {
  const diffs = props.content?.filter((item) => item.type === "diff");
  return (
    <>
      {diffs?.map((diff, index) => (
        <Diff key={index} diff={diff} exact={props.exact ?? false} />
      ))}
    </>
  );
}

function Diff({ diff, exact }: { diff: DiffContent; exact: boolean }): ReactElement {
  const patch = diff.patch?.text;
  const files = useMemo(() => (patch ? parseDiff(patch) : []), [patch]);
  // The list of changes has the real paths, but only the patch says which lines belong to which.
  const changes = new Set(diff.changes);
  const sections = files.map(({ path = "", ...file }) => {
    const candidates = [...changes];
    const change =
      candidates.find((one) => one.path === path) ??
      candidates.find((one) => one.path.endsWith(`/${path}`) || diff.changes.length === 1);
    if (change) changes.delete(change);
    return { path, ...change, ...file };
  });
  return (
    <>
      {[...sections, ...changes].map((file, index) => (
        <File key={index} {...file} exact={exact} />
      ))}
    </>
  );
}

interface FileProps {
  path: string;
  oldPath?: string;
  operation?: string;
  lines?: DiffLine[];
  modes?: string;
  exact: boolean;
}

function File(props: FileProps): ReactElement {
  const { path, oldPath, operation, lines = [], modes, exact } = props;
  const labels = useLabels();
  const [whole, setWhole] = useState(false);
  const hidden = exact ? 0 : lines.length - PREVIEW_LINES;
  const count = (kind: DiffLine["kind"]): number =>
    lines.filter((line) => line.kind === kind).length;
  const show = (text: string): string => (exact ? revealInvisible(text) : text);

  return (
    <div className="acp-diff" translate="no">
      <div className="acp-diff-head">
        <Icon name="file" />
        <span className="acp-diff-path">
          {breakAtSlashes(show(oldPath ? `${oldPath} → ${path}` : path))}
        </span>
        {operation && operation !== "modify" && (
          <span className="acp-tag">{labels.fileOperation(operation)}</span>
        )}
        {modes && <span className="acp-tag">{modes}</span>}
        {count("added") > 0 && <span data-kind="added">+{count("added")}</span>}
        {count("removed") > 0 && <span data-kind="removed">−{count("removed")}</span>}
      </div>
      <DiffBody
        lines={lines}
        count={hidden > 0 && !whole ? PREVIEW_LINES : lines.length}
        path={path}
        exact={exact}
      />
      {hidden > 0 && <MoreButton hidden={hidden} whole={whole} onChange={setWhole} />}
    </div>
  );
}

/** A long path then wraps between its folders, and not inside the file's name. */
function breakAtSlashes(path: string): ReactNode {
  return path.split(/(?<=\/)/).map((part, index) => [part, <wbr key={index} />]);
}
