import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { makePrivateFolder } from "../../support/private-files.js";
import { keyOf, type Plan } from "../../testing/fault-run/protocol.js";
import { adviceIn, baselinesOf, casesOf, isFailure, isUnproven, judge, roundsOf } from "./cases.js";
import type { Baseline, Case } from "./cases.js";
import { FAULTS_HELP, parseFaultsLine, type FaultsOptions } from "./flags.js";
import { LOG_FOLDER, reportOf, textOf, wireLogOf } from "./report.js";
import { DRIVERS, runTests } from "./test-command.js";

/** The names go on a command line, which has a limit. */
const MAX_TESTS_IN_A_RUN = 50;

/** Timing alone can keep a test from its fault, so such a case gets more chances before it fails the run. */
const MAX_RETRIES = 2;

const NO_KIT = `No test connected to a server of the test kit, so there was nothing to break.
Use the fixture of tantra-acp/playwright, renderWithAcp or createTestServer.
An app that has useChat also needs the option chatRoute, or chatHandlers.`;

/** `tantra-acp faults`. Resolves to whether all went well. */
export async function faults(line: string[]): Promise<boolean> {
  const options = parseFaultsLine(line);
  if (options === "help") {
    console.log(FAULTS_HELP);
    return true;
  }
  rmSync(LOG_FOLDER, { recursive: true, force: true });
  const { baselines, problem } = await cleanRun(options);
  const cases = casesOf(baselines, options);
  await tryCases(roundsOf(cases, options.budget), options);
  for (let retries = 0; retries < MAX_RETRIES; retries++) {
    const unproven = cases.filter(({ verdict }) => isUnproven(verdict));
    await tryCases(roundsOf(unproven, Infinity), options);
  }

  const unknownPoint = options.point !== undefined && cases.length === 0;
  const report = reportOf(
    baselines,
    cases,
    options,
    problem ?? (unknownPoint ? `No test has the point ${options.point}.` : undefined),
  );
  console.log(`\n${textOf(report)}`);
  if (options.json !== undefined) {
    mkdirSync(dirname(options.json), { recursive: true });
    writeFileSync(options.json, `${JSON.stringify(report, null, 2)}\n`);
  }
  return report.ok;
}

async function cleanRun(
  options: FaultsOptions,
): Promise<{ baselines: Baseline[]; problem?: string }> {
  const { command, runner, test } = options;
  console.error("Running the tests without faults…");
  const names = test === undefined ? undefined : [test];
  const only = runner && names && { runner, names };
  const first = await runTests(command, { only });
  let baselines = baselinesOf(first.findings);
  const found = baselines[0]?.test.runner;

  if (!first.succeeded) {
    console.error(first.output);
    // Which tests failed is in the runner's report, which can be asked for now that it is known.
    if (found && !only && DRIVERS[found].endings) {
      const again = await runTests(command, { only: { runner: found, names } });
      baselines = baselinesOf(again.findings);
    }
  }
  baselines = baselines.filter(({ test: { name } }) => name.includes(test ?? ""));
  const problems = [
    ...(first.succeeded ? [] : ["The command fails without faults. Its output is above."]),
    ...(found ? [] : [NO_KIT]),
  ];
  return { baselines, problem: problems.join("\n") || undefined };
}

async function tryCases(rounds: Case[][], { command }: FaultsOptions): Promise<void> {
  const all = rounds.flat();
  let done = 0;
  let shown: number | undefined;
  function showProgress(count: number): void {
    const failed = all.filter(({ verdict }) => isFailure(verdict) && !isUnproven(verdict)).length;
    if (count !== shown)
      console.error(`Tried ${count} of ${all.length} cases${failed ? `, ${failed} failed` : ""}`);
    shown = count;
  }

  for (const batch of batchesOf(rounds)) {
    showProgress(done);
    makePrivateFolder(LOG_FOLDER);
    const tests = [...new Set(batch.map(({ baseline }) => baseline.test))];
    const { findings, output } = await runTests(command, {
      only: { runner: tests[0]!.runner, names: tests.map(({ name }) => name) },
      plan: planOf(batch),
      onProgress: (ended) => showProgress(done + ended),
    });
    if (findings.length === 0) {
      console.error(output);
      throw new Error(
        "The command ran none of its tests again. It must pass further arguments on to the runner.",
      );
    }
    for (const one of batch) {
      const own = findings.filter(({ caseNumber }) => caseNumber === one.number);
      Object.assign(one, judge(one, own), { advice: adviceIn(own) });
      if (!isFailure(one.verdict)) rmSync(wireLogOf(one), { force: true });
    }
    showProgress((done += batch.length));
  }
}

/** The cases of each run of the command. Starting it is slow, so there are as few as can be. */
function batchesOf(rounds: Case[][]): Case[][] {
  const tests = rounds[0]?.map(({ baseline }) => baseline) ?? [];
  const runs = tests[0] && DRIVERS[tests[0].test.runner].repeats ? [rounds.flat()] : rounds;
  const batches: Case[][] = [];
  for (let start = 0; start < tests.length; start += MAX_TESTS_IN_A_RUN) {
    const group = new Set(tests.slice(start, start + MAX_TESTS_IN_A_RUN));
    batches.push(...runs.map((run) => run.filter(({ baseline }) => group.has(baseline))));
  }
  return batches.filter(({ length }) => length > 0);
}

function planOf(batch: Case[]): Plan {
  const plan: Plan = {};
  for (const one of batch) {
    (plan[keyOf(one.baseline.test)] ??= []).push({
      caseNumber: one.number,
      pointId: one.point.id,
      passage: one.passage,
      expectedCount: one.baseline.accepted.length,
      wireLogPath: resolve(wireLogOf(one)),
    });
  }
  return plan;
}
