import { fork, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import Libsql from "libsql";
import pg from "pg";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openStore } from "../../src/serve/open-store.js";
import { labelDigests } from "../../src/journal/postgres/reads.js";
import { MIGRATIONS as POSTGRES } from "../../src/journal/postgres/schema.js";
import { MIGRATIONS as SQLITE } from "../../src/journal/sqlite/schema.js";
import { labelsOf } from "../../src/journal/store.js";
import { hasPostgres, sql } from "../cluster/support/index.js";
import { closing, commitOf, event, header, tempDirectory, usePostgres, write } from "./fixtures.js";

const OLD = event("r", 1);
const TREE = JSON.stringify(commitOf("r").tree);
const metadata = { owner: "ada" };
const HEADER = JSON.stringify(header("r", { lastSeq: 1, metadata }));

async function expectMigrated(location) {
  const store = closing(await openStore(location));
  const owned = { filters: [metadata], limit: 10 };
  expect(await store.listRoots(owned)).toHaveLength(1);
  expect(await store.listings.query(owned)).toHaveLength(1);
  const added = { ...event("r", 2), at: "2026-03-04T05:06:07.089Z" };
  await write(store, "r", { revision: 2, events: [added] });
  expect(await store.readEvents("r", 0, 10)).toStrictEqual([OLD, added]);
  expect(await store.listRoots({ limit: 10 })).toHaveLength(1);
}

describe("a SQLite file of format 1", () => {
  function oldFile() {
    const path = join(tempDirectory(), "sessions.db");
    const database = new Libsql(path);
    database.exec(`${SQLITE[0]}
      PRAGMA user_version = 1;
      INSERT INTO trees VALUES ('r', '${TREE}');
      INSERT INTO sessions VALUES (1, 'r', 'r', 'assistant', '${JSON.stringify(labelsOf(metadata))}', 1, 0, '${HEADER}');
      INSERT INTO events VALUES ((1 << 32) + 1, '${JSON.stringify([1, 1, OLD.event])}')`);
    database.close();
    return path;
  }

  test("opens, and its events get no time", () => expectMigrated(oldFile()));

  test("is backed up first, and from then on is its owner's alone", async () => {
    const path = oldFile();
    const before = readFileSync(path);
    await (await openStore(path)).close();
    const backup = `${path}.format-1.backup`;
    expect(readdirSync(dirname(path))).toEqual(["sessions.db", "sessions.db.format-1.backup"]);
    expect(readFileSync(backup).equals(before)).toBe(true);
    expect([path, backup].map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
  });

  test("is backed up with what a crash left in its log", async () => {
    const path = oldFile();
    const script = `new (require("libsql"))(process.argv[1]).exec(
      "PRAGMA journal_mode = WAL; INSERT INTO commands VALUES ('r', 'only in the log', '')");
      process.kill(process.pid, "SIGKILL")`;
    spawnSync(process.execPath, ["-e", script, path]);
    expect(readFileSync(path).includes("only in the log")).toBe(false);
    await (await openStore(path)).close();
    expect(readFileSync(`${path}.format-1.backup`).includes("only in the log")).toBe(true);
  });

  test("loses the rows that were deleted from it", async () => {
    const path = oldFile();
    const database = new Libsql(path);
    database.exec(`INSERT INTO events VALUES (7, '${"deleted words ".repeat(2000)}');
      DELETE FROM events WHERE id = 7`);
    database.close();
    expect(readFileSync(path).includes("deleted words")).toBe(true);
    await (await openStore(path)).close();
    expect(readFileSync(path).includes("deleted words")).toBe(false);
  });

  test("opens after a migration that was killed midway", async () => {
    const path = oldFile();
    const before = statSync(path).size;
    const child = fork(join(import.meta.dirname, "killed-migration.ts"), [path], {
      execArgv: ["--import", "tsx"],
    });
    expect(await once(child, "exit")).toEqual([null, "SIGKILL"]);
    expect(statSync(path).size).toBeGreaterThan(before);
    await expectMigrated(path);
  });
});

describe.skipIf(!hasPostgres("PostgreSQL's migrations"))("a PostgreSQL schema of format 1", () => {
  const postgres = usePostgres();

  async function oldDatabase() {
    const url = await postgres().createDatabase();
    await sql(
      url,
      `CREATE SCHEMA tantra_acp; ${POSTGRES[0]};
       UPDATE tantra_acp.format SET version = 1;
       INSERT INTO tantra_acp.trees VALUES ('r', 1, NULL, '${TREE}');
       INSERT INTO tantra_acp.sessions (id, root_id, agent, labels, revision, busy, header)
         VALUES ('r', 'r', 'assistant', '{${labelDigests(metadata).join()}}', 1, false, '${HEADER}');
       INSERT INTO tantra_acp.events VALUES ('r', 1, 1, '${JSON.stringify(OLD.event)}')`,
    );
    return url;
  }

  test("opens, and its events get no time", async () => expectMigrated(await oldDatabase()));

  test("is not migrated while a worker of its release lives", async () => {
    const url = await oldDatabase();
    await sql(url, "INSERT INTO tantra_acp.workers VALUES ('old', now() + interval '1 hour')");
    await expect(openStore(url)).rejects.toThrow(/workers of that release still use it/);
    expect(await sql(url, "TABLE tantra_acp.format")).toEqual([{ version: 1 }]);
    await sql(url, "UPDATE tantra_acp.workers SET expires_at = now()");
    await expectMigrated(url);
  });

  test("opens after a migration that was killed midway", async () => {
    const url = await oldDatabase();
    // This lock stops the migration at its last statement, which raises the version.
    const blocker = new pg.Client(url);
    await blocker.connect();
    onTestFinished(() => blocker.end());
    await blocker.query("BEGIN; SELECT FROM tantra_acp.format FOR UPDATE");
    const opening = openStore(url).catch((error) => error.message);
    const kill = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                  WHERE datname = current_database() AND wait_event_type = 'Lock'`;
    await vi.waitUntil(async () => (await sql(url, kill)).length > 0, 20_000);
    expect(await opening).toMatch(/^Cannot open the store/);
    await blocker.query("ROLLBACK");
    await expectMigrated(url);
  });
});
