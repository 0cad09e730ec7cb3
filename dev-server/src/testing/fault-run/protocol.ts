/** What `tantra-acp faults` and the kit inside the tests tell each other, through one folder. */

/** The environment variable that names the folder. Without it, the kit does none of this. */
export const FOLDER_VARIABLE = "TANTRA_ACP_FAULTS";
/** A `Plan` as JSON, written by the command. A run without faults has none. */
export const PLAN_FILE = "plan.json";
/** A `Finding` on each line, appended by the kit. */
export const FINDINGS_FILE = "findings.jsonl";

export const RUNNERS = ["playwright", "vitest", "jest"] as const;
export type Runner = (typeof RUNNERS)[number];

/** Faults that a correct app may need its user or a long wait to get over. Each happens in place of a dropped socket. */
export const OPT_IN_FAULTS = ["restart", "stolen-writer", "expired-credentials"] as const;
export type OptInFault = (typeof OPT_IN_FAULTS)[number];

export interface TestIdentity {
  runner: Runner;
  /** The file's path, and in Playwright its project. */
  file: string;
  /** With the names of its groups, as the runner joins them. */
  name: string;
}

/** A moment in a test's traffic, and what goes wrong at it. */
export interface FaultPoint {
  /** The same in every run of the test, such as `prompt-1-response`. */
  id: string;
  title: string;
  /** Whether the socket dies in place of the frame, or just after it. */
  frame: "lost" | "delivered";
  /** The socket drops once more, in place of the response to the resume that follows. */
  twice?: boolean;
  optIn?: OptInFault;
  /** The client sends this request of its own accord, so a run of the test may be without it. */
  incidental?: true;
  /** For a request of `useChat`: whether its connection ends with an error, or as if all was sent. */
  http?: "broken" | "closed";
  advice?: Advice;
}

/** What a fault leaves on the page of an app that does not recover, and how an app can. */
export interface Advice {
  seen: string;
  cure: string;
}

export interface PlannedFault {
  /** Counts the cases of the whole run. */
  caseNumber: number;
  pointId: string;
  /** A test can pass one point many times, as in a stream. This one is struck, counted from 1. */
  passage: number;
  /** How many prompts and answers the test's clean run had. */
  expectedCount: number;
  wireLogPath: string;
}

/** By `keyOf` a test: its fault in each repeat of one run. */
export type Plan = Record<string, PlannedFault[]>;

export type Observation =
  | { type: "point"; point: FaultPoint }
  | { type: "own_fault"; call: string }
  | { type: "accepted"; what: string }
  /** `half_fired` is the first of two drops. */
  | { type: "half_fired" | "fired"; advice?: Advice }
  | { type: "began" | "reconnected" }
  | { type: "ended"; passed: boolean; error?: string };

export type Finding = Observation & { test: TestIdentity; caseNumber?: number };

export function keyOf({ file, name }: Omit<TestIdentity, "runner">): string {
  return `${file} › ${name}`;
}
