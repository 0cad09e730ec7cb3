import { useMemo, useState, type ReactElement } from "react";
import { Boundary } from "../shared/boundary.js";
import { createStreamLexer } from "./lexer.js";
import { Runs } from "./runs.js";
import { renderToken } from "./tokens.js";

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
  return <Runs items={blocks} render={renderToken} box="div" />;
}
