import { isRecord } from "#rpc";
import type { WireFrame } from "../control.js";
import { realSleep } from "../real-clock.js";
import { ChatPoints } from "./chat-points.js";
import { PointFinder } from "./point-finder.js";
import { FINDINGS_FILE, FOLDER_VARIABLE, keyOf, PLAN_FILE } from "./protocol.js";
import type { FaultPoint, Observation, Plan, PlannedFault, TestIdentity } from "./protocol.js";
import { Subjects } from "./subjects.js";

const NUDGE_MS = 25;
/** Long enough for what a client sends as soon as it is back to have been sent. */
const QUIET_MS = 50;

interface ProbeOutput {
  observe(observation: Observation): void;
  logLine(line: string): void;
}

/** Watches one run of one test: it notes the points that it passes, or strikes the planned one. */
export class TestProbe {
  /** Tells the app that the network is back, so that a test need not wait out its backoff. */
  announceOnline: () => unknown = () => globalThis.dispatchEvent?.(new Event("online"));
  readonly output: ProbeOutput;
  readonly chatPoints: ChatPoints;
  readonly #finder: PointFinder;
  readonly #fault: PlannedFault | undefined;
  #phase: "waiting" | "second drop due" | "struck" = "waiting";
  #passages = 0;
  #accepted = 0;
  #connected = true;
  #frames = 0;
  /** The resume whose response the second drop takes. */
  #resume: { connection: number; id: unknown } | undefined;

  constructor(output: ProbeOutput, fault: PlannedFault | undefined) {
    this.output = output;
    this.#fault = fault;
    const subjects = new Subjects();
    this.#finder = new PointFinder(subjects);
    this.chatPoints = new ChatPoints(subjects);
  }

  /** The fault that this frame sets off, if any. */
  inspect(frame: WireFrame): FaultPoint | undefined {
    if (this.#phase !== "second drop due") return this.pass(this.#finder.pointsAt(frame));
    this.#frames++;
    return this.#secondDrop(frame);
  }

  /** The fault that is planned at one of these points, if it is due. */
  pass(points: FaultPoint[]): FaultPoint | undefined {
    this.#frames++;
    if (this.#phase !== "waiting") return undefined;
    if (!this.#fault) {
      for (const point of points) this.output.observe({ type: "point", point });
      return undefined;
    }
    const { pointId, passage } = this.#fault;
    const point = points.find(({ id }) => id === pointId);
    return point && ++this.#passages === passage ? this.#strike(point) : undefined;
  }

  socketOpened(): void {
    if (this.#connected) return;
    this.#connected = true;
    if (this.#phase === "struck") this.output.observe({ type: "reconnected" });
  }

  /** Over HTTP there is no connection to wait for, and any request shows that the app is back. */
  requestArrived(): void {
    if (this.#phase === "struck") this.output.observe({ type: "reconnected" });
  }

  accepted(what: string): void {
    this.#accepted++;
    this.output.observe({ type: "accepted", what });
  }

  /** Resolves when the app is connected and has gone quiet, or after `limitMs`. */
  recovery(limitMs: number): Promise<void> {
    return this.#fault ? this.#quietAnd(() => true, limitMs) : Promise.resolve();
  }

  /** As `recovery`, and also for the commands of the clean run: a test may end before they are in. */
  completion(limitMs: number): Promise<void> {
    const expected = this.#fault?.expectedCount ?? 0;
    if (this.#phase === "waiting") return Promise.resolve();
    return this.#quietAnd(() => this.#accepted >= expected, limitMs);
  }

  async #quietAnd(isDone: () => boolean, limitMs: number): Promise<void> {
    for (let waited = 0; waited < limitMs; waited += QUIET_MS) {
      const before = this.#frames;
      await realSleep(QUIET_MS);
      if (this.#connected && this.#frames === before && isDone()) return;
    }
  }

  #secondDrop({ connection, from, message }: WireFrame): FaultPoint | undefined {
    if (!isRecord(message)) return undefined;
    const { id, method } = message;
    if (from === "client" && method === "session/resume") this.#resume = { connection, id };
    const answersResume =
      from === "server" &&
      !method &&
      connection === this.#resume?.connection &&
      id === this.#resume.id;
    if (!answersResume) return undefined;
    return this.#strike({ id: "second-drop", title: "the socket drops again", frame: "lost" });
  }

  #strike(point: FaultPoint): FaultPoint {
    this.output.observe({ type: point.twice ? "half_fired" : "fired", advice: point.advice });
    this.#phase = point.twice ? "second drop due" : "struck";
    if (point.optIn === "stolen-writer" || point.http) return point;
    this.#connected = false;
    void this.#hurryRedial();
    return point;
  }

  async #hurryRedial(): Promise<void> {
    for (let tries = 0; tries < 40; tries++) {
      await realSleep(NUDGE_MS);
      if (this.#connected) return;
      this.announceOnline();
    }
  }
}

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
