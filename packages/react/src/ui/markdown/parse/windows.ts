import type { Token } from "marked";
import { textToken } from "./tokens.js";

/** Emphasis, code or a link with more marks than this inside it may show as text. */
const SPAN_MARKS = 200;
/** Where a search for a partner or for the line's end can begin. */
const MARK = String.raw`[*_~\x60[\]()<\\$&@!:\n\t]| (?= )|www\.`;
const SPAN = new RegExp(`^(?:[^]*?(?:${MARK}|$)){${SPAN_MARKS}}`);

/**
 * Adds the tokens of an inline text to `tokens`. One with many marks is lexed in windows that overlap
 * by half, so no search goes further than a window, and every span fits inside one.
 */
export function lexInWindows(
  source: string,
  tokens: Token[],
  lex: (source: string, tokens?: Token[]) => Token[],
): void {
  let rest = source;
  while (rest.length > 2 * SPAN_MARKS) {
    const half = spanLength(rest);
    const end = half + spanLength(rest.slice(half));
    if (end === rest.length) break;
    let taken = 0;
    for (const token of lex(rest.slice(0, end))) {
      const kept = token.type === "text" ? toWordEnd(token.raw, half - taken) : token;
      append(tokens, kept);
      taken += kept.raw.length;
      if (taken >= half) break;
    }
    rest = rest.slice(taken);
  }
  lex(rest, tokens);
}

function spanLength(text: string): number {
  return SPAN.exec(text)![0].length;
}

/** A mark reads the same after a space as at the start of a window. */
function toWordEnd(text: string, from: number): Token {
  return textToken(text.slice(0, text.indexOf(" ", from) + 1 || undefined));
}

function append(tokens: Token[], token: Token): void {
  const before = token.type === "text" && tokens.at(-1)?.type === "text" && tokens.pop();
  tokens.push(before ? textToken(before.raw + token.raw) : token);
}
