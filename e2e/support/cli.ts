import { spawn } from "node:child_process";
import { once } from "node:events";
import { resolve } from "node:path";
import { createInterface } from "node:readline";

export const ROOT = resolve(import.meta.dirname, "../..");

/** Starts the CLI as a process of its own, and waits for its address. */
export async function startCli(...args: string[]) {
  const child = spawn(
    process.execPath,
    ["--import", "tsx", "dev-server/src/cli/main.ts", ...args],
    {
      cwd: ROOT,
      stdio: ["ignore", "pipe", "inherit"],
    },
  );
  const exited = once(child, "exit");
  const kill = async () => {
    child.kill("SIGKILL");
    await exited;
  };
  for await (const line of createInterface(child.stdout)) {
    const [url] = /http:\/\/\S+/.exec(line) ?? [];
    if (url) return { url, port: new URL(url).port, kill };
  }
  throw new Error(`tantra-acp ${args.join(" ")} ended without printing an address`);
}
