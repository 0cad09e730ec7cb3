import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";

export const REPOSITORY = join(import.meta.dirname, "../../../..");

export interface WorkerOptions {
  /** The database's address. */
  store: string;
  leaseMs?: number;
  /** How long SIGTERM waits for running tools. */
  drainMs?: number;
  /** By default a free one. Give a dead worker's to bring its clients back. */
  port?: number;
  /** The path of a file whose default export is a scenario. By default the demo. */
  scenario?: string;
}

interface Run {
  turnId: string;
  text: string;
}

export type WorkerReport =
  { url: string } | { ran: Run } | { effect: string } | { reached: string };

export interface WorkerProcess {
  /** Its WebSocket, which admits clients without an Origin. */
  url: string;
  pid: number;
  /** The turns that it has started, in order. The record outlives the process. */
  runs: Run[];
  /** The tool calls that it has run. */
  effects: string[];
  /** The gates that its turns have come to. */
  reached: string[];
  /** All that it has printed. */
  readonly output: string;
  /** Opens a gate for good. */
  release(gate: string): void;
  /** SIGSTOP. */
  pause(): void;
  /** SIGCONT. */
  resume(): void;
  /** Resolves once it has ended. SIGTERM lets it sign off first. */
  kill(signal?: "SIGKILL" | "SIGTERM"): Promise<void>;
}

/**
 * Starts a dev server in a process of its own. Its scenario is not paced, and holds at gates.
 *
 * @example
 * const store = await postgres.createDatabase();
 * const [a, b] = await Promise.all([startWorker({ store }), startWorker({ store })]);
 */
export async function startWorker(options: WorkerOptions): Promise<WorkerProcess> {
  const child = fork(join(import.meta.dirname, "worker-entry.ts"), [JSON.stringify(options)], {
    cwd: REPOSITORY,
    execArgv: ["--import", "tsx"],
    silent: true,
  });
  const ended = once(child, "exit");
  const runs: Run[] = [];
  const effects: string[] = [];
  const reached: string[] = [];
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream?.on("data", (data) => (output += data));
  const url = await new Promise<string>((resolve, reject) => {
    child.on("close", () => reject(new Error(`The worker ended:\n${output}`)));
    child.on("message", (report: WorkerReport) => {
      if ("url" in report) resolve(report.url);
      else if ("ran" in report) runs.push(report.ran);
      else if ("effect" in report) effects.push(report.effect);
      else reached.push(report.reached);
    });
  });
  return {
    url,
    pid: child.pid as number,
    runs,
    effects,
    reached,
    get output() {
      return output;
    },
    release(gate) {
      if (child.connected) child.send(gate);
    },
    pause: () => void child.kill("SIGSTOP"),
    resume: () => void child.kill("SIGCONT"),
    async kill(signal = "SIGKILL") {
      child.kill(signal);
      await ended;
    },
  };
}
