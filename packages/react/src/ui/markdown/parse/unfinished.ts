/**
 * The end of a text that is still arriving. Syntax that has begun is shown as what it will most
 * likely be, and marks that could still become anything wait for the next chunk.
 */
import type { Token } from "marked";
import { INLINE_MATH_LENGTH } from "./math.js";
import { rawText, textToken } from "./tokens.js";

/** The marks of quotes and list items, then any that could begin a block or end a fence. */
const ONLY_MARKS =
  /^(?:[\s>]|[-+*] |\d{1,9}[.)] )*(?:[-+*_=~`#|:$\\ ]*|\d{1,9}[.)]|\[[ xX]?\]? ?|\\\[ *|\\b[a-z]*(?:\{[a-z*]*)?|\[![a-zA-Z]*|`{3,}[\w+#-]+)$/;
/** Not on the first line, where a number is more often the answer than the start of a list. */
const ITEM_NUMBER = /^\s*\d{1,3}$/;
const DEFINITION = /^\[[^\]^]+\]:(?: \S*(?: (?:["'(].*)?)?)?$/;
const DETAILS_TAG =
  /^<\/?(?:d[a-z]*|details [a-z]*|details(?: open)?>.*|s(?:u[a-z]*)?|summary>.*)?$/;
const TABLE_ROW = /^[\s>]*\|/;
/** A longer line is none of the above. */
const SHORT_LINE = 200;

/** The text without the last lines, if it is too early to tell what block they are. */
export function withoutUnfinishedLines(text: string): string {
  const lineBefore = (start: number): number =>
    start < 2 ? 0 : text.lastIndexOf("\n", start - 2) + 1;
  const last = text.lastIndexOf("\n") + 1;
  const second = lineBefore(last);
  const third = lineBefore(second);
  const line = text.slice(last);
  const above = text.slice(second, last);
  const undecided =
    line.length < SHORT_LINE &&
    (ONLY_MARKS.test(line) ||
      DEFINITION.test(line) ||
      DETAILS_TAG.test(line) ||
      (last > 0 && ITEM_NUMBER.test(line)));

  // A table is known by its second line, and `<details>` by its summary.
  const afterRow = TABLE_ROW.test(above);
  const afterHead = afterRow && !text.slice(third, second).includes("|");
  if (undecided && (afterHead || /^<details(?: open)?>\s*$/.test(above)))
    return text.slice(0, second);
  return undecided || (TABLE_ROW.test(line) && !above.includes("|")) ? text.slice(0, last) : text;
}

/** Half of an emoji, an entity or a tag; or marks that could open or close anything. */
const LAST_MARKS =
  /(?:\p{Surrogate}|&#?\w{0,8}|<\/?(?:br? ?\/?|s|su[bp]?|kb?d?|ht?t?p?s?)?|(?:[*_~`\\]|\$(?![*_~])){1,6}|(?<!\S)!|!?\[)$/u;

const EMPHASIS = [
  String.raw`(?<![a-zA-Z\d*/])\*{2,3}(?=[^\s*])`,
  String.raw`(?<![a-zA-Z\d*/])\*(?=[\p{L}\p{N}\p{EPres}\p{Pi}\p{Ps}"'¿¡\x60\\]|\$\w|$)`,
  // Chinese needs no space after a Latin word.
  String.raw`\*\*(?=[^\P{L}a-zA-Z])`,
  String.raw`(?<![\w*])\*{2,3}$`,
  String.raw`(?<![\p{L}\p{N}_])_{1,3}(?![a-z]+__)(?=[\p{L}"“(*\x60]|$)`,
  String.raw`~~(?=[^\s~]|$)`,
].join("|");

const OPENER = new RegExp(
  [
    String.raw`(?<code>\x60+)`,
    `(?<emphasis>${EMPHASIS})`,
    String.raw`(?<bracket>(?<![a-zA-Z\d\]])!?\[|\[(?=\^|\[\d|[^[\]]{1,100}\]\())`,
    String.raw`(?<math>\$\$|(?<![a-zA-Z\d])\$(?=[a-zA-Z](?![a-zA-Z_]{2})|[a-zA-Z]_\w\b|[-\\([|]|[a-z]+\(|(?:\d* )?[^\s$]*[\\^]|[^\s$]*=))`,
    String.raw`(?<address><(?=https?:|$))`,
  ].join("|"),
  "gu",
);
/** A label, and as much of an address as has come. */
const PARTIAL_LINK =
  /^((?:[^[\]]|\[[^[\]]*(?:\]|$))*?)(?:\](?:\((?:[^()]|\([^()]*\))*(?:\([^()]*)?|\[[^\]]*)?)?$/;
/** A note, a callout or a source's number, which may keep its brackets or lose them. */
const NO_LABEL = /^(?:[\^!]|\[?\d{1,3}\]?$)/;
/** Past this, an opening mark is taken for text. */
const LONGEST_SPAN = 2000;
/** Each open mark inside another lexes the rest again. */
const MOST_OPEN_MARKS = 4;

type LexInline = (source: string) => Token[];

/** The tokens of the inline `source` that `text` ends with. */
export function closeUnfinished(source: string, text: string, lexInline: LexInline): Token[] {
  if (/(?<!<br)\s$/.test(text)) return closeFirst(lexInline(source), lexInline);
  const whole = lexInline(source);
  // What a closing mark has just completed is whole, unless the mark is half of a longer one.
  const complete = /^(?:math|codespan|escape)$/.test(whole.at(-1)?.type ?? "");
  const sure = complete ? source : source.slice(0, -20) + source.slice(-20).replace(LAST_MARKS, "");
  const tokens = closeFirst(sure === source ? whole : lexInline(sure), lexInline);
  return withoutLastLink(tokens);
}

/** An opening mark that is left in plain text has no partner yet. It takes all that follows. */
function closeFirst(tokens: Token[], lexInline: LexInline, depth = 0): Token[] {
  if (depth === MOST_OPEN_MARKS) return tokens;
  const inside: LexInline = (source) => closeFirst(lexInline(source), lexInline, depth + 1);
  let from = tokens.length;
  for (let length = 0; from > 0 && length < LONGEST_SPAN;) length += tokens[--from]!.raw.length;
  for (let index = from; index < tokens.length; index++) {
    const { type, raw } = tokens[index]!;
    const after = (): string => rawText(tokens.slice(index + 1));
    if (type === "escape" && /[([]/.test(raw) && isOpenMath(after(), raw)) {
      return tokens.slice(0, index);
    }
    if (type === "html" && /^<(?:sub|sup|kbd)>$/.test(raw)) {
      return [
        ...tokens.slice(0, index),
        { type: raw.slice(1, -1), raw, tokens: lexInline(after()) },
      ];
    }
    if (type !== "text") continue;
    const start = Math.max(raw.length - LONGEST_SPAN, 0);
    // In `$\{`, what tells that it is math is in the next token.
    const ahead = tokens[index + 1]?.type === "escape" ? "\\" : "";
    for (const opener of (raw.slice(start) + ahead).matchAll(OPENER)) {
      const at = start + opener.index;
      const closed = close(opener, raw.slice(at + opener[0].length) + after(), inside);
      if (!closed) continue;
      return [
        ...tokens.slice(0, index),
        ...(at > 0 ? [textToken(raw.slice(0, at))] : []),
        ...closed,
      ];
    }
  }
  return tokens;
}

function close(opener: RegExpExecArray, rest: string, inside: LexInline): Token[] | undefined {
  const { code, emphasis, bracket, math } = opener.groups!;
  const raw = opener[0] + rest;
  if (code) return [{ type: "codespan", raw, text: rest }];
  if (math) return isOpenMath(rest, math) ? [] : undefined;
  if (emphasis) {
    if (/^\s/.test(rest)) return undefined;
    const type = emphasis === "~~" ? "del" : emphasis.length === 1 ? "em" : "strong";
    return [{ type, raw, tokens: inside(emphasis.length === 3 ? emphasis[0] + rest : rest) }];
  }
  if (!bracket) return /^https?:\S*$/.test(rest) ? [textToken(rest)] : undefined;
  const label = PARTIAL_LINK.exec(rest)?.[1];
  if (label === undefined) return undefined;
  return bracket === "![" || NO_LABEL.test(label) ? [] : inside(label);
}

/** Half a formula cannot be set, so it waits. */
function isOpenMath(rest: string, mark: string): boolean {
  if (rest.length > INLINE_MATH_LENGTH || /\n|\\\]/.test(rest)) return false;
  // A dollar that two plain words follow is a price or a variable.
  return mark !== "$" || !/^[^\\^{]*\p{L}{2} \p{L}{2}|\$/u.test(rest);
}

/** An address at the very end may be half of one, so it is no link yet. */
function withoutLastLink(tokens: Token[]): Token[] {
  // In "https://example." the dot is not yet part of the link.
  const at = /^[^\s\p{L}]*$/u.test(tokens.at(-1)?.raw ?? "") ? -2 : -1;
  const link = tokens.at(at);
  if (link?.type === "link" && link.autolink && !link.raw.startsWith("<")) {
    return tokens.with(at, textToken(link.raw));
  }
  const last = tokens.at(-1);
  if (!last || !/^(?:strong|em|del)$/.test(last.type) || !("tokens" in last)) return tokens;
  return tokens.with(-1, { ...last, tokens: withoutLastLink(last.tokens ?? []) });
}
