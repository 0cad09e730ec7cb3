import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished } from "vitest";
import { dial } from "../../dev-server/test/acp/support/dial.js";
import { CAPABILITIES } from "../../dev-server/test/acp/support/wire-client.js";
import { tempDirectory } from "../../dev-server/test/journal/fixtures.js";
import { ROOT } from "../support/cli.js";

export const MB = 1_000_000;

const EVERYTHING = {
  ...CAPABILITIES.extended,
  _meta: { tantra: { version: 1 }, "tantra-acp": { version: 2 } },
};

/**
 * The CLI with a heap of 512 MB, or with `users` the server of `app.ts`. By default it runs
 * `scenario.ts` on a new SQLite file.
 */
export async function startCapped({
  store = join(tempDirectory(), "sessions.db"),
  agent = ["--scenario", join(import.meta.dirname, "scenario.ts")],
  users = false,
} = {}) {
  const node = ["--max-old-space-size=512", "--import", "tsx"];
  const flags = ["--port", "0", "--allow-missing-origin", "--store", store];
  const program = users
    ? ["e2e/limits/app.ts", store]
    : ["dev-server/src/cli/main.ts", ...flags, ...agent];
  const child = spawn(process.execPath, [...node, ...program], { cwd: ROOT });
  const exited = once(child, "exit");
  let log = "";
  child.stderr.on("data", (data) => (log += data));
  onTestFinished(async () => {
    const ended = child.exitCode ?? child.signalCode;
    child.kill("SIGKILL");
    await exited;
    expect(ended, `the server ended:\n${log.slice(-2000)}`).toBeNull();
  });

  let url = "";
  for await (const line of createInterface(child.stdout)) {
    if ((url = /ws:\/\/\S+/.exec(line)?.[0] ?? "")) break;
  }

  async function connect(capabilities: object = EVERYTHING, user?: string) {
    const client = await dial(url, { maxPayload: 0, headers: user ? { cookie: user } : {} });
    // Only has to catch a hang: these floods keep a busy machine at work for many seconds.
    client.patienceMs = 90_000;
    await client.initialize(capabilities);
    return client;
  }

  async function open(capabilities?: object, user?: string) {
    const client = await connect(capabilities, user);
    return { client, id: await client.newSession() };
  }

  return {
    url,
    store,
    pid: child.pid!,
    connect,
    open,
    log: () => log,
    expectServed: async () => {
      const { client, id } = await open();
      await client.turn(id, "hello");
    },
  };
}
