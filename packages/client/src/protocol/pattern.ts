/**
 * Matches the `pattern` of a form's field. A pattern comes from an agent, and `RegExp` can take
 * exponential time on one, with no way to stop it in a page. So `RegExp` only matches single
 * characters here, and each larger part maps the places where it may start to those where it ends.
 */
type Places = ReadonlySet<number>;
type Part = (starts: Places, search: Search) => Places;

/** Shared by the fields of one form. */
export interface Budget {
  steps: number;
}

interface Search {
  text: string;
  /** Every place between two characters, and both ends. */
  everywhere: Places;
  spend(steps: number): void;
}

/** Enough for ordinary patterns on 100,000 characters, and spent in about a tenth of a second. */
export const PATTERN_STEPS = 1_000_000;
const MAX_PATTERN_LENGTH = 4000;

/** An escape, a class, the start of a group, a quantifier, or any other character. */
const TOKEN =
  /\\[pPu]\{\w[\w=]*\}|\\u[dD][89abAB]\w\w\\u\w{4}|\\u\w{4}|\\x\w\w|\\c\w|\\.|\[(?:\\.|[^\]\\])*\]|\((?:\?(?:<?[=!]|:|<[^>]+>))?|(?:[*+?]|\{\d+(?:,\d*)?\})\??|./gsu;
const QUANTIFIER = /^(?:[*+?]|\{(\d+)(,?)(\d*)\})/;

/** False for what is no regular expression, and for one with a backreference or a modifier. */
export function isCheckablePattern(pattern: string): boolean {
  return compile(pattern) !== undefined;
}

/**
 * Whether the pattern matches anywhere in the text, as in JSON Schema. A text that would take more
 * than the budget does not match. A pattern that cannot be checked is left to the agent that sent it.
 */
export function matchesPattern(pattern: string, text: string, budget: Budget): boolean {
  const whole = compile(pattern);
  if (!whole) return true;
  const spend = (steps: number): void => {
    if ((budget.steps -= steps + 1) < 0) throw new RangeError("Out of steps");
  };
  try {
    spend(text.length);
    const everywhere = new Set([0]);
    let place = 0;
    for (const character of text) everywhere.add((place += character.length));
    return whole(everywhere, { text, everywhere, spend }).size > 0;
  } catch {
    return false;
  }
}

function compile(pattern: string): Part | undefined {
  if (pattern.length > MAX_PATTERN_LENGTH) return undefined;
  // Patterns from other languages often escape more than the Unicode mode allows.
  for (const flags of ["uy", "y"]) {
    try {
      // This throws if the pattern is not valid with these flags.
      RegExp(pattern, flags);
      return alternatives((pattern.match(TOKEN) ?? []).toReversed(), flags);
    } catch {}
  }
  return undefined;
}

/** Takes tokens off the end of the list, up to and including the `)` that closes this group. */
function alternatives(tokens: string[], flags: string): Part {
  const branches: Part[][] = [[]];
  for (let token; (token = tokens.pop()) !== undefined && token !== ")";) {
    const parts = branches.at(-1)!;
    const quantifier = QUANTIFIER.exec(token);
    if (token === "|") branches.push([]);
    else if (quantifier && parts.length > 0) parts.push(repeated(parts.pop()!, quantifier));
    else if (token[0] === "(") parts.push(group(token, alternatives(tokens, flags)));
    else parts.push(single(token, flags));
  }
  return (starts, search) => {
    const ends = new Set<number>();
    for (const parts of branches) {
      const reached = parts.reduce((places, part) => part(places, search), starts);
      search.spend(reached.size);
      for (const end of reached) ends.add(end);
    }
    return ends;
  };
}

/** One character, or an anchor such as `^` or `\b`. */
function single(token: string, flags: string): Part {
  if (/^\\[1-9k]/.test(token)) throw new SyntaxError("A backreference");
  const sticky = new RegExp(token, flags);
  return (starts, search) => {
    search.spend(starts.size);
    const ends = new Set<number>();
    for (const start of starts) {
      sticky.lastIndex = start;
      if (sticky.test(search.text)) ends.add(sticky.lastIndex);
    }
    return ends;
  };
}

function group(opening: string, inner: Part): Part {
  if (!/[=!]$/.test(opening)) return inner;
  const wanted = opening.endsWith("=");
  return (starts, search) => {
    search.spend(starts.size);
    const behind = opening[2] === "<" ? inner(search.everywhere, search) : undefined;
    const holds = (at: number): boolean => behind?.has(at) ?? inner(new Set([at]), search).size > 0;
    return new Set([...starts].filter((at) => holds(at) === wanted));
  };
}

function repeated(part: Part, [sign, least, comma, most]: RegExpExecArray): Part {
  const min = Number(least ?? (sign === "+" ? 1 : 0));
  const max = sign === "?" ? 1 : least && !comma ? min : Number(most || Infinity);
  return (starts, search) => {
    let places = starts;
    for (let count = 0; count < min && places.size > 0; count++) places = part(places, search);
    search.spend(places.size);
    const ends = new Set(places);
    // Going on from a place a second time could reach nothing new.
    for (let count = min; count < max && places.size > 0; count++) {
      places = new Set([...part(places, search)].filter((end) => !ends.has(end)));
      for (const end of places) ends.add(end);
    }
    return ends;
  };
}
