import { decodeHTMLStrict } from "entities/decode";
import type { MarkedToken, Token, Tokens } from "marked";
import { createElement, Fragment, type ReactElement, type ReactNode } from "react";
import { useLabels } from "../options.js";
import { ScrollBox } from "../shared/scroll-box.js";
import { Status } from "../shared/status.js";
import { CodeBlock } from "./code-block.js";
import { Image, Link } from "./links.js";

/** Tokens become elements and text nodes. Nothing is ever parsed as HTML. */
export function renderToken(generic: Token, key: number): ReactNode {
  // Only extensions add other types, and the lexer has none.
  const token = generic as MarkedToken;
  switch (token.type) {
    case "paragraph":
      return <p key={key}>{token.tokens.map(renderToken)}</p>;
    case "heading":
      return createElement(
        // The page owns h1.
        `h${Math.min(token.depth + 1, 6)}`,
        { key },
        token.tokens.map(renderToken),
      );
    case "blockquote":
      return <blockquote key={key}>{token.tokens.map(renderToken)}</blockquote>;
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

function List({ list }: { list: Tokens.List }): ReactElement {
  const items = list.items.map(renderToken);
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
          {table.rows.map((cells, row) => (
            <tr key={row}>{cells.map(renderCell)}</tr>
          ))}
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
