import type { MarkedToken, Token } from "marked";

export interface MathToken {
  type: "math";
  raw: string;
  tex: string;
  display: boolean;
  /** False for a block whose closing mark has not come. */
  closed: boolean;
}

export interface FootnoteToken {
  type: "footnote";
  raw: string;
  label: string;
  tokens: Token[];
}

export interface DetailsToken {
  type: "details";
  raw: string;
  summary: Token[];
  tokens: Token[];
}

/** Every token that our dialect gives. */
export type AnyToken =
  | MarkedToken
  | MathToken
  | FootnoteToken
  | DetailsToken
  | { type: "footnoteMark"; raw: string; label: string }
  | { type: "callout"; raw: string; kind: string }
  | { type: "sub" | "sup" | "kbd"; raw: string; tokens: Token[] }
  /** A block that is past a limit, and shows as it was written. */
  | { type: "plain"; raw: string }
  /** Where a very long line is laid out, and lexed, in two parts. */
  | { type: "wrap"; raw: "" };

export function textToken(text: string): Token {
  return { type: "text", raw: text, text, escaped: false };
}

export function rawText(tokens: Token[]): string {
  return tokens.map((token) => token.raw).join("");
}

export function endsLine(token: Token | undefined): boolean {
  return token?.type === "br" || token?.type === "wrap";
}
