import { keyOf } from "../../testing/fault-run/protocol.js";
import type {
  Advice,
  FaultPoint,
  Finding,
  TestIdentity,
} from "../../testing/fault-run/protocol.js";
import type { FaultsOptions } from "./flags.js";

/** A test, as it ran without faults. */
export interface Baseline {
  test: TestIdentity;
  /** By id, each with the number of times that the test passed it. */
  points: Map<string, { point: FaultPoint; passages: number }>;
  accepted: string[];
  /** Why the test is given no faults, if it is not. */
  excluded?: { verdict: "fails without faults" | "has faults of its own"; reason: string };
}

export type CaseVerdict =
  | "passed"
  | "failed"
  | "fails without faults"
  | "never fired"
  | "ended too soon"
  | "not needed"
  | "over budget";

/** The test passed, but says nothing about its fault. */
export function isUnproven(verdict: string): boolean {
  return verdict === "never fired" || verdict === "ended too soon";
}

export function isFailure(verdict: string): boolean {
  return verdict === "failed" || verdict === "fails without faults" || isUnproven(verdict);
}

/** One test with one fault. */
export interface Case {
  number: number;
  baseline: Baseline;
  point: FaultPoint;
  passage: number;
  verdict: CaseVerdict;
  reason?: string;
  advice?: Advice;
}

export function baselinesOf(findings: Finding[]): Baseline[] {
  const baselines = new Map<string, Baseline>();
  for (const finding of findings) {
    const { test } = finding;
    const baseline: Baseline = baselines.get(keyOf(test)) ?? {
      test,
      points: new Map(),
      accepted: [],
    };
    baselines.set(keyOf(test), baseline);
    if (finding.type === "point") {
      const { point } = finding;
      const passages = (baseline.points.get(point.id)?.passages ?? 0) + 1;
      baseline.points.set(point.id, { point, passages });
    } else if (finding.type === "accepted") {
      baseline.accepted.push(finding.what);
    } else if (finding.type === "own_fault") {
      baseline.excluded ??= {
        verdict: "has faults of its own",
        reason: `It calls ${finding.call}.`,
      };
    } else if (finding.type === "ended" && !finding.passed) {
      baseline.excluded = { verdict: "fails without faults", reason: finding.error ?? "" };
    }
  }
  // A test that only has the fixture set up, and never connects, has nothing to break.
  return [...baselines.values()]
    .filter(({ points, excluded }) => points.size > 0 || excluded)
    .sort((a, b) => keyOf(a.test).localeCompare(keyOf(b.test)));
}

export function casesOf(baselines: Baseline[], options: FaultsOptions): Case[] {
  const isWanted = ({ id, optIn }: FaultPoint): boolean =>
    options.point === undefined ? !optIn || options.include.includes(optIn) : id === options.point;
  return baselines
    .filter(({ excluded }) => !excluded)
    .flatMap((baseline) =>
      [...baseline.points.values()]
        .filter(({ point }) => isWanted(point))
        .map(({ point, passages }) => ({ baseline, point, passage: Math.ceil(passages / 2) })),
    )
    .map((planned, index) => ({ ...planned, number: index + 1, verdict: "over budget" }));
}

/** Where apps have their bugs, so a small budget is spent here first. */
const TELLING = /^(prompt|approval|question|reply)-/;

/** The cases that the budget allows, in rounds that hold at most one case of each test. */
export function roundsOf(cases: Case[], budget: number): Case[][] {
  const rank = ({ point }: Case): number => (TELLING.test(point.id) ? 0 : 1);
  const rounds: Case[][] = [];
  const taken = new Map<Baseline, number>();
  for (const next of cases.toSorted((a, b) => rank(a) - rank(b))) {
    const round = taken.get(next.baseline) ?? 0;
    taken.set(next.baseline, round + 1);
    (rounds[round] ??= []).push(next);
  }
  const allowed = new Set(rounds.flat().slice(0, budget));
  return rounds
    .map((round) => round.filter((one) => allowed.has(one)))
    .filter(({ length }) => length > 0);
}

const NOT_REACHED = `The test got to this point in the clean run, but not in its reruns.
Let it do the same on every run, and wait for the end of its last turn.`;

/** `findings` are this case's own. */
export function judge(
  { baseline, point }: Case,
  findings: Finding[],
): Pick<Case, "verdict" | "reason"> {
  const saw = (type: Finding["type"]): boolean => findings.some((finding) => finding.type === type);
  const ending = findings.find((finding) => finding.type === "ended");
  const struck = saw("fired") || saw("half_fired");
  if (!ending) {
    if (struck) return { verdict: "failed", reason: "The test never ended." };
    return { verdict: "never fired", reason: "The test did not run again, or did not connect." };
  }
  if (!ending.passed)
    return { verdict: struck ? "failed" : "fails without faults", reason: ending.error };

  const accepted = findings.flatMap((finding) => (finding.type === "accepted" ? finding.what : []));
  const [extra, missing] = [
    without(accepted, baseline.accepted),
    without(baseline.accepted, accepted),
  ];
  const same = extra.length + missing.length === 0;
  if (same && saw("fired")) return { verdict: "passed" };
  if (same && point.incidental) return { verdict: "not needed" };
  if (same || !struck) return { verdict: "never fired", reason: NOT_REACHED };
  if (extra.length === 0 && !saw("reconnected")) {
    return {
      verdict: "ended too soon",
      reason: "The test was over before the app had reconnected. Let it wait for the reply.",
    };
  }
  const differences = [
    ...extra.map((what) => `  accepted once more: ${what}`),
    ...missing.map((what) => `  never accepted: ${what}`),
  ];
  const headline = "The test passed, but the server did not get what it got in the clean run:";
  return { verdict: "failed", reason: [headline, ...differences].join("\n") };
}

/** Only the points of `useChat` have any, because its client is the same in every app. */
export function adviceIn(findings: Finding[]): Advice | undefined {
  const [advice] = findings.flatMap(
    (finding) => (finding.type === "fired" && finding.advice) || [],
  );
  const next = findings.some(({ type }) => type === "reconnected")
    ? "The app's next request did not put that right."
    : "The app made no further request.";
  return advice && { ...advice, seen: `${advice.seen} ${next}` };
}

/** Takes one of `items` away for each of `others`. */
function without(items: string[], others: string[]): string[] {
  const rest = [...items];
  for (const other of others) if (rest.includes(other)) rest.splice(rest.indexOf(other), 1);
  return rest;
}
