import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, expect, onTestFinished, test } from "vitest";
import { usePostgres } from "../journal/fixtures.js";
import { openTab, SCENARIO } from "./harness.js";
import { freePort, hasPostgres, PASSWORD, REPOSITORY } from "./support/index.js";

function runCli(store) {
  const flags = ["--store", store, "--port", "0", "--scenario", SCENARIO, "--allow-missing-origin"];
  const child = spawn(
    process.execPath,
    ["--import", "tsx", "dev-server/src/cli/main.ts", ...flags],
    {
      cwd: REPOSITORY,
    },
  );
  onTestFinished(() => void child.kill("SIGKILL"));
  const cli = {
    child,
    output: "",
    exitCode: once(child, "close").then(([code]) => code),
    get url() {
      return /ws:\/\/\S+/.exec(cli.output)?.[0];
    },
  };
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (data) => (cli.output += data));
  return cli;
}

test("the CLI says in one line that it cannot reach the database", async () => {
  const host = `127.0.0.1:${await freePort()}`;
  const cli = runCli(`postgres://me:${PASSWORD}@${host}/db`);
  expect(await cli.exitCode).toBe(1);
  expect(cli.output).toBe(
    `tantra-acp: Cannot open the store postgres://me@${host}/db: PostgreSQL is unavailable: connect ECONNREFUSED ${host}\n`,
  );
});

const TAKEOVER = { timeout: 30_000 };

describe.skipIf(!hasPostgres("the test of a cluster of CLIs"))("two CLIs", () => {
  const postgres = usePostgres();

  test("are a cluster that replaces a dead worker by default", { timeout: 90_000 }, async () => {
    const store = await postgres().createDatabase();
    const [a, b] = [runCli(store), runCli(store)];
    await expect.poll(() => a.url && b.url, { timeout: 30_000 }).toBeDefined();
    // Paused for a moment, b cannot be the first to take the tree.
    const writer = await openTab(a);
    const reader = await openTab(b, writer.id);
    b.child.kill("SIGSTOP");
    await writer.send("count");
    await expect.poll(writer.lastLine).toMatch(/^agent: 0 /);
    b.child.kill("SIGCONT");
    await writer.send("queued");
    await expect.poll(reader.lastLine).toMatch(/ 20 /);

    a.child.kill("SIGKILL");
    await expect.poll(reader.lastLine, TAKEOVER).toBe("agent: queued");
    b.child.kill("SIGTERM");
    expect(await b.exitCode).toBe(0);
    expect(a.output + b.output).not.toContain(PASSWORD);
  });
});
