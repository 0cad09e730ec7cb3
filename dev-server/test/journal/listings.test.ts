import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { openStore } from "../../src/serve/open-store.js";
import { hasPostgres } from "../cluster/support/index.js";
import { closing, commitOf, header, tempDirectory, usePostgres } from "./fixtures.js";

/** Two of the values differ only past the part of a label that SQLite indexes. */
const value = fc.constantFrom("a", "b", `${"x".repeat(400)}1`, `${"x".repeat(400)}2`);
const metadata = fc.dictionary(fc.constantFrom("org", "team", "owner"), value);
const status = fc.constantFrom("idle", "running");
const minute = fc.integer({ min: 0, max: 9 }).map((n) => `2026-01-01T00:0${n}:00.000Z`);
const sometimes = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });

const change = fc.record({
  id: fc.integer({ min: 1, max: 60 }).map(String),
  metadata,
  listing: fc.record({ status, activeAt: sometimes(minute) }),
  deleted: fc.integer({ min: 0, max: 19 }).map((n) => n === 7),
});
const query = fc.record({
  filters: sometimes(fc.array(metadata, { maxLength: 3 })),
  metadata: sometimes(metadata),
  status: sometimes(status),
  limit: fc.integer({ min: 2, max: 8 }),
});

async function listsOf(location: string) {
  const store = closing(await openStore(location));
  const gone = new Set();
  for (const { id, listing, deleted, ...fields } of fc.sample(change, { seed: 1, numRuns: 200 })) {
    if (gone.has(id) || (deleted && !(await store.readHeader(id)))) continue;
    if (deleted) gone.add(id);
    const commit = commitOf(id, { headers: [header(id, fields)], deleted });
    await store.transact(id, async () => ({ ...commit, listing }));
  }
  const lists = [];
  for (const asked of fc.sample(query, { seed: 2, numRuns: 100 })) {
    const first = await store.listings.query(asked);
    const second = await store.listings.query({ ...asked, before: first.at(-1) });
    const roots = await store.listRoots(asked);
    const pages = [...first, ...second].map(({ root }) => root);
    lists.push({ asked, pages: pages.map(({ id }) => id), roots: roots.map(({ id }) => id) });
  }
  return lists;
}

async function expectSameLists(location: string) {
  const expected = await listsOf("memory");
  expect(expected.filter(({ asked, pages }) => pages.length > asked.limit)).not.toEqual([]);
  expect(await listsOf(location)).toEqual(expected);
}

describe("after roots are made, relabelled, moved and deleted, the lists are those of the memory store", () => {
  test("on SQLite", () => expectSameLists(join(tempDirectory(), "sessions.db")));

  describe.skipIf(!hasPostgres("the PostgreSQL store's lists"))("on PostgreSQL", () => {
    const postgres = usePostgres();
    test("too", async () => expectSameLists(await postgres().createDatabase()));
  });
});
