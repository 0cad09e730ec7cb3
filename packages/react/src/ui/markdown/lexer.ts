import { Lexer, type Links, type Token, type TokensList } from "marked";

interface Progress {
  /** The text so far. */
  source: string;
  /** The blocks that no further text can change. */
  settled: Token[];
  /** The link definitions in those blocks. */
  links: Links;
  /** The text after those blocks. */
  tail: string;
}

const START: Progress = { source: "", settled: [], links: {}, tail: "" };

/** A last `\r` stays, as its `\n` may come with the next chunk. */
const LINE_END = /\r\n|\r(?!$)/g;

/**
 * Returns a function from a text to its blocks. While each text extends the one before, only the
 * unsettled tail is lexed again, and settled blocks keep their identity.
 */
export function createStreamLexer(): (text: string) => Token[] {
  let progress = START;

  function advance(from: Progress, text: string): Token[] {
    const tail = (from.tail + text.slice(from.source.length)).replace(LINE_END, "\n");
    const tokens = lex(tail, from.links);
    // A definition can turn text into a link in a block that had settled.
    const defines = count(tokens.links) > count(from.links);
    if (defines && from !== START) return advance(START, text);

    const blocks = from.settled.concat(withoutSpace(tokens));
    const cut = settledCount(tokens);
    const rest = rawText(tokens.slice(cut));
    // Nothing settles on a definition that may itself still change.
    const settles = cut > 0 && tail.endsWith(rest) && !(defines && count(lex(rest, {}).links) > 0);
    if (settles) {
      const settled = from.settled.concat(withoutSpace(tokens.slice(0, cut)));
      progress = { source: text, settled, links: tokens.links, tail: rest };
    } else {
      progress = { ...from, source: text, tail };
    }
    return blocks;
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
 * All before a block is settled once a blank line precedes that block and its first line is whole.
 * Until then it can still join the block before: "2" may become "2. item".
 */
function settledCount(tokens: Token[]): number {
  const index = tokens.findLastIndex(
    (token, at) =>
      token.type !== "space" &&
      isBlankLine(tokens[at - 1]) &&
      (token.raw.includes("\n") || tokens[at + 1]?.raw.includes("\n")),
  );
  return Math.max(index, 0);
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
