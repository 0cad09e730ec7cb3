import { readNumber, type NumberProblem } from "tantra-acp/client";

export function decimalMark(): string {
  return new Intl.NumberFormat().formatToParts(1.5)[1]!.value;
}

/** With the user's decimal mark, so that a German reader does not take 1.125 for a thousand. */
export function numberText(value: number): string {
  return String(value).replace(".", decimalMark());
}

/** Reads a number as this user writes one. */
export function numberIn(text: string): number | NumberProblem {
  return readNumber(text, decimalMark());
}
