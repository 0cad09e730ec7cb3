import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { keyOf, type Runner } from "../../testing/fault-run/protocol.js";

export interface TestEnding {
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
