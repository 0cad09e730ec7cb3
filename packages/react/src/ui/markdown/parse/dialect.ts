/** Markdown as models write it: marked's GitHub flavour, less what misreads their text. */
import { Marked, Tokenizer } from "marked";
import type { Lexer, Links, Token, Tokens, TokensList } from "marked";
import { BoundedLexer } from "./bounded-lexer.js";
import { extensions, paragraphEnd } from "./extensions.js";
import { wrapLongLines } from "./long-lines.js";
import { ANY_INLINE_MATH } from "./math.js";
import { rowCells } from "./table.js";
import { closeUnfinished } from "./unfinished.js";

const CJK = String.raw`\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{scx=Hang}`;
const CJK_LETTER = new RegExp(`[${CJK}]`, "u");
/** As in `2*3*4`, `x**2` and the two stars of a glob. */
const LITERAL_STARS = /(?<=[a-z\d])(?:\*(?=[a-z\d])|\*\*(?=\d))|(?<=\/)\*\*?(?=\/|\.\w)/gi;
/** CommonMark does not close `**Note:**text`, which languages without spaces write all the time. */
const PUNCTUATION_BEFORE_CLOSER = new RegExp(
  String.raw`(?<=[^\s*])(?![*_~])[\p{P}\p{S}](?=\*\*\p{L}|(?:\*{1,3}|~~)[${CJK}])`,
  "gu",
);

/** marked would look for an underline from each line of a list item to the item's end. */
const UNDERLINED = /^(?:.+\n){1,8}? {0,3}(?:=+|-+)[ \t]*(?:\n|$)/;
/** marked reads a quote again each time that its marks resume after a line without one. */
const QUOTE = /^(?:(?: {0,3}>[^\n]*\n?)+(?:(?! {0,3}>)[^\n]+\n?)*){1,3}/;
/** marked copies an item's text to add each line, so past this length a new paragraph starts. */
const LONG_ITEM_TEXT = 5000;

class ModelTokenizer extends Tokenizer {
  override emStrong(
    source: string,
    masked: string,
    before = "",
  ): Tokens.Em | Tokens.Strong | undefined {
    const mark = source[0];
    if ((mark !== "*" && mark !== "_") || masked.at(-source.length) !== mark) return undefined;
    return super.emStrong(source, masked, mark === "*" ? asWordBreak(before) : before);
  }

  /** One tilde means "about", or a range. */
  override del(source: string, masked: string, before = ""): Tokens.Del | undefined {
    return source.startsWith("~~") ? super.del(source, masked, asWordBreak(before)) : undefined;
  }

  /** A line of `=` or `-` inside a formula underlines nothing. */
  override lheading(source: string): Tokens.Heading | undefined {
    const [lines] = UNDERLINED.exec(source) ?? [];
    return lines && !paragraphEnd(lines).atOurBlock ? super.lheading(source) : undefined;
  }

  override blockquote(source: string): Tokens.Blockquote | undefined {
    const [lines] = QUOTE.exec(source) ?? [];
    return lines ? super.blockquote(lines) : undefined;
  }

  override paragraph(source: string): Tokens.Paragraph | undefined {
    return super.paragraph(this.#beforeOurBlock(source));
  }

  override text(source: string): Tokens.Text | undefined {
    const { lastToken } = this.lexer.state;
    if (lastToken?.type === "text" && lastToken.raw.length > LONG_ITEM_TEXT) {
      Object.assign(lastToken, { type: "paragraph" });
    }
    return super.text(this.#beforeOurBlock(source));
  }

  override html(source: string): Tokens.HTML | undefined {
    return /^<br ?\/?>/i.test(source) ? undefined : super.html(source);
  }

  override table(source: string): Tokens.Table | undefined {
    const [headLines] = /^.*\n[ |:-]+(?:\n|$)/.exec(source) ?? [];
    const head = headLines === undefined ? undefined : super.table(headLines);
    const whole = head && this.rules.block.table.exec(source);
    if (!head || !whole) return head;
    const lines = (whole[3] ?? "").split("\n").filter((line) => line.trim() !== "");
    const rows = lines.map((line) => rowCells(line, head, this.lexer));
    return { ...head, raw: whole[0].replace(/(?<!\n)\n+$/, ""), rows };
  }

  #beforeOurBlock(source: string): string {
    return source.slice(0, (this.lexer as BoundedLexer).nextBlockStart(source));
  }
}

function asWordBreak(character: string): string {
  return CJK_LETTER.test(character) ? " " : character;
}

/** Emphasis is paired up in a copy of the text, in which these parts read as letters. */
function emStrongMask(source: string): string {
  if (!/[*_~]/.test(source)) return source;
  const letters = (part: string): string => "a".repeat(part.length);
  return source
    .replace(LITERAL_STARS, letters)
    .replace(ANY_INLINE_MATH, (math) => math.replace(/[*_~]/g, letters))
    .replace(PUNCTUATION_BEFORE_CLOSER, letters);
}

const OPTIONS = {
  ...new Marked({ gfm: true, breaks: true, extensions, hooks: { emStrongMask } }).defaults,
  tokenizer: new ModelTokenizer(),
};

/** The blocks of a text. If it is `growing`, its open syntax counts as closed. */
export function lex(source: string, links: Links = {}, growing = false): TokensList {
  const text = source.replace(/\r\n?/g, "\n");
  const lexer = new BoundedLexer(OPTIONS);
  Object.assign(lexer.tokens.links, links);
  lexer.blockTokens(text, lexer.tokens);
  const open = growing ? runAtEnd(text, lexer) : undefined;
  for (const run of lexer.inlineQueue) {
    const lexInline = (inline: string, tokens?: Token[]): Token[] => {
      // A tag that was left open ends with its block.
      Object.assign(lexer.state, { inLink: false, inRawBlock: false });
      return lexer.inlineTokens(inline, tokens);
    };
    if (run !== open) lexInline(run.src, run.tokens);
    else for (const token of closeUnfinished(run.src, text, lexInline)) run.tokens.push(token);
  }
  for (const block of lexer.tokens) {
    if (block.type === "paragraph") block.tokens = wrapLongLines(block.tokens ?? []);
  }
  return lexer.tokens;
}

/** The inline text that the next chunk may add to. */
function runAtEnd(text: string, { inlineQueue }: Lexer): Lexer["inlineQueue"][number] | undefined {
  const run = inlineQueue.at(-1);
  const lastLine = run?.src.slice(run.src.lastIndexOf("\n") + 1).trim();
  const written = text.trimEnd();
  const blankLineFollows = /\n.*\n/.test(text.slice(written.length));
  return lastLine && written.endsWith(lastLine) && !blankLineFollows ? run : undefined;
}
