import { basename, join } from "node:path";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import spawn from "cross-spawn";
import { messageOf } from "../../support/logger.js";
import {
  FINDINGS_FILE,
  FOLDER_VARIABLE,
  keyOf,
  PLAN_FILE,
  RUNNERS,
  type Finding,
  type Plan,
  type Runner,
} from "../../testing/fault-run/protocol.js";
import type { FaultsOptions } from "./flags.js";
import { DRIVERS, type TestEnding } from "./runners.js";

const PROGRESS_MS = 1000;

export interface RunRequest {
  /** Without it, the command runs as it was given. Without `names`, it picks its own tests. */
  only?: { runner: Runner; names?: string[] };
  plan?: Plan;
  /** Hears how many tests have ended, where the runner lets the kit see that. */
  onProgress?: (ended: number) => void;
}

export interface RunResult {
  succeeded: boolean;
  /** All that the command printed. */
  output: string;
  findings: Finding[];
}

/** Runs the team's command once, and collects what the kit saw inside it. */
export async function runTests(
  command: FaultsOptions["command"],
  request: RunRequest,
): Promise<RunResult> {
  const { only, plan, onProgress } = request;
  const folder = mkdtempSync(join(tmpdir(), "tantra-acp-faults-"));
  const [findingsPath, outputPath] = [join(folder, FINDINGS_FILE), join(folder, "output.txt")];
  writeFileSync(findingsPath, "");
  if (plan) writeFileSync(join(folder, PLAN_FILE), JSON.stringify(plan));
  const repeats = Math.max(1, ...Object.values(plan ?? {}).map((faults) => faults.length));
  const driver = only && DRIVERS[only.runner];
  const extra = driver?.args(repeats, folder) ?? [];
  if (driver && only.names) extra.push(driver.pick(only.names));
  const [program, ...args] = withArguments(command, extra);

  const ended = (): number =>
    readFindings(findingsPath).filter(({ type }) => type === "ended").length;
  const progress = onProgress && setInterval(() => onProgress(ended()), PROGRESS_MS);
  const output = openSync(outputPath, "w");
  try {
    const env = { ...process.env, [FOLDER_VARIABLE]: folder };
    const child = spawn(program, args, { env, stdio: ["ignore", output, output] });
    const [code] = await once(child, "exit").catch((cause: unknown) => {
      throw new Error(`Cannot run ${program}: ${messageOf(cause)}`, { cause });
    });
    const findings = withEndings(readFindings(findingsPath), driver?.endings?.(folder));
    return { succeeded: code === 0, output: readFileSync(outputPath, "utf8"), findings };
  } finally {
    clearInterval(progress);
    closeSync(output);
    rmSync(folder, { recursive: true, force: true });
  }
}

function readFindings(path: string): Finding[] {
  // What follows the last line break is empty, or still being written.
  const lines = readFileSync(path, "utf8").split("\n").slice(0, -1);
  return lines.map((line) => JSON.parse(line) as Finding);
}

function withEndings(findings: Finding[], endings?: Map<string, TestEnding>): Finding[] {
  const tests = new Map(findings.map((finding) => [keyOf(finding.test), finding]));
  const ends = [...tests].flatMap(([key, { test, caseNumber }]): Finding[] => {
    const ending = endings?.get(key);
    return ending ? [{ type: "ended", ...ending, test, caseNumber }] : [];
  });
  return [...findings, ...ends];
}

type Argv = FaultsOptions["command"];

/** What follows the first of these words is the runner's, and not that of npx or the like. */
const RUNNER_WORDS: readonly string[] = [...RUNNERS, "test", "--"];

/** Puts `extra` in place of the command's own flags of those names: Vitest refuses a flag twice. */
function withArguments(command: Argv, extra: string[]): Argv {
  const replaced = new Set(extra.map(flagNameOf));
  const start = command.findIndex((word) => RUNNER_WORDS.includes(basename(word)));
  const isReplaced = (at: number): boolean =>
    start !== -1 && at > start && replaced.has(flagNameOf(command[at]!));
  const isItsValue = (at: number): boolean =>
    isReplaced(at - 1) && !command[at - 1]!.includes("=") && !command[at]!.startsWith("-");
  const [program, ...args] = command;
  const kept = args.filter((_word, index) => !isReplaced(index + 1) && !isItsValue(index + 1));

  // npm would take the arguments for its own, unless they follow a `--`.
  const needsSeparator = /^npm(\.cmd)?$/.test(basename(program)) && !args.includes("--");
  return [program, ...kept, ...(needsSeparator ? ["--"] : []), ...extra];
}

function flagNameOf(word: string): string {
  const name = word.replace(/[.=].*/s, "");
  return name === "-t" ? "--testNamePattern" : name;
}
