import type { CSSProperties } from "react";
import { lengthOf, slice, textOf } from "../shared/text-parts.js";
import { restyle } from "./terminal-style.js";

export interface StyledText {
  text: string;
  style?: CSSProperties;
}

/** A line that changes is replaced, so one that is the same object looks the same. */
export type Line = readonly StyledText[];

/** The cursor reaches only this many of the last lines. Those above them never change again. */
export const SCREEN_ROWS = 100;
/** A move of the cursor must not turn a few bytes into a huge line. */
const SCREEN_COLUMNS = 200;

/* oxlint-disable no-control-regex -- Control characters are what this file reads. */
/** A control sequence, a string such as a title or a link, another escape, or one control character. */
const CONTROL =
  /\x1b\[([0-?]*)[ -/]*([@-~])|\x1b[\]P_^][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-~]|[\0-\x08\n-\x1f\x7f]/g;
/** The start of a sequence whose end is in the next piece. */
const UNFINISHED = /\x1b(?:\[[0-?]{0,64}[ -/]?|[\]P_^][^\x07\x1b\n]{0,4096}\x1b?|[ -/])?$/;
/* oxlint-enable no-control-regex */

/** What a terminal would show of a program's output, with no limit to a line's length. */
export class Terminal {
  readonly lines: Line[] = [[]];
  #row = 0;
  #column = 0;
  #saved = { row: 0, column: 0 };
  #style: CSSProperties | undefined;
  #unfinished = "";
  /** A line made during this write. Nobody has seen it yet, so it can grow without being copied. */
  #draft: { line: StyledText[]; length: number } | undefined;

  write(piece: string): this {
    const received = this.#unfinished + piece;
    this.#unfinished = UNFINISHED.exec(received)?.[0] ?? "";
    const text = received.slice(0, received.length - this.#unfinished.length);
    let at = 0;
    for (const { 0: control, 1: parameters = "", 2: command, index } of text.matchAll(CONTROL)) {
      this.#print(text.slice(at, index));
      if (command) this.#command(command, parameters);
      else this.#control(control);
      at = index + control.length;
    }
    this.#print(text.slice(at));
    this.#draft = undefined;
    return this;
  }

  /** The number of lines, without the blank ones at the end. */
  get height(): number {
    return this.lines.findLastIndex((line) => textOf(line).trim() !== "") + 1;
  }

  get #line(): Line {
    return this.lines[this.#row]!;
  }

  get #top(): number {
    return Math.max(this.lines.length - SCREEN_ROWS, 0);
  }

  #print(text: string): void {
    if (text === "") return;
    const part = { text, style: this.#style };
    if (this.#draft?.line === this.#line && this.#draft.length === this.#column) {
      append(this.#draft.line, part);
      this.#draft.length += text.length;
    } else {
      this.#replace(this.#column, this.#column + text.length, part);
    }
    this.#column += text.length;
  }

  #replace(from: number, to: number, part: StyledText): void {
    const old = this.#line;
    const gap = { text: " ".repeat(Math.max(from - lengthOf(old), 0)) };
    const line: StyledText[] = [];
    for (const next of [...slice(old, 0, from), gap, part, ...slice(old, to, Infinity)])
      append(line, next);
    this.lines[this.#row] = line;
    this.#draft = { line, length: lengthOf(line) };
  }

  #control(control: string): void {
    if (control === "\n") {
      if (++this.#row === this.lines.length) this.lines.push([]);
      this.#column = 0;
    } else if (control === "\r") this.#column = 0;
    else if (control === "\b") this.#column = Math.max(this.#column - 1, 0);
    else if (control === "\x1b7") this.#command("s", "");
    else if (control === "\x1b8") this.#command("u", "");
    else if (control === "\x1bM") this.#command("A", "");
    else if (control === "\x1bc") this.#eraseScreen(2);
  }

  #command(command: string, parameters: string): void {
    // These switch modes, such as whether the cursor shows.
    if (/^[<-?]/.test(parameters)) return;
    const [first = 0, second = 0] = parameters.split(";").map((value) => Number(value) || 0);
    const count = first || 1;
    switch (command) {
      case "A":
        return this.#move(this.#row - count, this.#column);
      case "B":
        return this.#move(this.#row + count, this.#column);
      case "C":
        return this.#move(this.#row, this.#column + count);
      case "D":
        return this.#move(this.#row, this.#column - count);
      case "E":
        return this.#move(this.#row + count, 0);
      case "F":
        return this.#move(this.#row - count, 0);
      case "G":
        return this.#move(this.#row, count - 1);
      case "H":
      case "f":
        return this.#move(this.#top + count - 1, second - 1);
      case "J":
        return this.#eraseScreen(first);
      case "K":
        return this.#eraseLine(first);
      case "u":
        return this.#move(this.#saved.row, this.#saved.column);
      case "s":
        this.#saved = { row: this.#row, column: this.#column };
        return;
      case "m":
        this.#style = restyle(this.#style, parameters);
    }
  }

  /** The cursor can open one new line at a time. */
  #move(row: number, column: number): void {
    this.#row = Math.min(Math.max(row, this.#top), this.lines.length);
    if (this.#row === this.lines.length) this.lines.push([]);
    this.#column = Math.min(Math.max(column, 0), Math.max(this.#column, SCREEN_COLUMNS));
  }

  /** 0 is from the cursor on, 1 is up to it, and 2 is all. */
  #eraseLine(extent: number): void {
    if (extent === 1) this.#replace(0, this.#column + 1, { text: " ".repeat(this.#column + 1) });
    else this.lines[this.#row] = extent === 0 ? slice(this.#line, 0, this.#column) : [];
  }

  #eraseScreen(extent: number): void {
    if (extent === 2) this.#move(this.#top, 0);
    if (extent !== 0 && extent !== 2) return;
    this.#eraseLine(0);
    for (let row = this.#row + 1; row < this.lines.length; row++) this.lines[row] = [];
  }
}

function append(line: StyledText[], part: StyledText): void {
  const last = line.at(-1);
  if (last && last.style === part.style)
    line[line.length - 1] = { ...last, text: last.text + part.text };
  else if (part.text !== "") line.push(part);
}

type Screen = Pick<Terminal, "lines" | "height">;

/** Joins a call's outputs and leaves out repeats: agents often say the same in two places. */
export function combined(screens: Screen[]): Screen | undefined {
  const shown = distinct(screens);
  return shown.length > 1 ? joined(shown) : shown[0];
}

function distinct(screens: Screen[]): Screen[] {
  const same = (a: Screen, b: Screen): boolean =>
    a.height === b.height && startsWith(a, b) && startsWith(b, a);
  const unique = screens.filter(
    (screen, index) =>
      screen.height > 0 && !screens.slice(0, index).some((other) => same(screen, other)),
  );
  // What was streamed can be just the start of the final output.
  const [first, ...rest] = unique;
  return first && rest.some((screen) => startsWith(screen, first)) ? rest : unique;
}

function startsWith(screen: Screen, start: Screen): boolean {
  const { height } = start;
  if (height > screen.height) return false;
  return start.lines.slice(0, height).every((line, row) => {
    const [own, other] = [textOf(screen.lines[row]!).trimEnd(), textOf(line).trimEnd()];
    return row === height - 1 ? own.startsWith(other) : own === other;
  });
}

function joined(screens: Screen[]): Screen {
  const lines = screens.flatMap((screen) => screen.lines.slice(0, screen.height));
  return { lines, height: lines.length };
}
