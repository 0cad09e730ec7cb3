import type { Token, Tokens } from "marked";
import { Fragment, useContext, type ReactElement, type ReactNode } from "react";
import { useLabels } from "../options.js";
import { Runs } from "../shared/runs.js";
import { CodeBlock } from "./code-block.js";
import { directionOf } from "./direction.js";
import { ComponentsContext, Element, StreamingContext, type FormulaProps } from "./elements.js";
import { Decoded, useDecoded } from "./entities.js";
import { Footnote, FootnoteMark } from "./footnotes.js";
import { Formula } from "./formula.js";
import { Image, Link } from "./links.js";
import { List } from "./list.js";
import { endsLine, type AnyToken, type MathToken } from "./parse/tokens.js";
import { Table } from "./table.js";

/** The page owns h1. */
const HEADINGS = ["h2", "h3", "h4", "h5", "h6", "h6"] as const;
/** A paragraph's lines after these are laid out apart, so a chunk costs only the last. */
const PLAIN_LINES = 12;

/** Tokens become elements and text nodes. Nothing is ever parsed as HTML. */
export function renderToken(generic: Token, key: number): ReactNode {
  const token = generic as AnyToken;
  switch (token.type) {
    case "paragraph":
      return <Paragraph key={key} tokens={token.tokens} />;
    case "heading":
      return (
        <Element key={key} as={HEADINGS[token.depth - 1]!} dir={directionOf(token.tokens)}>
          {token.tokens.map(renderToken)}
        </Element>
      );
    case "blockquote":
      return (
        <Element key={key} as="blockquote" dir={directionOf(token.tokens)}>
          <Runs items={token.tokens} render={renderToken} />
        </Element>
      );
    case "callout":
      return <Callout key={key} kind={token.kind} />;
    case "details":
      return (
        <Element key={key} as="details" dir={directionOf(token.summary)}>
          <Element as="summary">{token.summary.map(renderToken)}</Element>
          {token.tokens.map(renderToken)}
        </Element>
      );
    case "list":
      return <List key={key} list={token} render={renderToken} />;
    case "checkbox":
      return <Checkbox key={key} checked={token.checked} />;
    case "table":
      return <Table key={key} table={token} render={renderToken} />;
    case "code":
      return <Code key={key} token={token} />;
    case "math":
      return token.closed ? (
        <ChosenFormula key={key} tex={token.tex} display={token.display} />
      ) : (
        <UnclosedMath key={key} token={token} />
      );
    case "footnote":
      return (
        <Footnote key={key} label={token.label} dir={directionOf(token.tokens)}>
          {token.tokens.map(renderToken)}
        </Footnote>
      );
    case "footnoteMark":
      return <FootnoteMark key={key} label={token.label} />;
    case "hr":
    case "br":
      return <Element key={key} as={token.type} />;
    case "strong":
    case "em":
    case "del":
    case "sub":
    case "sup":
    case "kbd":
      return (
        <Element key={key} as={token.type}>
          {token.tokens.map(renderToken)}
        </Element>
      );
    case "codespan":
      return (
        <Element key={key} as="code">
          {token.text}
        </Element>
      );
    case "link":
      return token.autolink ? (
        <Link key={key} address={token.href} text={token.text}>
          {token.text}
        </Link>
      ) : (
        <WrittenLink key={key} token={token} />
      );
    case "image":
      return <WrittenImage key={key} token={token} />;
    case "text":
      if (token.tokens) return <Fragment key={key}>{token.tokens.map(renderToken)}</Fragment>;
      return token.raw.includes("&") ? <Decoded key={key} text={token.raw} /> : token.raw;
    case "html":
      return token.block ? <Source key={key} text={token.text} /> : token.text;
    case "plain":
      return <Source key={key} text={token.raw} />;
    case "escape":
      return token.text;
    case "list_item":
    case "space":
    case "def":
    case "wrap":
      return null;
  }
}

function Paragraph({ tokens }: { tokens: Token[] }): ReactElement {
  const ends = lineEnds(tokens);
  const lastTokens = ends.slice(1).map((end) => tokens[end - 1]);
  const renderLine = (_: unknown, line: number): ReactNode =>
    tokens.slice(ends[line], ends[line + 1]).map(renderToken);
  return (
    <Element as="p" dir={directionOf(tokens)}>
      {tokens.slice(0, ends[0]).map(renderToken)}
      {lastTokens.length > 0 && <Runs items={lastTokens} render={renderLine} box="span" />}
    </Element>
  );
}

/** Where the plain lines end, and then each further one. */
function lineEnds(tokens: Token[]): number[] {
  const ends: number[] = [];
  let lines = 0;
  for (let end = 1; end <= tokens.length; end++) {
    const token = tokens[end - 1];
    if (endsLine(token)) lines += token?.type === "wrap" ? PLAIN_LINES : 1;
    if (end === tokens.length || (endsLine(token) && lines >= PLAIN_LINES)) ends.push(end);
  }
  return ends;
}

function WrittenLink({ token }: { token: Tokens.Link }): ReactElement {
  return (
    <Link address={useDecoded(token.href)} text={token.text}>
      {token.tokens.map(renderToken)}
    </Link>
  );
}

function WrittenImage({ token }: { token: Tokens.Image }): ReactElement {
  return <Image src={useDecoded(token.href)} alt={useDecoded(token.text)} />;
}

function Code({ token }: { token: Tokens.Code }): ReactElement {
  const Chosen = useContext(ComponentsContext).CodeBlock ?? CodeBlock;
  const streaming = useContext(StreamingContext) && isOpenFence(token);
  const language = token.lang?.split(/\s/)[0] || undefined;
  if (language === "math") {
    return streaming ? <AwaitedFormula /> : <ChosenFormula tex={token.text} display />;
  }
  return <Chosen code={token.text} language={language} streaming={streaming} />;
}

function isOpenFence({ raw }: Tokens.Code): boolean {
  const fence = /^ *(`{3,}|~{3,})/.exec(raw)?.[1];
  const lines = raw.trimEnd();
  const lastLine = lines.lastIndexOf("\n");
  return fence !== undefined && (lastLine < 0 || !lines.slice(lastLine).trim().startsWith(fence));
}

function ChosenFormula(props: FormulaProps): ReactElement {
  const Chosen = useContext(ComponentsContext).Formula ?? Formula;
  return <Chosen {...props} />;
}

function UnclosedMath({ token }: { token: MathToken }): ReactElement {
  const streaming = useContext(StreamingContext);
  return streaming ? <AwaitedFormula /> : <Source text={token.raw} />;
}

function AwaitedFormula(): ReactElement {
  return <span className="acp-math acp-math-block" data-waiting />;
}

function Source({ text }: { text: string }): ReactElement {
  return (
    <p className="acp-plain" dir="auto">
      {text.trimEnd()}
    </p>
  );
}

function Callout({ kind }: { kind: string }): ReactElement {
  return (
    <strong className="acp-callout" data-kind={kind}>
      {useLabels().callout(kind)}{" "}
    </strong>
  );
}

function Checkbox({ checked }: { checked: boolean }): ReactElement {
  const labels = useLabels();
  const name = checked ? labels.completed : labels.pending;
  return <Element as="input" type="checkbox" checked={checked} disabled aria-label={name} />;
}
