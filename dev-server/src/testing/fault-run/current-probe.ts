import { FINDINGS_FILE, FOLDER_VARIABLE, keyOf, PLAN_FILE } from "./protocol.js";
import type { Plan, PlannedFault, TestIdentity } from "./protocol.js";
import { TestProbe } from "./test-probe.js";

interface Expect {
  getState?(): { testPath?: string; currentTestName?: string };
}

// The kit also runs in browsers, so it imports nothing from Node, which is there if this is set.
const folder = (globalThis.process as NodeJS.Process | undefined)?.env?.[FOLDER_VARIABLE];

/** Whether these tests are being run by `tantra-acp faults`. */
export const inFaultRun = folder !== undefined;

let plan: Plan | null | undefined;
let current: { key: string; probe: TestProbe | undefined } | undefined;

/**
 * The probe of the test that is running. There is none outside `tantra-acp faults`, or for a test
 * that has no fault in this run.
 */
export function currentProbe(): TestProbe | undefined {
  if (!inFaultRun) return undefined;
  const test = unitTest();
  if (test && keyOf(test) !== current?.key) return beginTest(test);
  return current?.probe;
}

/** For a runner that says which test it runs, and which repeat of it. */
export function beginTest(test: TestIdentity, repeat = 0): TestProbe | undefined {
  const fs = process.getBuiltinModule("node:fs");
  const planPath = `${folder}/${PLAN_FILE}`;
  plan ??= fs.existsSync(planPath) ? (JSON.parse(fs.readFileSync(planPath, "utf8")) as Plan) : null;
  const key = keyOf(test);
  const fault: PlannedFault | undefined = plan?.[key]?.[repeat];
  const probe = new TestProbe(
    {
      // Written at once: Vitest and Jest give no word of a test's end.
      observe(observation) {
        const finding = { ...observation, test, caseNumber: fault?.caseNumber };
        fs.appendFileSync(`${folder}/${FINDINGS_FILE}`, `${JSON.stringify(finding)}\n`);
      },
      logLine(line) {
        if (fault) fs.appendFileSync(fault.wireLogPath, `${line}\n`);
      },
    },
    fault,
  );
  // A command that repeats its tests would make the clean run count each prompt several times.
  const takesPart = plan ? fault !== undefined : repeat === 0;
  current = { key, probe: takesPart ? probe : undefined };
  current.probe?.output.observe({ type: "began" });
  return current.probe;
}

function unitTest(): TestIdentity | undefined {
  const scope = globalThis as Record<PropertyKey, unknown>;
  // Vitest keeps its `expect` there even when it defines no globals.
  const vitest = scope[Symbol.for("expect-global")];
  const { testPath: file, currentTestName: name } =
    ((vitest ?? scope.expect) as Expect | undefined)?.getState?.() ?? {};
  return file && name ? { runner: vitest ? "vitest" : "jest", file, name } : undefined;
}
