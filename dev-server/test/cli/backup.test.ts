import { execFile } from "node:child_process";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { Runtime, scenario } from "tantra-acp/server";
import { v4 } from "uuid";
import { expect, onTestFinished, test } from "vitest";
import { openStore } from "../../src/serve/open-store.js";
import { hasPostgres, startPostgres } from "../cluster/support/index.js";
import { closing, tempDirectory, write } from "../journal/fixtures.js";

const cli = (...args: string[]) =>
  promisify(execFile)(process.execPath, ["--import", "tsx", "dev-server/src/cli/main.ts", ...args]);

/** A server whose agent pays once it is allowed to. `ran` has each prompt and each payment. */
async function start(location: string) {
  const ran = [];
  const assistant = scenario(
    async (t) => {
      ran.push(t.text);
      if (t.text === "pay")
        await t.tool({ name: "pay", approval: true, run: () => ran.push("paid") });
    },
    { durable: true },
  );
  const store = await openStore(location);
  const runtime = new Runtime({ store, agents: { assistant } });
  await runtime.start();
  const stop = () => runtime.close({ drainMs: 0 }).then(() => store.close());
  onTestFinished(stop);
  return { runtime, ran, stop };
}

/** A chat with an approval that waits, and a prompt in the queue behind it. */
async function leaveWork({ runtime }) {
  const { id } = await runtime.create({ agent: "assistant" });
  const writer = await runtime.claimWriter(id);
  for (const text of ["pay", "queued"]) await runtime.prompt(writer, { commandId: v4(), text });
  await expect.poll(() => runtime.header(id)).toMatchObject({ status: "awaiting_input" });
  return id;
}

async function expectNothingToRunAgain(location: string, id: string) {
  const { runtime, ran } = await start(location);
  await runtime.prompt(await runtime.claimWriter(id), { commandId: v4(), text: "new" });
  await expect.poll(() => runtime.header(id)).toMatchObject({ status: "idle", turnCount: 3 });
  expect(ran).toEqual(["new"]);
  const events = (await runtime.readEvents(id)).map(({ event }) => event);
  const ofType = (type) => events.filter((event) => event.type === type);
  expect(ofType("turn_started").map(({ input }) => input.text)).toEqual(["pay", "queued", "new"]);
  expect(ofType("turn_interrupted")).toHaveLength(2);
  expect(JSON.stringify(ofType("tool_call_completed"))).toContain('"unknown"');
}

test("a live store is backed up, and its restore runs no queued prompt or approved tool again", async () => {
  const folder = tempDirectory();
  const [store, file] = [join(folder, "sessions.db"), join(folder, "backups/monday.db")];
  const live = await start(store);
  const id = await leaveWork(live);
  await cli("backup", file, "--store", store);
  expect(readdirSync(join(folder, "backups"))).toEqual(["monday.db"]);
  expect(statSync(file).mode & 0o777).toBe(0o600);

  const [{ askId }] = (await live.runtime.header(id)).pendingAsks;
  await live.runtime.answer(await live.runtime.claimWriter(id), {
    commandId: v4(),
    sessionId: id,
    askId,
    response: { kind: "approval", allow: true },
  });
  await expect.poll(() => live.ran.slice(-2)).toEqual(["paid", "queued"]);
  await expect(cli("restore", file, "--store", store)).rejects.toThrow("stop its server first");
  await live.stop();

  const [backedUp, current] = [readFileSync(file), readFileSync(store)];
  const { stdout } = await cli("restore", file, "--store", store);
  expect(readFileSync(/is now (.*)/.exec(stdout)[1]).equals(current)).toBe(true);
  expect(readFileSync(file).equals(backedUp)).toBe(true);
  await expectNothingToRunAgain(store, id);
}, 120_000);

test("a backup overwrites nothing, and a file that is no sound store is not restored", async () => {
  const folder = tempDirectory();
  const [store, file] = [join(folder, "sessions.db"), join(folder, "backup.db")];
  const saved = closing(await openStore(store));
  await write(saved, "r");
  await saved.close();
  const before = readFileSync(store);
  writeFileSync(file, Buffer.from(before).fill(7, 8192, 12_288));

  await expect(cli("backup", file, "--store", store)).rejects.toThrow("overwrites nothing");
  await expect(cli("restore", file, "--store", store)).rejects.toThrow(
    /backup.db: .*(damaged|malformed)/,
  );
  expect(readFileSync(store).equals(before)).toBe(true);
  expect(readdirSync(folder)).toEqual(["backup.db", "sessions.db"]);
}, 120_000);

test.skipIf(!hasPostgres("the restore of a PostgreSQL database"))(
  "a database that PostgreSQL has restored runs no queued prompt or approved tool again",
  async () => {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.close());
    const url = await postgres.createDatabase();
    const live = await start(url);
    const id = await leaveWork(live);
    await expect(cli("restore", "--store", url)).rejects.toThrow("Stop them first");
    expect(await live.runtime.asks()).toHaveLength(1);
    await live.stop();
    const copy = await postgres.createDatabase(`TEMPLATE ${new URL(url).pathname.slice(1)}`);
    await cli("restore", "--store", copy);
    await expectNothingToRunAgain(copy, id);
  },
  120_000,
);
