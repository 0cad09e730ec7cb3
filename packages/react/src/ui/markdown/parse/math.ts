import type { TokenizerExtension } from "marked";
import type { MathToken } from "./tokens.js";

/** Inline math is on one line and no longer than this, so an opening mark is soon known as text. */
export const INLINE_MATH_LENGTH = 600;

const BODY = `{1,${INLINE_MATH_LENGTH}}?`;
const INLINE_FORMS = [
  String.raw`\$\$(?!\$)(?<doubled>[^\n\x60]${BODY})\$\$(?!\$)`,
  String.raw`\\\((?<round>.${BODY})\\\)`,
  // In "\[1\]" the backslashes only escape the brackets.
  String.raw`\\\[(?= |[^\]\n]{0,40}[\^_=+<>{]|\\[a-z])(?<square>.${BODY})\\\]`,
  String.raw`\$ (?=[^\n$]{0,40}(?:\\[a-z]|\^))(?<spaced>[^\n$\x60]${BODY}) \$(?![\w{$])`,
  // What stands around the marks tells math from "$5 and $6" and from "$HOME/$USER".
  String.raw`\$(?![\s$]|[\d.,]+ \p{L}{2})(?<single>(?:[^\n$\x60\\]|\\.)${BODY})(?<![\s(])\$(?![\w{$])`,
].join("|");
const INLINE_MATH = new RegExp(`^(?:${INLINE_FORMS})`, "u");
export const ANY_INLINE_MATH = new RegExp(INLINE_FORMS, "gu");

export const inlineMath: TokenizerExtension = {
  name: "math",
  level: "inline",
  start(source) {
    // Plain text ends at each of the other marks anyway, so the search need not pass them.
    const at = source.search(/[$\\[`*\n]/);
    return source[at] === "$" ? at : undefined;
  },
  tokenizer(source, before): MathToken | undefined {
    const match = INLINE_MATH.exec(source);
    if (!match) return undefined;
    const { doubled, round, square, spaced, single } = match.groups!;
    // As in "US$", "5$" and "$$$".
    if ((single ?? spaced ?? doubled) && /[a-z\d$]/i.test(before.at(-1)?.raw.at(-1) ?? ""))
      return undefined;
    const tex = doubled ?? round ?? square ?? spaced ?? single!;
    return { type: "math", raw: match[0], tex, display: square !== undefined, closed: true };
  },
};

const ENVIRONMENT = String.raw`\\begin\{((?:equation|align|gather|multline)\*?)\}`;
/** A mark that is alone on its line, or that TeX follows with no closing mark on that line. */
export const MATH_BLOCK_START = String.raw`(?:\$\$(?!.*\$\$)|\\\[(?!.*\\\]))(?=.*\n)(?= *\n|.*(?:\\[a-z]|[=^]))|${ENVIRONMENT}`;
const OPENING = new RegExp(`^ {0,3}(?:${MATH_BLOCK_START})`);
/** A mark that is never closed must not take the rest of the message with it. */
const PROSE_AFTER_BLANK_LINE = String.raw`(?<!\n)(?=\n\n+[^\\^_=$\n]+(?:\n|$))`;

export const blockMath: TokenizerExtension = {
  name: "math",
  level: "block",
  tokenizer(source): MathToken | undefined {
    const opening = OPENING.exec(source);
    if (!opening) return alone(source);
    const [mark, environment] = opening;
    const closer = environment ? `\\end{${environment}}` : mark.endsWith("$") ? "$$" : "\\]";
    const end = new RegExp(`${closer.replace(/\W/g, "\\$&")}|${PROSE_AFTER_BLANK_LINE}|$`, "g");
    end.lastIndex = mark.length;
    const { index, 0: closing } = end.exec(source)!;
    const raw = source.slice(0, index + closing.length);
    const tex = environment ? raw : source.slice(mark.length, index);
    return { type: "math", raw, tex: tex.trim(), display: true, closed: closing !== "" };
  },
};

/** `$$…$$` that is a paragraph of its own. */
function alone(source: string): MathToken | undefined {
  const [raw, tex] = /^ {0,3}\$\$((?:[^$\n]|\\\$)+)\$\$ *(?=\n|$)/.exec(source) ?? [];
  return raw && tex ? { type: "math", raw, tex, display: true, closed: true } : undefined;
}
