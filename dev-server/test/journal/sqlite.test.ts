import { fork } from "node:child_process";
import { once } from "node:events";
import {
  linkSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import Libsql from "libsql";
import { SqliteStore } from "tantra-acp/server/node";
import { expect, onTestFinished, test } from "vitest";
import { AWKWARD, closing, commitOf, event, tempDirectory, times, write } from "./fixtures.js";

const newPath = () => join(tempDirectory(), "sessions.db");
const BUSY = /^Cannot open the store .*sessions\.db: another process is using it$/;

/** The name and the bytes of each file beside `path`. */
function filesAround(path) {
  const names = readdirSync(dirname(path));
  return names.map((name) => [name, readFileSync(join(dirname(path), name), "base64")]);
}

async function openElsewhere(path, commit?) {
  const args = commit ? [path, JSON.stringify(commit)] : [path];
  const child = fork(join(import.meta.dirname, "sqlite-process.ts"), args, {
    execArgv: ["--import", "tsx"],
  });
  const ended = once(child, "exit");
  onTestFinished(() => void child.kill("SIGKILL"));
  const [report] = await once(child, "message");
  return {
    ...report,
    close: () => (child.disconnect(), ended),
    crash: () => (child.kill("SIGKILL"), ended),
  };
}

async function savedStore() {
  const path = newPath();
  const store = await SqliteStore.open(path);
  await write(store, "r", { events: [event("r", 1, AWKWARD)] });
  await store.close();
  return path;
}

function alter(path, statements) {
  const database = new Libsql(path);
  database.exec(statements);
  database.close();
  return path;
}

function holding(content) {
  const path = newPath();
  writeFileSync(path, content);
  return path;
}

const FOREIGN = "it is not a tantra-acp store";

test.each([
  ["a text file", () => holding("notes\r\n"), FOREIGN],
  ["a single byte", () => holding("x"), FOREIGN],
  ["another program's database", () => alter(newPath(), "CREATE TABLE notes (a)"), FOREIGN],
  [
    "another program's database with a write-ahead log",
    () => alter(newPath(), "PRAGMA journal_mode = WAL; CREATE TABLE notes (a)"),
    FOREIGN,
  ],
  [
    "a store of a newer format",
    async () => alter(await savedStore(), "PRAGMA user_version = 4"),
    "it is from a newer version of tantra-acp (format 4; this one reads 3)",
  ],
  [
    "a store that was cut short",
    async () => {
      const path = await savedStore();
      truncateSync(path, 5000);
      return path;
    },
    "database disk image is malformed",
  ],
])("%s is refused, and left as it was", async (_name, create, reason) => {
  const path = await create();
  const before = filesAround(path);
  for (const _attempt of [1, 2]) {
    await expect(SqliteStore.open(path)).rejects.toThrow(
      `Cannot open the store ${path}: ${reason}`,
    );
  }
  expect(filesAround(path)).toEqual(before);
});

test("a directory is refused by name", async () => {
  const path = tempDirectory();
  await expect(SqliteStore.open(path)).rejects.toThrow(`Cannot open the store ${path}: EISDIR`);
});

test("an empty file and a missing directory become stores", async () => {
  for (const path of [holding(""), join(tempDirectory(), "a/b/sessions.db")]) {
    const store = closing(await SqliteStore.open(path));
    const { tree } = await write(store, "r");
    expect((await store.readTree("r", 0)).tree).toEqual(tree);
  }
});

test("a closed store is one file, which this process and others can open again", async () => {
  const path = await savedStore();
  expect(readdirSync(dirname(path))).toEqual(["sessions.db"]);
  const other = await openElsewhere(path, commitOf("theirs"));
  expect(other.roots).toEqual(["theirs", "r"]);
  await other.close();
  for (const _time of [1, 2]) {
    const store = await SqliteStore.open(path);
    expect(await store.listRoots({ limit: 10 })).toHaveLength(2);
    expect(await store.readEvents("r", 0, 10)).toEqual([event("r", 1, AWKWARD)]);
    await store.close();
  }
});

test("a second process is refused until the first is gone, and a crash loses no commit", async () => {
  const path = newPath();
  const first = await openElsewhere(path, commitOf("theirs"));
  await expect(SqliteStore.open(path)).rejects.toThrow(BUSY);
  await first.crash();
  const store = closing(await SqliteStore.open(path));
  expect(await store.readHeader("theirs")).toBeDefined();
});

test("a second open in one process is refused by any name, and keeps the file locked", async () => {
  const path = await savedStore();
  const store = closing(await SqliteStore.open(path));
  symlinkSync(path, `${path}.soft`);
  linkSync(path, `${path}.hard`);
  for (const name of [path, `${path}.soft`, `${path}.hard`]) {
    await expect(SqliteStore.open(name)).rejects.toThrow("it is already open in this process");
  }
  expect((await openElsewhere(path)).error).toMatch(BUSY);
  await write(store, "later");
});

test("of processes that create one file together, no two get it", async () => {
  const path = newPath();
  const outcomes = await times(3, () => openElsewhere(path));
  const errors = outcomes.flatMap(({ error }) => error ?? []);
  expect(errors.length).toBeGreaterThanOrEqual(2);
  for (const error of errors) expect(error).toMatch(BUSY);
});

test("a store closes even if its directory has been removed", async () => {
  const path = join(tempDirectory(), "doomed/sessions.db");
  const store = await SqliteStore.open(path);
  await write(store, "r");
  rmSync(dirname(path), { recursive: true });
  await expect(store.close()).resolves.toBeUndefined();
});

test("closing waits for a commit that is about to share a write", async () => {
  const path = newPath();
  const store = await SqliteStore.open(path);
  await write(store, "r");
  const claim = write(store, "r", { revision: 2, headers: [] });
  // Its plan needs no task, and its write does.
  await new Promise((resolve) => process.nextTick(resolve));
  await store.close();
  await claim;
  expect(await closing(await SqliteStore.open(path)).revisions(["r"])).toEqual(new Map([["r", 2]]));
});
