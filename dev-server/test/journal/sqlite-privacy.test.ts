import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import Libsql from "libsql";
import { SqliteStore } from "tantra-acp/server/node";
import { expect, test } from "vitest";
import { closing, commitOf, event, header, tempDirectory, write } from "./fixtures.js";

const newPath = () => join(tempDirectory(), "sessions.db");
const filesAround = (path) => readdirSync(dirname(path)).map((name) => join(dirname(path), name));
const onDisk = (path) =>
  filesAround(path)
    .map((file) => readFileSync(file, "latin1"))
    .join();

const IDS = Array.from({ length: 40 }, (_, n) => `s${n}`);
const [DELETED, KEPT] = [IDS.slice(0, 20), IDS.slice(20)];
const NOON = "2026-01-01T12:00:00.000Z";
const wordOf = (id) => `<word of ${id}>`;
const leftIn = (path) => {
  const bytes = onDisk(path);
  return DELETED.filter((id) => bytes.includes(wordOf(id)));
};

/** Sessions that grow in turns, so that SQLite keeps moving their rows between pages. */
async function fillInTurns(store) {
  const steps = fc.tuple(fc.constantFrom(...IDS), fc.integer({ min: 1, max: 40 }));
  const events = new Map(IDS.map((id) => [id, []]));
  for (const [id, length] of fc.sample(steps, { seed: 1, numRuns: 1200, unbiased: true })) {
    const text = wordOf(id).repeat(length);
    const added = event(id, events.get(id).length + 1, text);
    events.get(id).push(added);
    const commit = commitOf(id, { headers: [header(id, { title: text })], events: [added] });
    await store.transact(id, async () => ({
      ...commit,
      listing: { status: "idle", searchKey: text },
    }));
  }
  return events;
}

async function addLargeFile(store) {
  await store.files.create("large", { name: "large", mimeType: "", size: 9e6 }, 1e15);
  await store.files.append("large", 0, new Uint8Array(9e6).fill(13), 1e15);
}

test("a deleted session's words are gone from the file and its log, and all else is whole", async () => {
  const path = newPath();
  const store = closing(await SqliteStore.open(path));
  const events = await fillInTurns(store);
  expect(leftIn(path)).toEqual(DELETED);

  for (const id of DELETED) await write(store, id, { deleted: true });
  expect(leftIn(path)).toEqual([]);
  for (const id of KEPT) expect(await store.readEvents(id, 0, 1000)).toEqual(events.get(id));
  await store.close();
  expect(new Libsql(path).prepare("PRAGMA integrity_check").raw().get()).toEqual(["ok"]);
});

test("a deleted session's packs are gone too, and a fork within one keeps nothing of its rest", async () => {
  const path = newPath();
  const store = closing(await SqliteStore.open(path));
  const texts = ["first", "kept", "kept", wordOf("s0"), wordOf("s0")];
  const events = texts.map((text, n) => ({ ...event("s0", n + 1, text), at: NOON }));
  const part = { ...event("s0", 6), event: { type: "text_part", sampleId: "s", text: "" } };
  for (const logged of [...events, part]) {
    const chunks = new Set(events.slice(1));
    await store.transact("s0", async () => ({ ...commitOf("s0", { events: [logged] }), chunks }));
  }
  const [pack] = /"pack":"[^"]+"/.exec(onDisk(path));
  const copies = [{ from: "s0", to: "fork", toSeq: 3, renames: [] }];
  await store.transact("fork", async () => ({ ...commitOf("fork"), copies }));

  await write(store, "s0", { deleted: true });
  expect(leftIn(path)).toEqual([]);
  expect(onDisk(path).includes(pack.slice(-30))).toBe(false);
  const copied = await store.readEvents("fork", 1, 9);
  expect(copied.map((logged) => logged.event.text)).toEqual(["kept", "kept"]);
});

test("a large file is cleared in the background, also if the process stops first", async () => {
  const path = newPath();
  await (await SqliteStore.open(path)).close();
  // A stray copy, as SQLite leaves one: in the unused middle of page 2, which a pass reaches last.
  writeFileSync(path, readFileSync(path).fill(wordOf("s0"), 4096 + 1000, 4096 + 1100));
  const first = await SqliteStore.open(path);
  await addLargeFile(first);
  await write(first, "s0", { deleted: true });
  await first.close();
  expect(leftIn(path)).toEqual(["s0"]);

  const second = closing(await SqliteStore.open(path));
  await expect.poll(() => leftIn(path), { interval: 100 }).toEqual([]);
  expect(Buffer.alloc(9e6, 13).equals(await second.files.read("large", 0, 9e6))).toBe(true);
});

test.each([
  ["discarded", (files) => files.discard("f")],
  ["expired", (files) => files.removeExpired(1)],
])("an upload that is %s is gone from the file and its log", async (_how, remove) => {
  const path = newPath();
  const { files } = closing(await SqliteStore.open(path));
  const bytes = Buffer.from("private ".repeat(2000));
  await files.create("f", { name: "private.txt", mimeType: "text/plain", size: bytes.length }, 1);
  await files.append("f", 0, bytes, 1);
  expect(onDisk(path).includes("private")).toBe(true);
  await remove(files);
  expect(onDisk(path).includes("private")).toBe(false);
});

test("only its owner can read a store, its log and its folder", async () => {
  const path = join(tempDirectory(), "data/sessions.db");
  await write(closing(await SqliteStore.open(path)), "r");
  const modes = [dirname(path), ...filesAround(path)].map((file) => statSync(file).mode & 0o777);
  expect(modes).toEqual([0o700, 0o600, 0o600]);
});

test("git ignores the default folder, and no other", async () => {
  const cwd = tempDirectory();
  for (const folder of [".tantra-acp", "data"])
    await (await SqliteStore.open(join(cwd, folder, "sessions.db"))).close();
  execFileSync("git", ["init", "--quiet"], { cwd });
  expect(execFileSync("git", ["status", "--short"], { cwd, encoding: "utf8" })).toBe("?? data/\n");
});
