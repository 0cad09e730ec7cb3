/** What models write that GitHub-flavoured Markdown, as marked reads it, does not have. */
import type { Lexer, Token, TokenizerExtension } from "marked";
import { blockMath, inlineMath, MATH_BLOCK_START } from "./math.js";
import { textToken, type AnyToken } from "./tokens.js";

type Build = (match: RegExpExecArray, lexer: Lexer, before: Token[]) => Token | undefined;

function rule(level: "block" | "inline", pattern: RegExp, build: Build): TokenizerExtension {
  return {
    name: pattern.source,
    level,
    tokenizer(source, before) {
      const match = pattern.exec(source);
      return match ? build(match, this.lexer, before) : undefined;
    },
  };
}

const NOTE = String.raw`\[\^([\p{L}\p{N}_.:-]{1,40})\]`;

/** The first line, and any indented ones after it. */
const footnote = rule(
  "block",
  new RegExp(String.raw`^ {0,3}${NOTE}: *(.*(?:\n+(?: {2}|\t).*)*)`, "u"),
  ([raw, label, body], lexer): AnyToken => {
    const tokens = lexer.blockTokens(body!.replace(/^(?: {1,4}|\t)/gm, ""));
    return { type: "footnote", raw, label: label!, tokens };
  },
);

const footnoteMark = rule(
  "inline",
  new RegExp(`^${NOTE}(?!\\()`, "u"),
  ([raw, label]): AnyToken => ({ type: "footnoteMark", raw, label: label! }),
);

const details = rule(
  "block",
  /^<details(?: open)?>\s*<summary>(.*?)<\/summary>/,
  ({ 0: head, 1: summary, input }, lexer): AnyToken => {
    const rest = input.slice(head.length);
    const closer = detailsCloser(rest);
    const body = rest.slice(0, closer?.index);
    return {
      type: "details",
      raw: head + body + (closer?.[0] ?? ""),
      summary: lexer.inline(summary!.replace(/<\/?(?:b|strong)>/g, "**")),
      tokens: lexer.blockTokens(body),
    };
  },
);

function detailsCloser(body: string): RegExpExecArray | undefined {
  let open = 1;
  for (const tag of body.matchAll(/<\/details>|^<details(?: open)?>/gm)) {
    open += tag[0] === "</details>" ? -1 : 1;
    if (open === 0) return tag;
  }
  return undefined;
}

const callout = rule(
  "inline",
  /^\[!(NOTE|TIP|IMPORTANT|WARNING|CAUTION)\]\s*/i,
  ([raw, kind], _lexer, before): AnyToken | undefined =>
    before.length === 0 ? { type: "callout", raw, kind: kind!.toLowerCase() } : undefined,
);

const lineBreak = rule("inline", /^<br ?\/?>\n?/i, ([raw]) => ({ type: "br", raw }));

/** These tags say what Markdown cannot. With an attribute they are text, like any other HTML. */
const tagPair = rule(
  "inline",
  /^<(sub|sup|kbd)>(.{1,200}?)<\/\1>/,
  ([raw, type, inside], lexer) => ({ type: type!, raw, tokens: lexer.inlineTokens(inside!) }),
);

/** `__init__.py` and `__main__` are names, and not bold. */
const dunder = rule(
  "inline",
  /^__(?:[a-z]+__(?=\.\w|[(/])|(?:init|main|name|proto|pycache)__)/,
  ([raw]) => textToken(raw),
);

/** `handlers[kind](event)` is a call, and as a link it would lose its brackets. */
const indexedCall = rule("inline", /^\[\w{1,40}\]\(\w{0,40}\)/, ([raw], _lexer, before) =>
  /[a-z\d\]]/i.test(before.at(-1)?.raw.at(-1) ?? "") ? textToken(raw) : undefined,
);

/** Chinese, Japanese and Korean go on after an address with no space. A path may hold them too. */
const addressBeforeCjk = rule(
  "inline",
  /^(?:https?:\/\/|www\.)(?:[!-;=-~]{0,2000}?[a-z\d](?=[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Hang}])|[^\s<]{1,2000}?(?=[、-〿！-／：-？]))/u,
  ([address], lexer) => {
    const [beforePunctuation = ""] = address.split(/[、-〿！-／：-？]/);
    return lexer.state.inLink ? undefined : lexer.tokenizer.url(beforePunctuation);
  },
);

/** Our blocks may follow a paragraph with no blank line, and math may open after its colon. */
const PARAGRAPH_END = new RegExp(
  String.raw`(?<blank>\n\n)|\n(?= {0,3}(?:${NOTE}:|${MATH_BLOCK_START}|\$\$[^$\n]+\$\$ *(?:\n|$)))|[:：] ?(?=\$\$\n)`,
  "u",
);

export function paragraphEnd(source: string): { at: number; atOurBlock: boolean } {
  const end = PARAGRAPH_END.exec(source);
  if (!end) return { at: source.length, atOurBlock: false };
  return end.groups?.blank
    ? { at: end.index, atOurBlock: false }
    : { at: end.index + end[0].length, atOurBlock: true };
}

export const extensions: TokenizerExtension[] = [
  blockMath,
  footnote,
  details,
  inlineMath,
  footnoteMark,
  callout,
  lineBreak,
  tagPair,
  dunder,
  indexedCall,
  addressBeforeCjk,
];
