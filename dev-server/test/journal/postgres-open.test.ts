import { readdirSync } from "node:fs";
import { inspect } from "node:util";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openStore } from "../../src/serve/open-store.js";
import { freePort, hasPostgres, PASSWORD, sql } from "../cluster/support/index.js";
import { closing, tempDirectory, times, usePostgres, write } from "./fixtures.js";

/** The message of a refusal, once all that a logger could print of it is seen to hold no password. */
async function refusalOf(location) {
  const error = await openStore(location).then(closing, (thrown) => thrown);
  expect(inspect(error, { depth: null, showHidden: true })).not.toMatch(/horse|battery/);
  return error.message;
}

test("a missing pg package is named, with the cure", async () => {
  vi.doMock("pg", () => Promise.reject(new Error("Cannot find package 'pg'")));
  onTestFinished(() => vi.doUnmock("pg"));
  expect(await refusalOf(`postgres://me:${PASSWORD}@127.0.0.1:${await freePort()}/db`)).toBe(
    "A PostgreSQL store needs the pg package: run `npm install pg`",
  );
});

test.each([
  `me:${PASSWORD}@HOST/db`,
  `me@HOST/db?password=${PASSWORD}`,
  "me:horse@battery@HOST/db",
])("an unreachable database is named without its password: %s", async (address) => {
  const host = `127.0.0.1:${await freePort()}`;
  expect(await refusalOf(`postgresql://${address.replace("HOST", host)}`)).toBe(
    `Cannot open the store postgres://me@${host}/db: PostgreSQL is unavailable: connect ECONNREFUSED ${host}`,
  );
});

test.each([
  "postgres://me:horse/battery@127.0.0.1/db",
  "postgres://me:12/battery@127.0.0.1/db",
  "postgres://me:12?battery@127.0.0.1/db",
  "postgres://me:12#battery@127.0.0.1/db",
  "postgres://me:battery",
  "postgres://me:battery@127.0.0.1:port/db",
  "postgres://me:battery%ff@127.0.0.1/db",
  "postgres:/me:battery@127.0.0.1/db",
])("a malformed address is refused without being repeated: %s", async (address) => {
  expect(await refusalOf(address)).toMatch(/^The store's address must look like postgres:/);
});

test.each([
  "mysql://me:battery@127.0.0.1/db",
  "jdbc:postgresql://me:battery@127.0.0.1/db",
  " postgres://me:battery@127.0.0.1/db",
  "host=127.0.0.1 password=battery",
])("another kind of address does not become a file: %s", async (address) => {
  expect(await refusalOf(address)).toMatch(/give a file, memory or a postgres:\/\/ address$/);
  expect(readdirSync(".").filter((name) => /postgres|mysql|battery/.test(name))).toEqual([]);
});

test("a certificate that cannot be read is named", async () => {
  const file = `${tempDirectory()}/ca.pem`;
  const address = `postgres://me:${PASSWORD}@127.0.0.1:${await freePort()}/db?sslrootcert=${file}`;
  expect(await refusalOf(address)).toBe(`Cannot read ${file}: ENOENT`);
});

describe.skipIf(!hasPostgres("the tests of opening a PostgreSQL store"))("a database", () => {
  const postgres = usePostgres();
  const tablesOf = (url) =>
    sql(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'tantra_acp'");

  test("is set up once when workers start together, and keeps its sessions", async () => {
    const url = await postgres().createDatabase();
    const stores = await times(6, async () => closing(await openStore(url)));
    await times(6, (n) => write(stores[n], `r${n}`));
    expect(await sql(url, "TABLE tantra_acp.format")).toEqual([{ version: 3 }]);
    expect(await closing(await openStore(url)).listRoots({ limit: 10 })).toHaveLength(6);
  });

  test("can be used by a role that owns only the schema", async () => {
    const url = await postgres().createDatabase();
    await sql(url, `CREATE ROLE modest LOGIN PASSWORD '${PASSWORD}'`);
    const modest = url.replace("//tantra:", "//modest:");
    expect(await refusalOf(modest)).toMatch(/permission denied for database/);
    await sql(url, "CREATE SCHEMA tantra_acp AUTHORIZATION modest");
    const store = closing(await openStore(modest));
    await write(store, "r");
    expect(await store.dueSessions("w")).toEqual([]);
  });

  test("that does not wait for the disk loses no commit in a crash", async () => {
    const url = await postgres().createDatabase();
    const name = new URL(url).pathname.slice(1);
    await sql(url, `ALTER DATABASE ${name} SET synchronous_commit = off`);
    // Otherwise the log would reach the disk within a fifth of a second anyway.
    await sql(url, "ALTER SYSTEM SET wal_writer_delay = '10s'");
    await sql(url, "SELECT pg_reload_conf()");
    const store = closing(await openStore(url));
    for (let n = 0; n < 5; n++) await write(store, `r${n}`);
    await postgres().stop("crash");
    await postgres().start();
    expect(await closing(await openStore(url)).listRoots({ limit: 10 })).toHaveLength(5);
  });

  test("of a newer format is refused", async () => {
    const url = await postgres().createDatabase();
    await (await openStore(url)).close();
    await sql(url, "UPDATE tantra_acp.format SET version = 4");
    expect(await refusalOf(url)).toMatch(/newer version .*\(format 4; this one reads 3\)$/);
    expect(await sql(url, "TABLE tantra_acp.format")).toEqual([{ version: 4 }]);
  });

  test("whose schema holds somebody else's tables is refused, and left alone", async () => {
    const url = await postgres().createDatabase();
    await sql(url, "CREATE SCHEMA tantra_acp CREATE TABLE notes (note text)");
    expect(await refusalOf(url)).toMatch(/its tantra_acp schema is not a tantra-acp store$/);
    expect(await tablesOf(url)).toEqual([{ tablename: "notes" }]);
  });

  test("that cannot hold every character is refused", async () => {
    const url = await postgres().createDatabase("ENCODING LATIN1 TEMPLATE template0");
    expect(await refusalOf(url)).toMatch(/its encoding is LATIN1, and sessions need UTF8$/);
  });

  test("says that the password is wrong, or that it does not exist", async () => {
    const url = await postgres().createDatabase();
    expect(await refusalOf(url.replace("correct", "wrong"))).toMatch(
      /password authentication failed/,
    );
    expect(await refusalOf(`${url}_typo`)).toMatch(/database "test_\d+_typo" does not exist$/);
  });
});
