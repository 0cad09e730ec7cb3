import { Fragment, useRef, useState, type ReactElement, type ReactNode } from "react";
import { useLabels } from "../options.js";
import { KeepSelection } from "../shared/keep-selection.js";
import { Runs } from "../shared/runs.js";
import { lengthOf, slice } from "../shared/text-parts.js";
import { SCREEN_ROWS, type Line } from "./terminal.js";

const PREVIEW_LINES = 5;
const PREVIEW_LINE_LENGTH = 200;

interface PreviewProps {
  lines: readonly Line[];
  /** How many of the lines there are to show. */
  height: number;
  growing: boolean;
}

/** The first lines of some output, or the last while it is `growing`, and a button for the rest. */
export function Preview({ lines, height, growing }: PreviewProps): ReactElement {
  const [whole, setWhole] = useState(false);
  const box = useRef<HTMLPreElement>(null);
  const count = Math.min(height, PREVIEW_LINES);
  const first = growing ? height - count : 0;
  const kept = lines.slice(first, first + count);
  const settled = Math.max(Math.min(lines.length - SCREEN_ROWS, height - 1), 0);
  return (
    <div className="acp-preview">
      <pre ref={box} dir="ltr" translate="no">
        {whole ? (
          <KeepSelection within={box}>
            <Runs
              items={lines}
              end={settled}
              render={(line) => [renderLine(line), "\n"]}
              box="span"
            />
            {renderLines(lines.slice(settled, height), settled)}
          </KeepSelection>
        ) : (
          renderLines(kept.map(clip), first)
        )}
      </pre>
      {(count < height || kept.some((line) => clip(line) !== line)) && (
        <MoreButton hidden={height - count} whole={whole} onChange={setWhole} />
      )}
    </div>
  );
}

function renderLines(lines: Line[], firstRow: number): ReactNode {
  return lines.map((line, index) => (
    <Fragment key={firstRow + index}>
      {index > 0 && "\n"}
      {renderLine(line)}
    </Fragment>
  ));
}

function renderLine(line: Line): ReactNode {
  return line.map(({ text, style }, index) => {
    // A cut, or text printed over other text, may leave half of a surrogate pair.
    const whole = text.replace(/\p{Surrogate}/gu, "");
    return style ? (
      <span key={index} style={style}>
        {whole}
      </span>
    ) : (
      whole
    );
  });
}

function clip(line: Line): Line {
  if (lengthOf(line) <= PREVIEW_LINE_LENGTH) return line;
  return [...slice(line, 0, PREVIEW_LINE_LENGTH - 1), { text: "…" }];
}

interface MoreButtonProps {
  hidden: number;
  whole: boolean;
  onChange: (whole: boolean) => void;
}

export function MoreButton({ hidden, whole, onChange }: MoreButtonProps): ReactElement {
  const labels = useLabels();
  const more = hidden > 0 ? labels.moreLines(hidden) : labels.showAll;
  return (
    <button
      type="button"
      className="acp-text-button acp-more"
      aria-expanded={whole}
      onClick={() => onChange(!whole)}
    >
      {whole ? labels.showLess : more}
    </button>
  );
}
