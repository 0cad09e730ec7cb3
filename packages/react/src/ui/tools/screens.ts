import { textOf } from "../shared/text-parts.js";
import type { Terminal } from "./terminal.js";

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
