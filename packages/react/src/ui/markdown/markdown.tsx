import type { Token } from "marked";
import { Fragment, useEffect, useMemo, useRef, useState } from "react";
import type { ReactElement, ReactNode, RefObject } from "react";
import { useShallow } from "zustand/react/shallow";
import { useOptions } from "../options.js";
import { Boundary } from "../shared/boundary.js";
import { KeepSelection } from "../shared/keep-selection.js";
import { override } from "../shared/override.js";
import { Runs } from "../shared/runs.js";
import { ComponentsContext, StreamingContext, type MarkdownComponents } from "./elements.js";
import { FootnotesContext } from "./footnotes.js";
import { createPacedLexer } from "./parse/paced-lexer.js";
import type { FootnoteToken } from "./parse/tokens.js";
import { renderToken } from "./render.js";

/** Each new note renders every mark again, so the marks of further notes stay text. */
const MOST_LINKED_NOTES = 200;

let lastKey = 0;

export interface MarkdownProps {
  text: string;
  /** More text may come, so unfinished syntax at the end shows as what it will be. */
  streaming?: boolean;
  /** Replacements for elements, on top of the `markdownComponents` option. */
  components?: MarkdownComponents;
}

/**
 * Renders untrusted Markdown, with code, math and footnotes, and stays cheap while `text` grows.
 * HTML shows as text, links are http, https or mailto, and images load only by `allowImage`.
 *
 * @example
 * <Markdown text={entry.text} streaming={!entry.final} components={{ a: MyLink }} />
 */
export function Markdown(props: MarkdownProps): ReactElement {
  const { text } = props;
  const box = useRef<HTMLDivElement>(null);
  return (
    <div ref={box} className="acp acp-markdown">
      <KeepSelection within={box}>
        {/* An element of the app's may throw. */}
        <Boundary subject={text} fallback={<p className="acp-plain">{text}</p>}>
          <Document {...props} box={box} />
        </Boundary>
      </KeepSelection>
    </div>
  );
}

function Document(props: MarkdownProps & { box: RefObject<Element | null> }): ReactElement {
  const { text, streaming = false, components, box } = props;
  const { markdownComponents } = useOptions();
  const blocks = useBlocks(text, streaming);
  // A new value in either context renders the whole text again, so equal ones are kept.
  const chosen = useShallow((own?: MarkdownComponents) => override(markdownComponents, own))(
    components,
  );
  const footnotes = useShallow(footnoteLabels)(blocks);
  // A browser's translator swaps text nodes for `font` elements, and React would go on writing to the
  // nodes that are gone. A block that has changed is then made anew.
  const isTranslated = box.current?.getElementsByTagName("font").item(0);
  const render = (block: Token, index: number): ReactNode => (
    <Fragment key={isTranslated ? ++lastKey : 0}>{renderToken(block, index)}</Fragment>
  );
  return (
    <ComponentsContext.Provider value={chosen}>
      <StreamingContext.Provider value={streaming}>
        <FootnotesContext.Provider value={footnotes}>
          <Runs items={blocks} render={render} box="div" />
        </FootnotesContext.Provider>
      </StreamingContext.Provider>
    </ComponentsContext.Provider>
  );
}

function footnoteLabels(blocks: Token[]): string[] {
  return blocks
    .filter((block): block is FootnoteToken => block.type === "footnote")
    .slice(0, MOST_LINKED_NOTES)
    .map(({ label }) => label);
}

/** Chunks that were skipped show once the stream has paused for this long. */
const PAUSE_MS = 200;

function useBlocks(text: string, streaming: boolean): Token[] {
  const [lex] = useState(createPacedLexer);
  const [pausedAt, setPausedAt] = useState<string>();
  const paused = pausedAt === text;
  const lexed = useMemo(() => lex(text, streaming, paused), [lex, text, streaming, paused]);
  const behind = lexed.text !== text;
  useEffect(() => {
    if (!behind) return undefined;
    const timer = setTimeout(() => setPausedAt(text), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [behind, text]);
  return lexed.blocks;
}
