import type { ReactElement } from "react";
import { onFirstUse } from "../shared/on-first-use.js";

const REFERENCE = /&(?:#(\d+)|#x([\da-f]+)|([a-z][a-z\d]{1,31}));/gi;
/** What models write. The table of all 2,125 names is 18 kB, so it loads when another is met. */
// prettier-ignore
const COMMON = new Map(Object.entries({
  amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: "\u00a0", ensp: "\u2002", emsp: "\u2003",
  copy: "©", reg: "®", trade: "™", sect: "§", euro: "€", pound: "£", yen: "¥", cent: "¢",
  ndash: "–", mdash: "—", hellip: "…", middot: "·", bull: "•", larr: "←", rarr: "→",
  lsquo: "‘", rsquo: "’", ldquo: "“", rdquo: "”", laquo: "«", raquo: "»",
  times: "×", divide: "÷", plusmn: "±", deg: "°", le: "≤", ge: "≥", ne: "≠",
}));

const useAllEntities = onFirstUse(() => import("./all-entities.js"));

/** The text with `&amp;` and its like replaced. A rare one shows as written until the table loads. */
export function useDecoded(text: string): string {
  const all = useAllEntities(hasRareReference(text));
  if (all) return all.decodeHTMLStrict(text);
  return text.replace(REFERENCE, (reference, ...parts: Parts) => decode(parts) ?? reference);
}

export function Decoded({ text }: { text: string }): ReactElement {
  return <>{useDecoded(text)}</>;
}

type Parts = (string | undefined)[];

function hasRareReference(text: string): boolean {
  return [...text.matchAll(REFERENCE)].some((match) => decode(match.slice(1)) === undefined);
}

function decode([decimal, hex, name]: Parts): string | undefined {
  if (name) return COMMON.get(name);
  const code = Number(decimal ?? `0x${hex}`);
  // HTML has its own rules for the numbers of controls and surrogates.
  const character = code <= 0x10ffff ? String.fromCodePoint(code) : undefined;
  return character && /[\t\n\P{C}]/u.test(character) ? character : undefined;
}
