import { once } from "node:events";
import {
  closeSync,
  existsSync,
  mkdtempSync,
  openSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import spawn from "cross-spawn";
import { z } from "zod";
import { messageOf } from "../../support/logger.js";
import {
  FINDINGS_FILE,
  FOLDER_VARIABLE,
  keyOf,
  PLAN_FILE,
  RUNNERS,
} from "../../testing/fault-run/protocol.js";
import type { Finding, Plan, Runner } from "../../testing/fault-run/protocol.js";
import type { FaultsOptions } from "./flags.js";

interface TestEnding {
  passed: boolean;
  error?: string;
}

/** What differs between the test runners. */
interface RunnerDriver {
  /** Whether one run can repeat a test, and so try all of its points. */
  repeats: boolean;
  /** The argument that picks these tests. */
  pick(names: string[]): string;
  /** Arguments that turn retries off, and keep all output inside `folder`. */
  args(repeats: number, folder: string): string[];
  /** By `keyOf` a test, for a runner whose kit cannot see how a test ends. */
  endings?(folder: string): Map<string, TestEnding>;
}

const REPORT_FILE = "report.json";

/** Jest's JSON report, which Vitest writes too. */
const Report = z.object({
  testResults: z.array(
    z.object({
      name: z.string(),
      assertionResults: z.array(
        z.object({
          ancestorTitles: z.array(z.string()),
          title: z.string(),
          status: z.string(),
          failureMessages: z.array(z.string()).nullish(),
        }),
      ),
    }),
  ),
});

function endingsIn(folder: string, separator: string): Map<string, TestEnding> {
  const path = join(folder, REPORT_FILE);
  const endings = new Map<string, TestEnding>();
  if (!existsSync(path)) return endings;
  for (const { name: file, assertionResults } of Report.parse(
    JSON.parse(readFileSync(path, "utf8")),
  ).testResults) {
    for (const { ancestorTitles, title, status, failureMessages } of assertionResults) {
      const key = keyOf({ file, name: [...ancestorTitles, title].join(separator) });
      if (status === "failed") endings.set(key, { passed: false, error: failureMessages?.[0] });
      else if (status === "passed" && !endings.has(key)) endings.set(key, { passed: true });
    }
  }
  return endings;
}

/** Runners show a group and its test with `>` between them, but may match them with a space. */
function anyOf(names: string[]): string {
  const literals = names.map((name) => name.replaceAll(/[$()*+./?[\\\]^{|}]/g, "\\$&"));
  return literals.join("|").replaceAll(" > ", "(?: >)? ");
}

export const DRIVERS: Record<Runner, RunnerDriver> = {
  playwright: {
    repeats: true,
    // Only the test's own title is matched, as tags can come between it and its group's.
    pick: (names) => `--grep=${anyOf(names.map((name) => name.replace(/.* > /, "")))}`,
    args: (repeats, folder) => [
      `--repeat-each=${repeats}`,
      "--retries=0",
      "--max-failures=0",
      // The names already pick this shard's tests, and sharding them again would leave some out.
      "--shard=1/1",
      "--reporter=line",
      `--output=${join(folder, "output")}`,
    ],
  },
  vitest: {
    repeats: false,
    pick: (names) => `--testNamePattern=${anyOf(names)}`,
    args: (_repeats, folder) => [
      "--reporter=json",
      `--outputFile.json=${join(folder, REPORT_FILE)}`,
      "--retry=0",
      "--bail=0",
    ],
    endings: (folder) => endingsIn(folder, " > "),
  },
  jest: {
    repeats: false,
    pick: (names) => `--testNamePattern=${anyOf(names)}`,
    args: (_repeats, folder) => ["--json", `--outputFile=${join(folder, REPORT_FILE)}`, "--bail=0"],
    endings: (folder) => endingsIn(folder, " "),
  },
};

const PROGRESS_MS = 1000;

interface RunRequest {
  /** Without it, the command runs as it was given. Without `names`, it picks its own tests. */
  only?: { runner: Runner; names?: string[] };
  plan?: Plan;
  /** Hears how many tests have ended, where the runner lets the kit see that. */
  onProgress?: (ended: number) => void;
}

interface RunResult {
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
