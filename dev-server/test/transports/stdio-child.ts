import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));

/** Runs a TypeScript file, named relative to this one, for one test. */
export function run(file: string, ...args: string[]) {
  const child = spawn(process.execPath, ["--import", "tsx", path(file), ...args], {
    cwd: path("../../.."),
  });
  const exited = once(child, "close").then(([code]) => code);
  let stderr = "";
  child.stderr.on("data", (data) => (stderr += data));
  // A child that ends the connection leaves some input unread.
  child.stdin.on("error", () => {});
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exited;
  });
  return { child, exited, stderr: () => stderr };
}

export const runCli = (...args: string[]) =>
  run("../../src/cli/main.ts", ...args, "--store", "memory");

export const NOISY_SCENARIO = path("fixtures/noisy.ts");
