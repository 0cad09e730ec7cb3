/** Which part of a changed line has changed, and how to show a change that has no look of its own. */
import type { DiffLine } from "./diff-lines.js";

export interface Change {
  /** The changed characters, counted after the line's sign. */
  from: number;
  to: number;
  /** Matches the changed characters that are invisible, and so have to be spelt out. */
  unseen?: RegExp;
}

/** Controls, odd spaces and what has no width. Scripts and emoji need their joiners. */
const HIDDEN = /(?![\t ]|(?<=\P{ASCII})[\u200c\u200d])[\p{Cc}\p{Cf}\p{Z}]/gu;
const BLANK = /[\s\p{Cc}\p{Default_Ignorable_Code_Point}]/gu;
const BLANK_OR_NOT_ASCII = /[^!-~]/gu;
/** Cyrillic and Greek letters, quotes and dashes that are drawn like ASCII. */
const LOOK_ALIKE = /[аеорсухіјѕАВЕКМНОРСТХІЈЅοΑΒΕΖΗΙΚΜΝΟΡΤΥΧ‘’“”‐‑‒–−]/gu;
const SYMBOLS: Record<string, string> = { " ": "·", "\t": "→", "\r": "␍" };

export function spellOut(text: string, unseen: RegExp = HIDDEN): string {
  return text.replace(
    unseen,
    (char) => SYMBOLS[char] ?? `\\u{${char.codePointAt(0)!.toString(16)}}`,
  );
}

/** The change in each added or removed line that has a counterpart, or ends in blanks. */
export function changesOf(lines: DiffLine[]): Map<DiffLine, Change> {
  const changes = new Map<DiffLine, Change>();
  for (const block of changedBlocks(lines)) {
    for (const [removed, added] of pairs(block)) {
      changes.set(removed, changeIn(bodyOf(removed), bodyOf(added)));
      changes.set(added, changeIn(bodyOf(added), bodyOf(removed)));
    }
    for (const line of block) {
      const body = bodyOf(line);
      const from = body.trimEnd().length;
      if (!changes.has(line) && from < body.length)
        changes.set(line, { from, to: body.length, unseen: BLANK });
    }
  }
  return changes;
}

export function bodyOf(line: DiffLine): string {
  return line.text.slice(1);
}

function changedBlocks(lines: DiffLine[]): DiffLine[][] {
  const blocks: DiffLine[][] = [[]];
  for (const line of lines) {
    if (line.kind === "context") blocks.push([]);
    else if (line.kind !== "note") blocks.at(-1)!.push(line);
  }
  return blocks;
}

/** Lines that look the same are a pair. The others pair up in order, if there are as many of each. */
function pairs(block: DiffLine[]): [DiffLine, DiffLine][] {
  const removed = new Set(block.filter(({ kind }) => kind === "removed"));
  const byLook = new Map<string, DiffLine[]>();
  for (const line of [...removed].reverse()) {
    const look = lookOf(bodyOf(line));
    if (!byLook.get(look)?.push(line)) byLook.set(look, [line]);
  }
  const found: [DiffLine, DiffLine][] = [];
  const added: DiffLine[] = [];
  for (const line of block.filter(({ kind }) => kind === "added")) {
    const twin = byLook.get(lookOf(bodyOf(line)))?.pop();
    if (twin && removed.delete(twin)) found.push([twin, line]);
    else added.push(line);
  }
  if (removed.size !== added.length) return found;
  return found.concat([...removed].map((line, index) => [line, added[index]!]));
}

function lookOf(text: string): string {
  return text.normalize("NFKC").replace(BLANK, "");
}

function changeIn(text: string, other: string): Change {
  const [own, theirs] = [Array.from(text), Array.from(other)];
  const shortest = Math.min(own.length, theirs.length);
  let start = 0;
  while (start < shortest && own[start] === theirs[start]) start++;
  let end = 0;
  while (start + end < shortest && own.at(-1 - end) === theirs.at(-1 - end)) end++;
  const [part, otherPart] = [own, theirs].map((chars) =>
    chars.slice(start, chars.length - end).join(""),
  ) as [string, string];
  const from = own.slice(0, start).join("").length;
  const to = from + part.length;

  if (text.replace(BLANK, "") === other.replace(BLANK, "")) return { from, to, unseen: BLANK };
  const alike =
    lookOf(text) === lookOf(other) ||
    swapsLookAlike(part, otherPart) ||
    swapsLookAlike(otherPart, part);
  if (alike) return { from, to, unseen: BLANK_OR_NOT_ASCII };
  // Beside a change that shows, blanks that came or went at the end still would not.
  const blanks = (line: string): string => line.slice(line.trimEnd().length);
  return { from, to, unseen: blanks(text) === blanks(other) ? undefined : HIDDEN_OR_LAST_BLANKS };
}

const HIDDEN_OR_LAST_BLANKS = new RegExp(String.raw`${HIDDEN.source}|\s(?=\s{0,80}$)`, "gu");

function swapsLookAlike(odd: string, plain: string): boolean {
  if (odd.length !== plain.length || /\P{ASCII}/u.test(plain)) return false;
  return Array.from(odd.replace(LOOK_ALIKE, "\0")).every(
    (char, at) => char === "\0" || char === plain[at],
  );
}
