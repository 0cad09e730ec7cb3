import { useMemo, useRef, type ReactElement } from "react";
import { createPieces, type Piece } from "../code/pieces.js";
import { renderSpan, useHighlighter } from "../code/spans.js";
import { useLabels } from "../options.js";
import { Icon } from "../shared/icon.js";
import { KeepSelection } from "../shared/keep-selection.js";
import { Runs } from "../shared/runs.js";
import { ScrollBox } from "../shared/scroll-box.js";
import { useCopy } from "../shared/use-copy.js";
import type { CodeBlockProps } from "./elements.js";

/**
 * Highlighted code with a Copy button, for a `CodeBlock` of your own to fall back on.
 *
 * @example
 * const Code = (props: CodeBlockProps) =>
 *   props.language === "chart" ? <Chart spec={props.code} /> : <CodeBlock {...props} />;
 */
export function CodeBlock({ code, language }: CodeBlockProps): ReactElement {
  const labels = useLabels();
  const box = useRef<HTMLElement>(null);
  const highlighter = useHighlighter(language !== undefined);
  const piecesOf = useMemo(
    () => createPieces((text) => (language ? highlighter?.highlight(text, language) : undefined)),
    [highlighter, language],
  );
  const pieces = useMemo(() => piecesOf(code), [piecesOf, code]);
  return (
    <div className="acp-code" dir="ltr">
      <div className="acp-code-head">
        <span>{language}</span>
        <CopyButton text={code} />
      </div>
      <ScrollBox className="acp-code-body" label={labels.code}>
        <pre translate="no">
          <code ref={box}>
            <KeepSelection within={box}>
              <Runs items={pieces} render={renderPiece} box="span" />
            </KeepSelection>
          </code>
        </pre>
      </ScrollBox>
    </div>
  );
}

function renderPiece({ spans }: Piece): ReactElement {
  return <span className="acp-blocks">{spans.map(renderSpan)}</span>;
}

function CopyButton({ text }: { text: string }): ReactElement {
  const labels = useLabels();
  const [state, copy] = useCopy(text);
  return (
    <button type="button" className="acp-text-button" onClick={copy}>
      <Icon name={state === "copied" ? "check" : "copy"} />
      <span>{labels[state]}</span>
    </button>
  );
}
