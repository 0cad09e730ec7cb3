import { join } from "node:path";
import fc from "fast-check";
import Libsql from "libsql";
import { describe, expect, test } from "vitest";
import { StoreDamagedError } from "../../src/journal/store.js";
import { openStore } from "../../src/serve/open-store.js";
import { nextTask } from "../../src/support/timing.js";
import { hasPostgres, sql } from "../cluster/support/index.js";
import { AWKWARD, closing, commitOf, tempDirectory, usePostgres } from "./fixtures.js";

const delta = (text, fields = {}) => ({ type: "text_delta", sampleId: "s", text, ...fields });
const PART = { type: "text_part", sampleId: "s", text: "all of it" };
const words = (count) => Array.from({ length: count }, (_, n) => delta(`w${n} `));

/** A session whose first event is stored. `add` commits more, and `all` has what went in. */
async function journalIn(store, sessionId) {
  const all = [];
  let time = Date.parse("2026-01-01T00:00:00.000Z");
  async function add(added, { laterMs = 20, at = new Date((time += laterMs)).toISOString() } = {}) {
    const events = added.map((event, n) => ({
      sessionId,
      seq: all.length + n + 1,
      version: 2,
      at,
      event,
    }));
    const chunks = new Set(events.filter(({ event }) => event.type.endsWith("_delta")));
    await store.transact(sessionId, async () => ({ ...commitOf(sessionId, { events }), chunks }));
    all.push(...events);
  }
  await add([{ type: "session_created" }]);
  return { all, add };
}

const fork = (store, from, to, toSeq, events = []) =>
  store.transact(to, async () => ({
    ...commitOf(to, { events: [{ sessionId: to, seq: 1, version: 2, event: PART }, ...events] }),
    copies: [{ from, to, toSeq, renames: [] }],
  }));

const copied = (events, sessionId) => events.map((logged) => ({ ...logged, sessionId }));

describe("the memory store", () => chunks(async () => "memory"));

describe("the SQLite store", () => {
  const newFile = async () => join(tempDirectory(), "sessions.db");
  chunks(newFile);
  packs(newFile, async (path, text) =>
    new Libsql(path).prepare(text.replace("tantra_acp.", "")).all(),
  );

  test("a copy in steps is whole when its source is packed between two of them", async () => {
    const store = closing(await openStore(await newFile()));
    const { all, add } = await journalIn(store, "r");
    // A step has 20,000 events, so the first ends among chunks that have a row each.
    await add(words(19_980));
    await add(words(40));
    const toSeq = all.length;
    const copying = fork(store, "r", "fork", toSeq);
    await nextTask()
      .then(() => add([delta("later"), PART]))
      .then(() => copying);
    expect(await store.readEvents("fork", 1, 30_000)).toEqual(copied(all.slice(1, toSeq), "fork"));
  });

  test("a pack that is damaged is reported as that", async () => {
    const path = await newFile();
    const store = await openStore(path);
    await (await journalIn(store, "r")).add([...words(9), PART]);
    await store.close();
    new Libsql(path).exec(`UPDATE events SET entry = replace(entry, '"pack":"', '"pack":"////')`);
    const reading = closing(await openStore(path)).readEvents("r", 0, 100);
    await expect(reading).rejects.toThrow(StoreDamagedError);
  });
});

describe.skipIf(!hasPostgres("packs on PostgreSQL"))("the PostgreSQL store", () => {
  const postgres = usePostgres();
  chunks(() => postgres().createDatabase());
  packs(() => postgres().createDatabase(), sql);
});

function packs(newLocation, query) {
  test.each([
    ["a finished message is one row", 100, [PART], 3],
    ["a long message is packed as it grows", 515, [], 1 + 2 + 4],
  ])("%s", async (_name, count, ending, rows) => {
    const location = await newLocation();
    const store = await openStore(location);
    const { add } = await journalIn(store, "r");
    for (const word of words(count)) await add([word]);
    await add(ending);
    await store.close();
    expect(await query(location, "SELECT 1 FROM tantra_acp.events")).toHaveLength(rows);
  });
}

function chunks(newLocation) {
  const open = async () => closing(await openStore(await newLocation()));

  const events = fc.oneof(
    fc.integer({ min: 1, max: 300 }).map(words),
    fc.integer({ min: 1, max: 5 }).map(words),
    fc.constantFrom(
      [PART],
      [delta(AWKWARD), delta(""), delta("\ud83d"), delta("\ude00")],
      [delta("x".repeat(2000))],
      [delta("a", { author: "ada" }), delta("b", { author: "ada" }), delta("c")],
      [delta("", { sources: [{ url: "https://example.com" }] }), delta("d", { pack: "mine" })],
      [delta("e", { type: "reasoning_delta" }), delta("f", { sampleId: "other" })],
      [{ type: "input_withdrawn", commandId: "c" }],
    ),
  );
  const time = fc.oneof(
    { weight: 9, arbitrary: fc.record({ laterMs: fc.integer({ min: -50, max: 5000 }) }) },
    { weight: 1, arbitrary: fc.constant({ at: "2026-01-01T01:00:00+01:00" }) },
  );

  test("any range of a journal, and any copy of its start, is the events that went in", async () => {
    const store = await open();
    const commits = fc.array(fc.tuple(events, time), { minLength: 4, maxLength: 12 });
    const places = fc.array(fc.tuple(fc.nat(), fc.integer({ min: 1, max: 600 })), { minLength: 4 });
    let ids = 0;
    const property = fc.asyncProperty(commits, places, async (added, ranges) => {
      const id = `session ${ids++}`;
      const { all, add } = await journalIn(store, id);
      for (const [some, when] of added) await add(some, when);
      expect(await store.readEvents(id, all.length, 10)).toEqual([]);
      for (const [place, limit] of [[0, all.length], ...ranges]) {
        const afterSeq = place % all.length;
        const wanted = all.slice(afterSeq, afterSeq + limit);
        expect(JSON.stringify(await store.readEvents(id, afterSeq, limit))).toBe(
          JSON.stringify(wanted),
        );
        const few = await store.readEvents(id, afterSeq, limit, 10);
        expect(few).toEqual(wanted.slice(0, Math.min(12, Math.max(1, few.length))));
      }

      const [to, toSeq] = [`fork of ${id}`, 1 + (ranges[0][0] % all.length)];
      const own = { sessionId: to, seq: toSeq + 1, version: 2, event: PART };
      await fork(store, id, to, toSeq, [own]);
      expect(await store.readEvents(to, 1, 1e6)).toEqual([...copied(all.slice(1, toSeq), to), own]);
    });
    await fc.assert(property, { seed: 1, numRuns: 25 });
  });
}
