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

/** Results that span a factor of two make no figure to publish. */
export function isSteady(runs: Row[]): boolean {
  const results = runs.flatMap(({ result }) => result ?? []);
  return results.every((result) => result < 2 * Math.min(...results));
}

/** One row, as each run gave it. The figures are those of the run whose result is the median. */
function cells(runs: Row[]): string[] {
  const sorted = runs.toSorted((a, b) => (a.result ?? 0) - (b.result ?? 0));
  const { work, figures, result, unit = "×", target } = sorted[Math.floor(sorted.length / 2)]!;
  if (result === undefined) return [work, figures, "", "", ""];
  const [least, most] = [sorted[0]!.result!, sorted.at(-1)!.result!];
  const unsteady = isSteady(runs) ? "" : ", **unsteady**";
  const range = runs.length > 1 ? `${figure(least)} to ${figure(most)}${unsteady}` : "";
  return [work, figures, figure(result) + unit, range, target ? verdict(result, unit, target) : ""];
}

function verdict(result: number, unit: string, target: Target): string {
  const [wanted, met] =
    "atMost" in target
      ? [`≤ ${target.atMost}`, result <= target.atMost]
      : [`≥ ${target.atLeast}`, result >= target.atLeast];
  return `${wanted}${unit}, ${met ? "met" : "**missed**"}`;
}

/** The rows that each run of one benchmark gave. */
export type Runs = Row[][];

export function table(benchmarks: Runs[], isShown = (_row: Row[]) => true): string {
  const rows = benchmarks
    .flatMap((runs) => runs[0]!.map((_, index) => runs.map((run) => run[index]!)))
    .filter(isShown)
    .map(cells);
  const head = ["Work", "Figures", "Median", "Range", "Target"];
  return [head, head.map(() => "---"), ...rows].map((line) => `| ${line.join(" | ")} |`).join("\n");
}
