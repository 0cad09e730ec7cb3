import type { Token } from "marked";
import { memo, useMemo, useState, type ReactElement } from "react";
import { Boundary } from "../shared/boundary.js";
import { runStarts } from "../shared/ranges.js";
import { createStreamLexer } from "./lexer.js";
import { renderToken } from "./tokens.js";

/** Blocks nest in groups of these sizes, so that React and layout skip what has settled. */
const SPANS = [144, 12, 1];

/**
 * Renders untrusted GitHub-flavoured Markdown, and stays cheap while `text` grows.
 * HTML shows as text, links are http, https or mailto, and images load only by `allowImage`.
 *
 * @example
 * <Markdown text={entry.text} />
 */
export function Markdown({ text }: { text: string }): ReactElement {
  return (
    <div className="acp acp-markdown">
      {/* Thousands of nested quotes or lists overflow the lexer's stack. */}
      <Boundary subject={text} fallback={<p className="acp-plain">{text}</p>}>
        <Document text={text} />
      </Boundary>
    </div>
  );
}

function Document({ text }: { text: string }): ReactElement {
  const [lex] = useState(createStreamLexer);
  const blocks = useMemo(() => lex(text), [lex, text]);
  return <Group blocks={blocks} start={0} end={blocks.length} depth={0} />;
}

interface GroupProps {
  blocks: Token[];
  start: number;
  end: number;
  depth: number;
}

const Group = memo(function Blocks({ blocks, start, end, depth }: GroupProps): ReactElement {
  const span = SPANS[depth];
  if (span === undefined) return <>{blocks.slice(start, end).map(renderToken)}</>;
  return (
    <div className="acp-blocks">
      {runStarts(start, end, span).map((from) => (
        <Group
          key={from}
          blocks={blocks}
          start={from}
          end={Math.min(from + span, end)}
          depth={depth + 1}
        />
      ))}
    </div>
  );
}, endsWithSameBlock);

/** Blocks settle in order, so a group whose last block is unchanged is unchanged. */
function endsWithSameBlock(before: GroupProps, after: GroupProps): boolean {
  return before.blocks[before.end - 1] === after.blocks[after.end - 1];
}
