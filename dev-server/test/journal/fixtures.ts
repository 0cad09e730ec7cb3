import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, onTestFinished } from "vitest";
import { newHeader } from "../../src/journal/header.js";
import { openStore } from "../../src/serve/open-store.js";
import { hasPostgres, startPostgres, type Postgres } from "../cluster/support/index.js";

/** What databases and their drivers are known to mangle. */
export const AWKWARD = "a\0b \ud800 \udfff 😀 \\u0000 '\"\\ {a,b} $1 %_ \r\n\uffff";

export function tempDirectory() {
  const directory = mkdtempSync(join(tmpdir(), "tantra-acp-store-"));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  return directory;
}

/** One server for the enclosing suite. */
export function usePostgres() {
  let postgres: Postgres;
  beforeAll(async () => void (postgres = await startPostgres()), 60_000);
  afterAll(() => postgres?.close(), 60_000);
  return () => postgres;
}

export function closing(store) {
  onTestFinished(() => store.close());
  return store;
}

/** Declares the same tests for each store. `newStore` opens an empty one, which closes with its test. */
export function onEachStore(subject, declareTests) {
  const on = (newLocation) =>
    declareTests(async () => closing(await openStore(await newLocation())), newLocation);
  describe("on the memory store", () => on(async () => "memory"));
  describe("on SQLite", () => on(async () => join(tempDirectory(), "sessions.db")));
  describe.skipIf(!hasPostgres(`${subject} on PostgreSQL`))("on PostgreSQL", () => {
    const postgres = usePostgres();
    on(() => postgres().createDatabase());
  });
}

export function header(id, fields = {}) {
  const createdAt = "2026-01-01T00:00:00.000Z";
  return newHeader({ id, agent: "assistant", metadata: {}, createdAt, revision: 1, ...fields });
}

export function event(sessionId, seq, text = `text ${seq}`) {
  return { sessionId, seq, version: 1, event: { type: "text_delta", sampleId: "s", text } };
}

export function commitOf(
  rootId,
  { headers = [header(rootId)], events = [], commands = [], ...tree } = {},
) {
  const blank = { rootId, revision: 1, writer: { epoch: 0, holder: null }, lease: null };
  return { tree: { ...blank, deleted: false, ...tree }, headers, events, commands };
}

export async function write(store, rootId, parts?) {
  const commit = commitOf(rootId, parts);
  await store.transact(rootId, async () => commit);
  return commit;
}

/** What `look` sees while the tree is locked. */
export async function inspect(store, rootId, look) {
  let seen;
  await store.transact(rootId, async (reader) => void (seen = await look(reader)));
  return seen;
}

export const isAlive = (store, workerId) =>
  inspect(store, "any", (reader) => reader.isAlive(workerId));

/** Adds one event to a root, from what the lock shows of it. */
export const increment = (store, rootId) =>
  store.transact(rootId, async (reader) => {
    const revision = (reader.tree?.revision ?? 0) + 1;
    const lastSeq = ((await reader.header(rootId))?.lastSeq ?? 0) + 1;
    const headers = [header(rootId, { revision, lastSeq })];
    return commitOf(rootId, { revision, headers, events: [event(rootId, lastSeq)] });
  });

export const times = (count, task) => Promise.all(Array.from({ length: count }, (_, n) => task(n)));
