/** A number is never shown or run as another: it is kept exactly, or refused with the cause. */

/**
 * Why a text is not taken as a number. `ambiguous`: its dot could separate thousands, as in a German
 * `1.000`. `inexact`: it has more digits than a JavaScript number holds.
 */
export type NumberProblem = "invalid" | "ambiguous" | "inexact";

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const THOUSANDS = /^[+-]?[1-9]\d{0,2}(\.\d{3})+$/;
/** The digits of Arabic and of Persian keyboards. Both runs start at a multiple of 16. */
const EASTERN_DIGIT = /[\u0660-\u0669\u06f0-\u06f9]/g;

/**
 * Reads a number as a person types it: with a dot, or with the decimal mark of their locale, which
 * is all that a phone's keypad has. Pass `null` for a person whose mark is unknown.
 *
 * @example
 * readNumber("1,5", ","); // 1.5
 * readNumber("1.000", ","); // "ambiguous"
 */
export function readNumber(typed: string, decimalMark: string | null): number | NumberProblem {
  const text = typed
    .normalize("NFKC")
    .replace(EASTERN_DIGIT, (digit) => String(digit.charCodeAt(0) % 16))
    .trim();
  if (decimalMark !== "." && THOUSANDS.test(text)) return "ambiguous";
  const literal = text.replace(decimalMark ?? ".", ".");
  if (!DECIMAL.test(literal)) return "invalid";
  return isExact(literal) ? Number(literal) : "inexact";
}

/** Whether a decimal literal, once parsed, is written out as the same number. */
function isExact(literal: string): boolean {
  return significantDigits(literal) === significantDigits(String(Number(literal)));
}

/** Rounding changes these, and a change of notation does not. */
function significantDigits(literal: string): string {
  const digits = literal.replace(/e.*|[-.]/gi, "");
  return /[1-9](?:\d*[1-9])?/.exec(digits)?.[0] ?? (digits === "Infinity" ? digits : "0");
}

/** In JSON: an escape, a quote or a number. */
const TOKEN = /\\.|"|-?\d+(?:\.\d+)?(?:e[+-]?\d+)?/gi;
/** A double holds every number that has at most 15 digits and an exponent of two. */
const MAY_ROUND = /(?:^|[:,[])\s*-?(?:[\d.]{16}|[\d.]{1,15}e[+-]?\d{3})/i;

function replaceNumbers(json: string, replace: (literal: string) => string): string {
  let inString = false;
  return json.replace(TOKEN, (token) => {
    if (token === '"') inString = !inString;
    return inString || token === '"' || token[0] === "\\" ? token : replace(token);
  });
}

/** The numbers in a JSON text, as they are written. The text may be cut short. */
export function numbersIn(json: string): string[] {
  const literals: string[] = [];
  replaceNumbers(json, (literal) => (literals.push(literal), literal));
  return literals;
}

/** The first number in `json` that `JSON.parse` would silently round, such as a 19-digit id. */
export function inexactNumberIn(json: string): string | undefined {
  return MAY_ROUND.test(json) ? numbersIn(json).find((literal) => !isExact(literal)) : undefined;
}

/** `json` with each such number as a string, so that parsing keeps its digits. */
export function keepNumbers(json: string): string {
  if (!MAY_ROUND.test(json)) return json;
  return replaceNumbers(json, (literal) => (isExact(literal) ? literal : `"${literal}"`));
}
