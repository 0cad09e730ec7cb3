/** How events are written as rows, and read back. */
import type { LoggedEvent } from "../events.js";
import { toKey } from "../keys.js";
import { cutPack, MAX_CHUNK_BYTES, PACK_SIZE } from "../sql/packs.js";
import { packingPoints, unpacked, withPacks } from "../sql/packs.js";
import { outlineKeysOf, type Commit } from "../store.js";
import { upgradeEvent } from "../upgrade.js";
import { endWithin, FIRST_ID, IN_RANGE, MAX_SEQ, range } from "./event-ids.js";
import type { Statements } from "./statements.js";

export type Entry = [seq: number, version: number, event: LoggedEvent["event"], at?: string | null];

function entryOf({ seq, version, event, at }: LoggedEvent): string {
  return JSON.stringify([seq, version, event, at] satisfies Entry);
}

export function eventsOf(sessionId: string, entries: Entry[]): LoggedEvent[] {
  return entries.map(([seq, version, event, at]) =>
    upgradeEvent(at ? { sessionId, seq, version, at, event } : { sessionId, seq, version, event }),
  );
}

/** The seq of the row that holds an event: its own, or that of the first in its pack. */
export function rowSeqOf(sql: Statements, sessionKey: string, seq: number): number {
  const found = sql.value(
    `SELECT id & ${MAX_SEQ} FROM events WHERE ${IN_RANGE} ORDER BY id DESC LIMIT 1`,
    ...range(sessionKey, Math.max(0, seq - PACK_SIZE), seq),
  );
  return (found as number | undefined) ?? seq;
}

export function readEvents(
  sql: Statements,
  sessionId: string,
  afterSeq: number,
  limit: number,
  maxBytes = Infinity,
): LoggedEvent[] {
  const key = toKey(sessionId);
  const afterRow = rowSeqOf(sql, key, afterSeq + 1) - 1;
  const toRow = endWithin(sql, [key, afterRow, afterSeq + limit], maxBytes);
  const entries = sql.all<Entry>(
    `SELECT entry AS item FROM events WHERE ${IN_RANGE} ORDER BY id`,
    ...range(key, afterRow, toRow),
  );
  return unpacked(eventsOf(sessionId, entries), afterSeq, afterSeq + limit, maxBytes);
}

/** Inserts a commit's events, and packs the chunks that are due. */
export function addEvents(sql: Statements, given: Commit): void {
  const points = [...packingPoints(given)];
  const earlier = points.flatMap(([sessionId, seq]) => takeChunks(sql, sessionId, seq));
  const commit = points.length > 0 ? withPacks(given, earlier) : given;
  const keys = outlineKeysOf(commit);
  const bySession = new Map<string, unknown[]>();
  for (const [index, logged] of commit.events.entries()) {
    const key = keys[index];
    const rows = bySession.get(logged.sessionId) ?? [];
    rows.push([logged.seq, entryOf(logged), key && toKey(key.topic), key?.followUp]);
    bySession.set(logged.sessionId, rows);
  }
  // One statement for many rows, because each call into libsql costs more than an insert.
  for (const [sessionId, rows] of bySession) {
    sql.run(
      `INSERT INTO events SELECT ${FIRST_ID} + (value ->> 0), value ->> 1, value ->> 2, value ->> 3
       FROM json_each(?)`,
      toKey(sessionId),
      JSON.stringify(rows),
    );
  }
}

/** Removes and returns the chunks shortly before a seq that have a row each. */
function takeChunks(sql: Statements, sessionId: string, seq: number): LoggedEvent[] {
  const loose = `FROM events WHERE ${IN_RANGE} AND octet_length(entry) <= ${MAX_CHUNK_BYTES}
    AND topic IS NULL AND entry ->> '$[2].type' IS NOT NULL`;
  const before = range(toKey(sessionId), Math.max(0, seq - PACK_SIZE), seq);
  const entries = sql.all<Entry>(`SELECT entry AS item ${loose} ORDER BY id`, ...before);
  if (entries.length > 0) sql.run(`DELETE ${loose}`, ...before);
  return eventsOf(sessionId, entries);
}

/** Ends a copied journal at `toSeq`, if its last row is a pack that goes further. */
export function cutLastPack(sql: Statements, sessionId: string, toSeq: number): void {
  const key = toKey(sessionId);
  const row = [key, rowSeqOf(sql, key, toSeq)];
  const isRow = `id = ${FIRST_ID} + CAST(? AS INTEGER) AND topic IS NULL`;
  const entries = sql.all<Entry>(`SELECT entry AS item FROM events WHERE ${isRow}`, ...row);
  const [last] = eventsOf(sessionId, entries);
  const cut = last && cutPack(last, toSeq);
  if (cut) sql.run(`UPDATE events SET entry = ? WHERE ${isRow}`, entryOf(cut), ...row);
}
