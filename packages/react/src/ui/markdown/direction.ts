import type { Token, Tokens } from "marked";

const WORD = /\p{L}[\p{L}\p{M}]*/gu;
const RIGHT_TO_LEFT = /[\p{sc=Hebr}\p{sc=Arab}\p{sc=Syrc}\p{sc=Thaa}\p{sc=Nkoo}\p{sc=Adlm}]/u;
/** Only the start of a block is read, so its direction soon stops changing as it grows. */
const SAMPLE_LENGTH = 200;

/**
 * The direction of most of the words at a block's start, not counting code. `dir="auto"` goes by
 * the first letter alone, and a Hebrew sentence often starts with a name such as "React".
 */
export function directionOf(tokens: Token[], fewestWords = 1): "ltr" | "rtl" | undefined {
  const sample = prose(tokens, "");
  if (fewestWords === 1 && !RIGHT_TO_LEFT.test(sample))
    return /\p{L}/u.test(sample) ? "ltr" : undefined;
  const words = sample.match(WORD) ?? [];
  if (words.length < fewestWords) return undefined;
  // Latin names are common in right-to-left text, and the reverse is rare.
  return words.filter((word) => RIGHT_TO_LEFT.test(word)).length * 3 >= words.length
    ? "rtl"
    : "ltr";
}

function prose(tokens: Token[], before: string): string {
  let text = before;
  for (const token of tokens) {
    if (text.length >= SAMPLE_LENGTH) break;
    const { tokens: inside, items, autolink } = token as Tokens.Generic;
    if (inside ?? items) text = autolink ? text : prose(inside ?? items, text);
    else text += token.type === "text" ? token.raw.slice(0, SAMPLE_LENGTH - text.length) : " ";
  }
  return text;
}
