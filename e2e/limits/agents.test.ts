import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { hasPostgres, sql, startPostgres } from "../../dev-server/test/cluster/support/index.js";
import { tempDirectory } from "../../dev-server/test/journal/fixtures.js";
import { MB, startCapped } from "./capped-server.js";

const PATIENTLY = { timeout: 240_000, interval: 250 };

test.each([
  ["a reply of 150 MB", "reply 150", /message is longer than 16,777,216/],
  ["one chunk of 150 MB", "word 150", /message is longer than 16,777,216/],
  ["one open call too many", "calls 20001", /20,000/],
  ["messages without end", "messages 1000", /more than 268,435,456 characters in one turn/],
])("%s fails its turn, and says why", async (_name, prompt, cause) => {
  const { open, connect, log, expectServed } = await startCapped();
  const { client, id } = await open();
  await client.prompt(id, prompt);
  client.close();
  await expect.poll(log, PATIENTLY).toContain("failed");

  const reader = await connect();
  await reader.resume(id);
  expect((await reader.update({ stopReason: "error" })).error.message).toMatch(cause);
  await expectServed();
});

test("a result of 150 MB is not kept, and one of 15 MB arrives", async () => {
  const { client, id } = await (await startCapped()).open();
  await client.turn(id, "result 150");
  expect((await client.update({ status: "completed" })).rawOutput).toMatch(
    /not kept: it is larger/,
  );
  await client.turn(id, "result 15");
  expect((await client.update({ status: "completed" })).rawOutput).toHaveLength(15 * MB);
});

test.skipIf(!hasPostgres("the test of a locked table"))(
  "an agent that outruns a locked store waits on its pipe, and loses nothing",
  async () => {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.close());
    const store = await postgres.createDatabase();
    const progress = join(tempDirectory(), "progress");
    const written = () => (existsSync(progress) ? Number(readFileSync(progress, "utf8")) : 0);
    const agent = [
      "--",
      process.execPath,
      join(import.meta.dirname, "flooding-agent.mjs"),
      progress,
    ];
    const { client, id } = await (await startCapped({ store, agent })).open();
    await client.prompt(id, "go");
    client.close();
    await expect.poll(written, { timeout: 60_000 }).toBeGreaterThan(0);

    const locker = new pg.Client(store);
    await locker.connect();
    await locker.query("BEGIN; LOCK tantra_acp.events");
    const atLock = written();
    const counts: number[] = [];
    const stillFor = (looks: number) => {
      counts.push(written());
      return counts.at(-looks) === counts.at(-1);
    };
    await expect.poll(() => stillFor(12), PATIENTLY).toBe(true);
    expect((written() - atLock) * 20_000).toBeLessThan(20 * MB);

    writeFileSync(`${progress}.stop`, "");
    await locker.end();
    const count = async (type: string) =>
      (await sql(store, "SELECT FROM tantra_acp.events WHERE left(event, 50) ~ $1", [type])).length;
    await expect.poll(() => count("turn_completed"), PATIENTLY).toBe(1);
    expect(await count("tool_call_completed")).toBe(written());
  },
);
