import { join, relative } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { keyOf } from "../../testing/fault-run/protocol.js";
import { isFailure, isUnproven, type Baseline, type Case, type CaseVerdict } from "./cases.js";
import type { FaultsOptions } from "./flags.js";

export const LOG_FOLDER = join(".tantra-acp", "faults");
const REASON_LINES = 8;
/** A test has the worst verdict of its cases. */
const WORST_FIRST = [
  "failed",
  "fails without faults",
  "never fired",
  "ended too soon",
  "passed",
] as const;

interface CaseReport {
  point: string;
  title: string;
  verdict: CaseVerdict;
  reason?: string;
  /** For a failure of `useChat` over HTTP: what its user would have seen, and what cures it. */
  seen?: string;
  cure?: string;
  wireLog?: string;
  rerun?: string;
}

interface TestReport {
  file: string;
  name: string;
  verdict: (typeof WORST_FIRST)[number] | "not tried" | "has faults of its own";
  reason?: string;
  cases: CaseReport[];
}

interface FaultsReport {
  version: 1;
  /** Whether the command exits with 0. */
  ok: boolean;
  /** What went wrong with the run as a whole. */
  problem?: string;
  tests: TestReport[];
}

export function wireLogOf({ number, point }: Case): string {
  return join(LOG_FOLDER, `${number}-${point.id}.log`);
}

export function reportOf(
  baselines: Baseline[],
  cases: Case[],
  options: FaultsOptions,
  problem?: string,
): FaultsReport {
  const tests = baselines.map((baseline): TestReport => {
    const own = cases.filter((one) => one.baseline === baseline);
    const tried = WORST_FIRST.find((wanted) => own.some(({ verdict }) => verdict === wanted));
    return {
      file: relative(".", baseline.test.file),
      name: baseline.test.name,
      verdict: baseline.excluded?.verdict ?? tried ?? "not tried",
      reason: plain(baseline.excluded?.reason),
      cases: own.map((one) => caseReport(one, options)),
    };
  });
  const tried = cases.some(({ verdict }) => verdict === "passed" || verdict === "failed");
  problem ??= tried ? undefined : "No fault was tried to its end.";
  const ok = !problem && !tests.some(({ verdict }) => isFailure(verdict));
  return { version: 1, ok, problem, tests };
}

function caseReport(one: Case, { command }: FaultsOptions): CaseReport {
  const { point, verdict, reason, baseline } = one;
  const report = { point: point.id, title: point.title, verdict, reason: plain(reason) };
  if (!isFailure(verdict)) return report;
  const { runner, name } = baseline.test;
  const flags = [`--runner=${runner}`, `--test=${name}`, `--point=${point.id}`];
  const rerun = ["npx", "tantra-acp", "faults", ...flags, "--", ...command]
    .map(shellWord)
    .join(" ");
  return { ...report, ...(verdict === "failed" && one.advice), wireLog: wireLogOf(one), rerun };
}

function plain(text: string | undefined): string | undefined {
  return text && stripVTControlCharacters(text);
}

function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** The table of tests and points, then each failure, then the totals. */
export function textOf({ tests, problem }: FaultsReport): string {
  const cases = tests.flatMap((test) => test.cases.map((one) => ({ ...one, test })));
  const width = (cells: string[]): number => Math.max(0, ...cells.map(({ length }) => length));
  const verdictWidth = width(cases.map(({ verdict }) => verdict));
  const pointWidth = width(cases.map(({ point }) => point));
  const table = tests.map((test) =>
    [
      keyOf(test),
      ...(test.cases.length === 0 ? [`  ${test.verdict}`, ...indented(test.reason)] : []),
      ...test.cases.map(({ verdict, point, title }) => {
        const shown = verdict === "failed" ? "FAILED" : verdict;
        return `  ${shown.padEnd(verdictWidth)}  ${point.padEnd(pointWidth)}  ${title}`;
      }),
    ].join("\n"),
  );
  const failures = cases
    .filter(({ verdict }) => isFailure(verdict))
    .map(({ test, title, verdict, reason, seen, cure, wireLog, rerun }) =>
      [
        `${isUnproven(verdict) ? verdict.toUpperCase() : "FAILED"} ${keyOf(test)}`,
        verdict === "fails without faults"
          ? "  before any fault, so the test is flaky"
          : `  when ${title}`,
        ...indented(reason),
        ...(seen ? [`  Seen:     ${seen}`, `  Cure:     ${cure}`] : []),
        `  Wire log: ${wireLog}`,
        `  Rerun:    ${rerun}`,
      ].join("\n"),
    );
  const totals = [
    `Tests: ${tally(tests.map(({ verdict }) => verdict))}`,
    `Cases: ${tally(cases.map(({ verdict }) => verdict))}`,
  ];
  return [...table, ...failures, totals.join("\n"), ...(problem ? [problem] : [])].join("\n\n");
}

function indented(reason = ""): string[] {
  const lines = reason.split("\n").filter((line) => line.trim() !== "");
  return lines.slice(0, REASON_LINES).map((line) => `    ${line}`);
}

function tally(verdicts: string[]): string {
  const counts = [...new Set(verdicts)].map(
    (verdict) => `${verdicts.filter((other) => other === verdict).length} ${verdict}`,
  );
  return counts.join(", ") || "none";
}
