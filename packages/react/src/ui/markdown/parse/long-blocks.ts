/**
 * One block can be most of a message. So its finished lines are cut from the text that is lexed
 * again, and what they gave is joined to the rest afterwards.
 */
import type { MarkedToken, Token, Tokens } from "marked";
import { isFence, settledCount } from "./blocks.js";
import { INLINE_MATH_LENGTH } from "./math.js";
import { rawText } from "./tokens.js";

export interface Cut {
  /** The block, with only what the cut lines gave. */
  head: Token;
  /** The text of the cut lines. */
  text: string;
  /** Stands in for the cut lines, so that the rest is still read as this block. */
  lead: string;
}

/** The last may be the closing fence, and blank lines before that are special. */
const KEPT_CODE_LINES = 3;
const TABLE_HEAD_LINES = 2;
/** What could still become emphasis, code, a link or a tag, were its other half to follow. */
const OPENER = /[*~]\S|(?<![\p{L}\d])_\S|`|<[^\s\d=]|\[(?![^[\]]*\][^([:])/u;

/** Cuts what no further line can change from a block of whole lines. */
export function cutBlock(token: Token): Cut | undefined {
  const block = token as MarkedToken;
  switch (block.type) {
    case "code":
      return isFence(block) ? cutCode(block) : undefined;
    case "list":
      return cutList(block);
    case "table":
      return cutTable(block);
    case "blockquote":
      return cutQuote(block);
    case "paragraph":
      return cutParagraph(block);
    default:
      return undefined;
  }
}

function cutCode(code: Tokens.Code): Cut {
  const [lead = "", ...lines] = linesOf(code.raw);
  const text = lines.slice(0, -KEPT_CODE_LINES).join("");
  return { head: { ...code, text }, text: lead + text, lead };
}

function cutTable(table: Tokens.Table): Cut {
  const text = firstLines(table.raw, TABLE_HEAD_LINES + table.rows.length);
  return { head: table, text, lead: firstLines(text, TABLE_HEAD_LINES) };
}

function cutList(list: Tokens.List): Cut {
  const items = list.items.slice(0, -1);
  // Its text is set so far in that no item can nest under it.
  const lead = `${/\S+/.exec(list.raw)?.[0]}    x\n${list.loose ? "\n" : ""}`;
  return { head: { ...list, items }, text: rawText(items), lead };
}

function cutQuote(quote: Tokens.Blockquote): Cut | undefined {
  const tokens = quote.tokens.slice(0, settledCount(quote.tokens));
  const inside = rawText(tokens);
  const text = firstLines(quote.raw, linesOf(inside).length);
  const marked = !/^[^>]/m.test(quote.raw) && text.replace(/^> ?/gm, "") === inside;
  return marked ? { head: { ...quote, tokens }, text, lead: "" } : undefined;
}

function cutParagraph(paragraph: Tokens.Paragraph): Cut {
  const open = paragraph.tokens.findIndex(isOpen);
  const closed = open < 0 ? paragraph.tokens : paragraph.tokens.slice(0, open);
  const tokens = closed.slice(0, lastCut(closed, paragraph.raw));
  return { head: { ...paragraph, tokens }, text: rawText(tokens), lead: "x\n" };
}

/** After the last line end, or after the last wrap that the rest of its line cannot undo. */
function lastCut(tokens: Token[], paragraph: string): number {
  let cut = 0;
  let length = 0;
  tokens.forEach(({ type, raw }, index) => {
    length += raw.length;
    if (type === "br" && raw.endsWith("\n")) cut = index + 1;
    // Math may yet close around a wrap, and a line with a bar may become the head of a table.
    const sure = type === "wrap" && paragraph.length - length > 2 * INLINE_MATH_LENGTH;
    if (sure && paragraph.lastIndexOf("|", length) < 0) cut = index + 1;
  });
  return cut;
}

function isOpen(token: Token): boolean {
  if (token.type === "text") return OPENER.test(token.raw);
  if (token.type === "link" || token.type === "image") {
    if (token.raw.endsWith("]")) return true;
  }
  return token.type === "html" || ("tokens" in token && token.tokens?.some(isOpen) === true);
}

function firstLines(text: string, count: number): string {
  return `${text.split("\n", count).join("\n")}\n`;
}

/**
 * Joins a head to the block that its lead began. Gives nothing if the newer text has changed the
 * head too, as a blank line loosens a whole list, and "===" makes a heading of a paragraph.
 */
export function joinBlock(headToken: Token, restToken: Token | undefined): Token | undefined {
  const head = headToken as MarkedToken;
  const rest = restToken as MarkedToken | undefined;
  if (head.type === "code" && rest?.type === "code") {
    return { ...rest, text: head.text + rest.text };
  }
  if (head.type === "list" && rest?.type === "list" && head.loose === rest.loose) {
    return { ...rest, items: head.items.concat(rest.items.slice(1)) };
  }
  if (head.type === "table" && rest?.type === "table") {
    return { ...rest, rows: head.rows.concat(rest.rows) };
  }
  if (head.type === "blockquote" && rest?.type === "blockquote") {
    return { ...rest, tokens: head.tokens.concat(rest.tokens) };
  }
  if (head.type === "paragraph" && rest?.type === "paragraph" && rest.tokens[1]?.type === "br") {
    return { ...rest, tokens: head.tokens.concat(rest.tokens.slice(2)) };
  }
  return undefined;
}

/** Each with its line end. */
function linesOf(text: string): string[] {
  return text.split(/(?<=\n)/);
}
