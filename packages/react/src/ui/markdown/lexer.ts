import { Lexer, type Links, type Token, type TokensList } from "marked";

interface Progress {
  /** The text so far. */
  source: string;
  /** The blocks that no further text can change. */
  settled: Token[];
  /** The link definitions in those blocks. */
  links: Links;
  /** The text after those blocks, without `code`. */
  tail: string;
  /** When the tail starts with a code fence: the lines that were taken out after the fence. */
  code: string;
}

const START: Progress = { source: "", settled: [], links: {}, tail: "", code: "" };

/** A last `\r` stays, as its `\n` may come with the next chunk. */
const LINE_END = /\r\n|\r(?!$)/g;
const FENCE = /^(?:```|~~~)/;
/** A closing fence, the line before it and the line after it. */
const KEPT_CODE_LINES = 3;

/**
 * Returns a function from a text to its blocks. While each text extends the one before, only the
 * unsettled tail is lexed again, and settled blocks keep their identity.
 */
export function createStreamLexer(): (text: string) => Token[] {
  let progress = START;

  function advance(from: Progress, source: string): Token[] {
    const tail = (from.tail + source.slice(from.source.length)).replace(LINE_END, "\n");
    const tokens = lex(tail, from.links);
    // A definition can turn text into a link in a block that had settled.
    const defines = count(tokens.links) > count(from.links);
    if (defines && from !== START) return advance(START, source);
    if (tokens[0]?.type === "code") tokens[0].text = from.code + String(tokens[0].text);

    const cut = settledCount(tokens);
    const rest = rawText(tokens.slice(cut));
    // Nothing settles on a definition that may itself still change.
    const settles = cut > 0 && tail.endsWith(rest) && !(defines && count(lex(rest, {}).links) > 0);
    if (settles) {
      const settled = from.settled.concat(withoutSpace(tokens.slice(0, cut)));
      progress = { source, settled, links: tokens.links, tail: rest, code: "" };
    } else {
      progress = { ...from, source, tail };
      if (tokens.length === 1 && isFence(tokens[0])) progress = setCodeAside(progress);
    }
    return from.settled.concat(withoutSpace(tokens));
  }

  return (text) =>
    advance(text.slice(0, progress.source.length) === progress.source ? progress : START, text);
}

function lex(text: string, links: Links): TokensList {
  const lexer = new Lexer({ gfm: true, breaks: true });
  Object.assign(lexer.tokens.links, links);
  return lexer.lex(text);
}

/**
 * All before a block is settled once the block's first line is whole, if it is a fence or follows
 * a blank line. Until then it can still join the block before: "2" may become "2. item".
 */
function settledCount(tokens: Token[]): number {
  const index = tokens.findLastIndex(
    (token, at) =>
      token.type !== "space" &&
      (isFence(token) || isBlankLine(tokens[at - 1])) &&
      (token.raw.includes("\n") || tokens[at + 1]?.raw.includes("\n")),
  );
  return Math.max(index, 0);
}

/** One code block can be most of a message, and its whole lines need no second reading. */
function setCodeAside(progress: Progress): Progress {
  const [fence = "", ...lines] = progress.tail.split(/(?<=\n)/);
  return {
    ...progress,
    tail: fence + lines.slice(-KEPT_CODE_LINES).join(""),
    code: progress.code + lines.slice(0, -KEPT_CODE_LINES).join(""),
  };
}

function isFence(token: Token | undefined): boolean {
  return token?.type === "code" && FENCE.test(token.raw);
}

function isBlankLine(token: Token | undefined): boolean {
  return token?.type === "space" && token.raw.endsWith("\n\n");
}

function withoutSpace(tokens: Token[]): Token[] {
  return tokens.filter((token) => token.type !== "space");
}

function rawText(tokens: Token[]): string {
  return tokens.map((token) => token.raw).join("");
}

function count(links: Links): number {
  return Object.keys(links).length;
}
