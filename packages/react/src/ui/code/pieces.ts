import type { Span } from "./highlighter.js";

/** A piece ends at a line's end past the first length, and past the next even inside a function. */
const LENGTH = { least: 500, indented: 2000, most: 8000 };

export interface Piece {
  text: string;
  spans: Span[];
}

/**
 * Returns a function from code to runs of whole lines, each coloured and laid out apart. While the
 * code grows, only the last is coloured again. Where a piece ends depends only on the code up to
 * there, so streamed code looks as it would have if it had come whole.
 */
export function createPieces(
  highlight: (code: string) => Span[] | undefined,
): (code: string) => Piece[] {
  let finished: Piece[] = [];
  /** Their text, and the character after it, which had a say in where the last one ends. */
  let read = "";

  const pieceOf = (text: string): Piece => ({ text, spans: highlight(text) ?? [{ text }] });

  function pieceAt(code: string, start: number): Piece | undefined {
    for (let from = start + LENGTH.least; ;) {
      const end = code.indexOf("\n", from) + 1;
      if (end === 0 || end === code.length) return undefined;
      const length = end - start;
      from = end;
      if (length < LENGTH.indented && /\s/.test(code[end]!)) continue;
      // The colours start afresh with each piece, so none may end inside a string or a comment.
      const text = code.slice(start, end);
      if (length > LENGTH.most || !highlight(`${text} `)?.at(-1)?.syntax) return pieceOf(text);
      from += LENGTH.least;
    }
  }

  return (code) => {
    if (code.slice(0, read.length) !== read) [finished, read] = [[], ""];
    let start = Math.max(read.length - 1, 0);
    for (let piece; (piece = pieceAt(code, start));) {
      finished.push(piece);
      start += piece.text.length;
      read = code.slice(0, start + 1);
    }
    return [...finished, pieceOf(code.slice(start))];
  };
}
