import { decodeHTMLStrict } from "entities/decode";
import type { MarkedToken, Token, Tokens } from "marked";
import { createElement, Fragment, type ReactElement, type ReactNode } from "react";
import { useLabels } from "../options.js";
import { ScrollBox } from "../shared/scroll-box.js";
import { Status } from "../shared/status.js";
import { CodeBlock } from "./code-block.js";
import { Image, Link } from "./links.js";
import { Runs } from "./runs.js";

const PLAIN_LINES = 12;

/** Tokens become elements and text nodes. Nothing is ever parsed as HTML. */
export function renderToken(generic: Token, key: number): ReactNode {
  // Only extensions add other types, and the lexer has none.
  const token = generic as MarkedToken;
  switch (token.type) {
    case "paragraph":
      return <Paragraph key={key} tokens={token.tokens} />;
    case "heading":
      return createElement(
        // The page owns h1.
        `h${Math.min(token.depth + 1, 6)}`,
        { key },
        token.tokens.map(renderToken),
      );
    case "blockquote":
      return (
        <blockquote key={key}>
          <Runs items={token.tokens} render={renderToken} />
        </blockquote>
      );
    case "list":
      return <List key={key} list={token} />;
    case "list_item":
      return (
        <li key={key} className={token.task ? "acp-task" : undefined}>
          {token.tokens.map(renderToken)}
        </li>
      );
    case "checkbox":
      return <Status key={key} name={token.checked ? "completed" : "pending"} iconOnly />;
    case "table":
      return <Table key={key} table={token} />;
    case "code":
      return <CodeBlock key={key} code={token.text} language={token.lang?.split(/\s/)[0]} />;
    case "hr":
      return <hr key={key} />;
    case "br":
      return <br key={key} />;
    case "strong":
    case "em":
    case "del":
      return createElement(token.type, { key }, token.tokens.map(renderToken));
    case "codespan":
      return <code key={key}>{token.text}</code>;
    case "link":
      return (
        <Link key={key} href={token.autolink ? token.href : decodeHTMLStrict(token.href)}>
          {token.autolink ? token.text : token.tokens.map(renderToken)}
        </Link>
      );
    case "image":
      return (
        <Image key={key} src={decodeHTMLStrict(token.href)} alt={decodeHTMLStrict(token.text)} />
      );
    case "text":
      return token.tokens ? (
        <Fragment key={key}>{token.tokens.map(renderToken)}</Fragment>
      ) : (
        decodeHTMLStrict(token.text)
      );
    case "html":
      return token.block ? (
        <p key={key} className="acp-plain">
          {token.text.trimEnd()}
        </p>
      ) : (
        token.text
      );
    case "escape":
      return token.text;
    case "space":
    case "def":
      return null;
  }
}

/** The lines after the first few are laid out apart, so a chunk costs only the last. */
function Paragraph({ tokens }: { tokens: Token[] }): ReactElement {
  const ends = lineEnds(tokens).slice(PLAIN_LINES - 1);
  const lastTokens = ends.slice(1).map((end) => tokens[end - 1]);
  const renderLine = (_: unknown, line: number): ReactNode =>
    tokens.slice(ends[line], ends[line + 1]).map(renderToken);
  return (
    <p>
      {tokens.slice(0, ends[0]).map(renderToken)}
      {lastTokens.length > 0 && <Runs items={lastTokens} render={renderLine} box="span" />}
    </p>
  );
}

function lineEnds(tokens: Token[]): number[] {
  const ends: number[] = [];
  for (let end = 1; end <= tokens.length; end++) {
    if (end === tokens.length || tokens[end - 1]?.type === "br") ends.push(end);
  }
  return ends;
}

function List({ list }: { list: Tokens.List }): ReactElement {
  const items = <Runs items={list.items} render={renderToken} />;
  return list.ordered ? <ol start={Number(list.start)}>{items}</ol> : <ul>{items}</ul>;
}

function Table({ table }: { table: Tokens.Table }): ReactElement {
  return (
    <ScrollBox className="acp-table" label={useLabels().table}>
      <table>
        <thead>
          <tr>{table.header.map(renderCell)}</tr>
        </thead>
        <tbody>
          <Runs items={table.rows} render={(cells) => <tr>{cells.map(renderCell)}</tr>} />
        </tbody>
      </table>
    </ScrollBox>
  );
}

function renderCell(cell: Tokens.TableCell, key: number): ReactElement {
  return createElement(
    cell.header && cell.text ? "th" : "td",
    { key, "data-align": cell.align },
    cell.tokens.map(renderToken),
  );
}
