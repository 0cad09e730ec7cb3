import { randomBytes } from "node:crypto";
import { join } from "node:path";
import Libsql from "libsql";
import pg from "pg";
import { describe, expect, test } from "vitest";
import { openStore } from "../../src/serve/open-store.js";
import { callTopic, pagedOutline } from "../../src/journal/outline.js";
import { MIGRATIONS as POSTGRES } from "../../src/journal/postgres/schema.js";
import { MIGRATIONS as SQLITE } from "../../src/journal/sqlite/schema.js";
import { Journal, OutageLog } from "../../src/runtime/commits/journal.js";
import { hasPostgres } from "../cluster/support/index.js";
import { AWKWARD, closing, header, tempDirectory, usePostgres } from "./fixtures.js";

const CALL = { sampleId: "s", callId: AWKWARD };
const LONG_CALL = { sampleId: "s", callId: randomBytes(6000).toString("base64") };
const delta = (type, fields?) => ({
  type: `${type}_delta`,
  sampleId: "s",
  text: AWKWARD,
  ...fields,
});

/** By seq, from 1. */
const EVENTS = [
  { type: "session_created", agent: "assistant", parentId: null },
  { type: "turn_started", turnId: "t", agent: "assistant", input: { text: "hi" } },
  delta("reasoning"),
  delta("reasoning"),
  delta("text"),
  { type: "usage_reported", used: 1, size: 9 },
  delta("text"),
  delta("text"),
  { type: "reasoning_part", sampleId: "s", text: "thought" },
  { type: "text_part", sampleId: "s", text: "x".repeat(5000) },
  { type: "tool_call_requested", ...CALL, name: "read", args: delta("text") },
  { type: "tool_call_requested", ...LONG_CALL, name: "read" },
  { type: "tool_call_completed", ...LONG_CALL, outcome: "succeeded" },
  { type: "tool_call_completed", ...CALL, outcome: "succeeded" },
  { type: "usage_reported", used: 2, size: 9 },
  delta("text", { sampleId: "after", late: true }),
  delta("text", { sampleId: "after", late: true }),
];
const OUTLINE = [1, 2, 3, 5, 6, 9, 10, 11, 12, 13, 14, 15, 16, 17];

async function written(location) {
  const store = closing(await openStore(location));
  const journal = new Journal(store, () => new Date(), new OutageLog(console));
  await journal.createTree(header("r"));
  for (const events of [EVENTS.slice(1, 7), EVENTS.slice(7)]) {
    await journal.commit("r", async (draft) => {
      for (const event of events) draft.append(await draft.root(), event);
    });
  }
  return store;
}

const sqlitePath = () => join(tempDirectory(), "sessions.db");

describe("the memory store", () => contract(() => written("memory")));
describe("the SQLite store", () => contract(() => written(sqlitePath())));
describe("a SQLite file of format 1", () =>
  contract(async () => {
    const path = sqlitePath();
    const database = new Libsql(path);
    database.exec(`${SQLITE[0]} PRAGMA user_version = 1`);
    database
      .prepare("INSERT INTO sessions VALUES (1, 'r', 'r', 'assistant', '[]', 1, 0, ?)")
      .run([JSON.stringify(header("r", { lastSeq: EVENTS.length }))]);
    const insert = database.prepare("INSERT INTO events VALUES ((1 << 32) + ?, ?)");
    EVENTS.forEach((event, n) => insert.run([n + 1, JSON.stringify([n + 1, 1, event])]));
    database.close();
    return closing(await openStore(path));
  }));

describe.skipIf(!hasPostgres("PostgreSQL's outline"))("PostgreSQL", () => {
  const postgres = usePostgres();
  describe("a new schema", () => contract(async () => written(await postgres().createDatabase())));
  describe("a schema of format 1", () =>
    contract(async () => {
      const url = await postgres().createDatabase();
      const client = new pg.Client(url);
      await client.connect();
      await client.query(
        `CREATE SCHEMA tantra_acp; ${POSTGRES[0]}; UPDATE tantra_acp.format SET version = 1`,
      );
      await client.query(
        `INSERT INTO tantra_acp.events
         SELECT 'r', seq, 1, event FROM unnest($1::text[]) WITH ORDINALITY AS given (event, seq)`,
        [EVENTS.map((event) => JSON.stringify(event))],
      );
      await client.end();
      return closing(await openStore(url));
    }));
});

function reader(store) {
  return async (query = {}) => {
    const whole = { afterSeq: 0, toSeq: EVENTS.length, limit: 100, ...query };
    const page = await store.readOutline("r", whole);
    for (const { seq, event } of page) expect(event).toEqual(EVENTS[seq - 1]);
    return page.map(({ seq }) => seq);
  };
}

function contract(open) {
  test("reads a journal without its chunks, by range, topic and size", async () => {
    const store = await open();
    const seqs = reader(store);
    expect(await seqs()).toEqual(OUTLINE);
    expect(await seqs({ afterSeq: 3, toSeq: 9 })).toEqual([5, 6, 9]);
    expect(await seqs({ toSeq: 8, newestFirst: true, limit: 3 })).toEqual([6, 5, 3]);
    expect(await seqs({ afterSeq: 10, toSeq: 15, withoutFollowUps: true })).toEqual([11, 12, 15]);

    expect(await seqs({ topics: [callTopic(CALL), "text s"] })).toEqual([5, 10, 11, 14]);
    expect(await seqs({ topics: [callTopic(LONG_CALL)] })).toEqual([12, 13]);
    expect(await seqs({ topics: ["usage_reported"], newestFirst: true, limit: 1 })).toEqual([15]);
    expect(await seqs({ topics: [] })).toEqual([]);

    expect(await seqs({ afterSeq: 5, maxBytes: 1000 })).toEqual([6, 9]);
    expect(await seqs({ toSeq: 10, newestFirst: true, maxBytes: 1000 })).toEqual([10]);
    const query = { afterSeq: 0, toSeq: 99, limit: 3, maxBytes: 1000 };
    expect(await store.readOutline("other", query)).toEqual([]);
    const paged = [];
    for await (const { seq } of pagedOutline((page) => store.readOutline("r", page), query)) {
      paged.push(seq);
    }
    expect(paged).toEqual(OUTLINE);
  });
}
