/** An event's id is its session's position × 2³² + its seq. Each `?` for a session takes its key. */
import type { Parameter, Statements } from "./statements.js";

export const MAX_SEQ = 2 ** 32 - 1;
export const POSITION = "(SELECT position FROM sessions WHERE id = ?)";
export const FIRST_ID = `(${POSITION} << 32)`;
/** A session's events after one seq, up to another. With a join, SQLite would sort them again. */
export const IN_RANGE = `id > ${FIRST_ID} + CAST(? AS INTEGER) AND id <= ${FIRST_ID} + CAST(? AS INTEGER)`;

/** The parameters of `IN_RANGE`. */
export function range(sessionKey: string, afterSeq: number, toSeq: number): Parameter[] {
  return [sessionKey, afterSeq, sessionKey, Math.min(toSeq, MAX_SEQ)];
}

/** The end of a range, brought forward until the range has at most `maxBytes`, or only one event. */
export function endWithin(
  sql: Statements,
  [sessionKey, afterSeq, toSeq]: Parameters<typeof range>,
  maxBytes: number,
): number {
  // SQLite knows a value's size without loading it.
  const bytesOf = (count: number): number =>
    sql.value(
      `SELECT total(octet_length(entry)) FROM events WHERE ${IN_RANGE}`,
      ...range(sessionKey, afterSeq, afterSeq + count),
    ) as number;
  let count = Math.min(toSeq, MAX_SEQ) - afterSeq;
  while (count > 1 && bytesOf(count) > maxBytes) count = Math.floor(count / 2);
  return afterSeq + count;
}

/** Removes the sessions of a tree, with their events. */
export function removeSessions(sql: Statements, rootKey: string): number {
  sql.run(
    `DELETE FROM events WHERE id IN (
       SELECT events.id FROM sessions CROSS JOIN events
       WHERE root_id = ? AND events.id BETWEEN position << 32 AND (position << 32) + ${MAX_SEQ})`,
    rootKey,
  );
  return sql.run("DELETE FROM sessions WHERE root_id = ?", rootKey);
}
