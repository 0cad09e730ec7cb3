import { SugarHigh, tokenize } from "sugar-high/core";
import { lang, languages } from "sugar-high/lang";

/** A stretch of code in one colour. */
export interface Span {
  text: string;
  /** Absent for plain text. */
  syntax?: string;
}

/** Names that models and files use, and that the library does not know. */
const ALIASES = new Map(
  Object.entries({
    js: "mjs cjs",
    ts: "mts cts",
    c: "h",
    cpp: "hpp objc objective-c",
    sh: "console shell-session shellscript fish",
    json: "json5 jsonl",
    html: "svg",
    css: "less sass",
    toml: "ini",
    sql: "postgresql postgres mysql sqlite psql",
  }).flatMap(([known, names]) => names.split(" ").map((name) => [name, known])),
);
const COLOURED = new Set(["keyword", "string", "class", "property", "entity", "comment"]);
/** Such code is minified or data, and colouring it would cost an element for every few bytes. */
const LONG_LINE = /^.{2000}/m;

/** The spans of `code`, which together are exactly `code`. Undefined for an unknown language. */
export function highlight(code: string, language: string): Span[] | undefined {
  // A file's path stands for its extension, as does "ts:src/app.ts".
  const name = language
    .toLowerCase()
    .split(/[./\\]/)
    .at(-1)!;
  const id = lang(ALIASES.get(name) ?? name);
  if (!id || id === "plaintext" || LONG_LINE.test(code)) return undefined;
  if (id === "diff") return code.split(/(?<=\n)/).map(diffLine);

  const spans: Span[] = [];
  for (const [type, text] of tokenize(code, languages.find((one) => one.id === id)?.config)) {
    const kind = SugarHigh.TokenTypes[type]!;
    const syntax = COLOURED.has(kind) ? kind : undefined;
    const last = spans.at(-1);
    if (last && last.syntax === syntax) last.text += text;
    else spans.push({ text, syntax });
  }
  // Colour is not worth a changed character.
  return spans.map(({ text }) => text).join("") === code ? spans : undefined;
}

function diffLine(text: string): Span {
  return { text, syntax: { "+": "added", "-": "removed", "@": "comment" }[text[0]!] };
}
