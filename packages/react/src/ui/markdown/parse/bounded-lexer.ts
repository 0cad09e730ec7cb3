/**
 * marked searches ahead from each mark, and reads a text again for each level that it nests in. On
 * odd input that costs the square of its length. This keeps both within a bound.
 */
import { Lexer } from "marked";
import type { Token, Tokens, TokensList } from "marked";
import { paragraphEnd } from "./extensions.js";
import { textToken } from "./tokens.js";
import { lexInWindows } from "./windows.js";

const DEEPEST = { block: 16, inline: 8 };

export class BoundedLexer extends Lexer {
  #depth = 0;
  #tooDeep = false;
  /** What the last search of the text in hand found, and how much text comes after it. */
  #end: { left: number; atOurBlock: boolean } | undefined;

  override blockTokens(source: string, tokens?: Token[], clipped?: boolean): Token[];
  override blockTokens(source: string, tokens?: TokensList, clipped?: boolean): TokensList;
  override blockTokens(source: string, tokens: Token[] = [], clipped = false): Token[] {
    if (this.#depth > DEEPEST.block) {
      this.#tooDeep = true;
      tokens.push({ type: "plain", raw: source });
      return tokens;
    }
    const outerEnd = this.#end;
    this.#end = undefined;
    this.#depth++;
    super.blockTokens(source, tokens, clipped);
    this.#depth--;
    this.#end = outerEnd;
    if (this.#depth === 0 && this.#tooDeep) {
      tokens.forEach((block, at) => {
        if (holdsPlain(block)) tokens[at] = { type: "plain", raw: block.raw };
      });
    }
    return tokens;
  }

  override inlineTokens(source: string, tokens: Token[] = []): Token[] {
    if (this.#depth > DEEPEST.inline) return [textToken(source)];
    this.#depth++;
    lexInWindows(source, tokens, (part, into) => super.inlineTokens(part, into));
    this.#depth--;
    return tokens;
  }

  /** Where one of our blocks starts before the next blank line. Many paragraphs share one search. */
  nextBlockStart(rest: string): number | undefined {
    if (!this.#end || this.#end.left >= rest.length) {
      const { at, atOurBlock } = paragraphEnd(rest);
      this.#end = { left: rest.length - at, atOurBlock };
    }
    return this.#end.atOurBlock ? rest.length - this.#end.left : undefined;
  }
}

function holdsPlain(token: Token): boolean {
  const { type, items, tokens } = token as Tokens.Generic;
  return type === "plain" || ((items ?? tokens ?? []) as Token[]).some(holdsPlain);
}
