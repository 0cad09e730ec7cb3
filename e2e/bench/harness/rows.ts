export type Target = { atMost: number } | { atLeast: number };

/** One line of the table. */
export interface Row {
  work: string;
  /** What was measured, with its units. */
  figures: string;
  /** The number that the target is about. */
  result?: number;
  /** Written after the result and the target. The default is `×`. */
  unit?: string;
  target?: Target;
}

/** The default export of a `*.bench.ts` file. */
export type Benchmark = () => Promise<Row[]>;

const DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** Three significant digits: a benchmark has no more. */
export function figure(value: number): string {
  return DIGITS.format(value);
}

export function duration(ms: number): string {
  if (ms < 1) return `${figure(ms * 1000)} µs`;
  return ms < 1000 ? `${figure(ms)} ms` : `${figure(ms / 1000)} s`;
}

export function size(bytes: number): string {
  return bytes < 1e6 ? `${figure(bytes / 1e3)} kB` : `${figure(bytes / 1e6)} MB`;
}

/** One of several measurements that share a target. */
export interface Case {
  name: string;
  ratio: number;
  /** What was measured, with its units. */
  figures: string;
}

/** One row for all the cases. Its result is the worst of theirs. */
export function worstOf(work: string, target: Target, cases: Case[]): Row {
  const worst = "atMost" in target ? Math.max : Math.min;
  return {
    work,
    figures: cases.map((one) => `${one.name}: ${figure(one.ratio)}× (${one.figures})`).join("; "),
    result: worst(...cases.map(({ ratio }) => ratio)),
    target,
  };
}

function cells({ work, figures, result, unit = "×", target }: Row): string[] {
  const shown = result === undefined ? "" : figure(result) + unit;
  if (!target) return [work, figures, shown, "", ""];
  const value = result ?? NaN;
  const [wanted, met] =
    "atMost" in target
      ? [`≤ ${target.atMost}`, value <= target.atMost]
      : [`≥ ${target.atLeast}`, value >= target.atLeast];
  return [work, figures, shown, wanted + unit, met ? "met" : "**missed**"];
}

export function table(rows: Row[]): string {
  const head = ["Work", "Figures", "Result", "Target", ""];
  const lines = [head, head.map(() => "---"), ...rows.map(cells)];
  return lines.map((line) => `| ${line.join(" | ")} |`).join("\n");
}
