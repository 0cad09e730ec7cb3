import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";

/** Starts the Python tantra server that plays scripts.json. */
export function startPythonServer(python: string, origins: string[] = []) {
  return startPythonPeer(python, join(import.meta.dirname, "tantra_server.py"), ...origins);
}

/** Starts a script that calls serving.py. It ends with `close`, or else with this process. */
export async function startPythonPeer(python: string, script: string, ...args: string[]) {
  const env = { ...process.env, PYTHONPATH: import.meta.dirname };
  const child = spawn(python, ["-B", script, ...args], { env });
  const exited = once(child, "close");
  let log = "";
  child.stderr.on("data", (data) => (log += data));
  const [port] = await Promise.race([
    once(createInterface(child.stdout), "line"),
    exited.then(() => Promise.reject(new Error(`The Python server did not start:\n${log}`))),
  ]);
  return {
    port: Number(port),
    url: `ws://127.0.0.1:${port}/acp`,
    async close() {
      child.stdin.end();
      await exited;
    },
  };
}
