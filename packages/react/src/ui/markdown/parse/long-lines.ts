import type { Token } from "marked";
import { textToken } from "./tokens.js";

/** A browser lays out a line as a whole. No paragraph written for a reader is this long. */
export const LONG_LINE = 3000;
/** Before a letter, so that what follows cannot be read as the start of another block. */
const SENTENCE_END = /(?:[.!?] |[。！？])(?=\p{L})/u;
const WORD_END = /[ ，、](?=\p{L})/u;

/** Divides each very long line of a paragraph: after a sentence, or failing that, after a word. */
export function wrapLongLines(tokens: Token[]): Token[] {
  const wrapped: Token[] = [];
  let length = 0;
  for (let token of tokens) {
    for (let at = wrapPoint(token, length); at; at = wrapPoint(token, length)) {
      wrapped.push(textToken(token.raw.slice(0, at)), { type: "wrap", raw: "" });
      token = textToken(token.raw.slice(at));
      length = 0;
    }
    wrapped.push(token);
    length = token.type === "br" ? 0 : length + token.raw.length;
  }
  return wrapped;
}

function wrapPoint({ type, raw }: Token, lengthBefore: number): number | undefined {
  if (type !== "text" || lengthBefore + raw.length < LONG_LINE) return undefined;
  const find = (pattern: RegExp, lineLength: number, span: number): number | undefined => {
    const from = Math.max(lineLength - lengthBefore, 0);
    const to = Math.max(lineLength + span - lengthBefore, 0);
    const match = pattern.exec(raw.slice(from, to));
    return match ? from + match.index + match[0].length : undefined;
  };
  return find(SENTENCE_END, LONG_LINE, LONG_LINE) ?? find(WORD_END, 2 * LONG_LINE, Infinity);
}
