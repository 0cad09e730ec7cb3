import { memo, useMemo, type ReactElement, type ReactNode } from "react";
import { renderSpan, useHighlighter } from "../code/spans.js";
import type { Span } from "../code/highlighter.js";
import { slice } from "../shared/text-parts.js";
import { revealInvisible } from "../shared/text.js";
import { bodyOf, changesOf, spellOut, type Change } from "./diff-changes.js";
import type { DiffLine } from "./diff-lines.js";

interface DiffBodyProps {
  lines: DiffLine[];
  /** How many of them show. */
  count: number;
  path: string;
  /** Spells out invisible characters in every line, and not only where they have changed. */
  exact: boolean;
}

export const DiffBody = memo(function Lines({
  lines,
  count,
  path,
  exact,
}: DiffBodyProps): ReactElement {
  const highlighter = useHighlighter(count > 0);
  const changes = useMemo(() => changesOf(lines), [lines]);
  const shown = lines.slice(0, count);
  const colours = colourLines(shown, (code) => highlighter?.highlight(code, path));

  function renderCode(line: DiffLine): ReactNode {
    const spans = colours.get(line) ?? [{ text: bodyOf(line) }];
    const part = (from: number, to: number, show: (text: string) => string): ReactNode =>
      slice(spans, from, to).map((span, key) => {
        const text = show(span.text);
        return renderSpan({ ...span, text: exact ? revealInvisible(text) : text }, key);
      });
    const withoutCr = (text: string): string => text.replace(/\r$/, "");
    if (line.kind === "context") return part(0, Infinity, withoutCr);
    const change: Change | undefined = changes.get(line);
    if (!change) return part(0, Infinity, spellOut);
    const unchanged = (text: string): string => spellOut(withoutCr(text));
    return (
      <>
        {part(0, change.from, unchanged)}
        {change.to > change.from && (
          <mark>{part(change.from, change.to, (text) => spellOut(text, change.unseen))}</mark>
        )}
        {part(change.to, Infinity, unchanged)}
      </>
    );
  }

  return (
    <>
      {shown.map((line, index) => (
        <div key={index} className="acp-diff-line" data-kind={line.kind} data-number={line.number}>
          <span className="acp-diff-sign">{revealInvisible(line.text.slice(0, 1))}</span>
          {renderCode(line)}
        </div>
      ))}
    </>
  );
});

/** Colours the old and the new text of each hunk apart, as only those are whole code. */
function colourLines(
  lines: DiffLine[],
  highlight: (code: string) => Span[] | undefined,
): Map<DiffLine, Span[]> {
  const hunks: DiffLine[][] = [[]];
  for (const line of lines) {
    if (line.number !== undefined) hunks.at(-1)!.push(line);
    else if (!line.text.startsWith("\\")) hunks.push([]);
  }
  const colours = new Map<DiffLine, Span[]>();
  for (const hunk of hunks) {
    for (const otherSide of ["added", "removed"]) {
      const side = hunk.filter(({ kind }) => kind !== otherSide);
      const spans = side.length > 0 ? highlight(side.map(bodyOf).join("\n")) : undefined;
      if (spans) byLine(spans).forEach((own, row) => colours.set(side[row]!, own));
    }
  }
  return colours;
}

function byLine(spans: Span[]): Span[][] {
  const lines: Span[][] = [[]];
  for (const span of spans) {
    span.text.split("\n").forEach((text, index) => {
      if (index > 0) lines.push([]);
      lines.at(-1)!.push({ ...span, text });
    });
  }
  return lines;
}
