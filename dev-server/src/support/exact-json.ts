/** `JSON.parse` silently rounds a number that a double cannot hold, such as a 19-digit id. */

/** A double holds every number that has at most 15 digits and an exponent of two. */
const MAY_BE_INEXACT = /[\d.]{16}|\d[eE][+-]?\d{3}/;
const TOKEN = /\\.|"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g;

/** The first number in `json` that would be read as another. The text may be cut short. */
export function inexactNumberIn(json: string): string | undefined {
  let first: string | undefined;
  replaceInexact(json, (literal) => (first ??= literal));
  return first;
}

/** `json` with each such number as a string, so that parsing keeps its digits. */
export function keepNumbers(json: string): string {
  return replaceInexact(json, (literal) => `"${literal}"`);
}

function replaceInexact(json: string, replace: (literal: string) => string): string {
  if (!MAY_BE_INEXACT.test(json)) return json;
  let inString = false;
  return json.replace(TOKEN, (token) => {
    if (token === '"') inString = !inString;
    const isNumber = !inString && token !== '"' && !token.startsWith("\\");
    return isNumber && digitsOf(token) !== digitsOf(String(Number(token))) ? replace(token) : token;
  });
}

/** A number's significant digits. Rounding changes these, and a change of notation does not. */
function digitsOf(literal: string): string {
  const digits = literal.replace(/[eE].*|[-.]/g, "");
  return /[1-9](?:\d*[1-9])?/.exec(digits)?.[0] ?? (digits === "Infinity" ? digits : "0");
}
