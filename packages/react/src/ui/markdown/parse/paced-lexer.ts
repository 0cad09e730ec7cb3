import type { Token } from "marked";
import { createStreamLexer } from "./stream-lexer.js";

/** In characters lexed: what a chunk may cost beside its own text, and how much can be saved up. */
const ALLOWANCE = { perChunk: 10_000, most: 200_000 };

export interface Lexed {
  /** The text that the blocks are of. */
  text: string;
  blocks: Token[];
}

/**
 * Some blocks cannot be cut, and are lexed whole for each chunk. When that costs more than the
 * allowance, this skips chunks and gives an older result, unless the newest is wanted `now`.
 */
export function createPacedLexer(): (text: string, growing: boolean, now: boolean) => Lexed {
  let credit = ALLOWANCE.most;
  let last: Lexed = { text: "", blocks: [] };
  const lex = createStreamLexer(undefined, (length) => (credit -= length));

  return (text, growing, now) => {
    credit = Math.min(credit + ALLOWANCE.perChunk, ALLOWANCE.most);
    if (credit < 0 && growing && !now && text.startsWith(last.text)) return last;
    credit = Math.max(credit, 0) + Math.max(text.length - last.text.length, 0);
    return (last = { text, blocks: lex(text, growing) });
  };
}
