import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const SCRIPT = fileURLToPath(new URL("tantra_server.py", import.meta.url));

/** Starts the Python tantra server. It ends with `close`, or else with this process. */
export async function startPythonServer(python: string, origins: string[] = []) {
  const child = spawn(python, ["-B", SCRIPT, ...origins]);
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
