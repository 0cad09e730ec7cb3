import type { Lexer, Tokens } from "marked";

const CELL = /((?:\\.|[^|])*)(?:\||$)/g;
/** Models seldom escape a bar inside code or math. */
const CELL_WITH_BARS = /((?:\\.|`[^`]*`|\$[^\s$][^$]*\$|[^|])*)(?:\||$)/g;

/**
 * The cells of a row. A short row stays short, as filling each to the width of the head would let
 * a small text make a huge table. What a long row has too much stays in its last cell.
 */
export function rowCells(line: string, head: Tokens.Table, lexer: Lexer): Tokens.TableCell[] {
  const width = head.header.length;
  let cells = split(line, CELL);
  if (cells.length > width) cells = split(line, CELL_WITH_BARS);
  if (cells.length > width) cells.push(cells.splice(width - 1).join("|"));
  return cells.map((cell, column) => {
    const text = cell.trim().replaceAll("\\|", "|");
    return { text, tokens: lexer.inline(text), header: false, align: head.align[column] ?? null };
  });
}

function split(line: string, cell: RegExp): string[] {
  const matches = [...line.trim().replace(/^\|/, "").matchAll(cell)];
  return matches.filter(([whole]) => whole !== "").map(([, text]) => text!);
}
