import type { Token } from "marked";

const FENCE = /^(?:```|~~~)/;
/** Enough for a table's head and its first row. */
const TELLING_LINES = /^(?:.*\n){3}/;

/** How many of these blocks no further text can change. */
export function settledCount(tokens: Token[]): number {
  const index = tokens.findLastIndex(
    (token, at) => token.type !== "space" && standsApart(token, tokens[at - 1], tokens[at + 1]),
  );
  return Math.max(index, 0);
}

/**
 * A fence, or a block after a blank line, is sure once its first line is whole. Until then it can
 * still join the block before: "2" may become "2. item". Any other takes a few lines.
 */
function standsApart(token: Token, before?: Token, after?: Token): boolean {
  if (isFence(token) || isBlankLine(before)) {
    return token.raw.includes("\n") || after?.raw.includes("\n") === true;
  }
  // Alone, its first line could be read as another kind of block.
  if (before?.type === "paragraph" && token.type === "paragraph") return false;
  // A definition's title can run over any number of lines.
  return before?.type !== "def" && TELLING_LINES.test(token.raw);
}

export function isFence(token: Token): boolean {
  return token.type === "code" && FENCE.test(token.raw);
}

function isBlankLine(token: Token | undefined): boolean {
  return token?.type === "space" && token.raw.endsWith("\n\n");
}
