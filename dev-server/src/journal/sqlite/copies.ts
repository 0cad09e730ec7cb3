import { nextTask } from "../../support/timing.js";
import { toKey } from "../keys.js";
import { MissingSourceError, type JournalCopy } from "../store.js";
import type { Eraser } from "./eraser.js";
import { endWithin, FIRST_ID, IN_RANGE, MAX_SEQ, range, removeSessions } from "./event-ids.js";
import { cutLastPack, rowSeqOf } from "./event-rows.js";
import type { Statements } from "./statements.js";

/** A step takes some tens of milliseconds, in which the process does nothing else. */
const EVENTS_PER_STEP = 20_000;
const BYTES_PER_STEP = 4 * 1024 * 1024;

/** Begins the root id of a copy that is not committed. No key has a line break, and no reader asks for it. */
const UNFINISHED = "\nunfinished ";
const placeholderOf = (sessionId: string): string => `\ncopy ${toKey(sessionId)}`;

/**
 * Copies journals in steps, so that other sessions are served meanwhile. The steps go under
 * placeholder sessions, which get their real ids in the transaction that stores the commit.
 */
export class Copies {
  readonly #sql: Statements;
  readonly #eraser: Eraser;

  /** Removes the copies that a crash cut short. */
  constructor(sql: Statements, eraser: Eraser) {
    this.#sql = sql;
    this.#eraser = eraser;
    const left = sql.all<string>(
      "SELECT DISTINCT json_quote(root_id) AS item FROM sessions WHERE root_id BETWEEN ? AND ?",
      UNFINISHED,
      `${UNFINISHED}\u{10FFFF}`,
    );
    for (const placeholderRoot of left) this.#discard(placeholderRoot);
  }

  /** Makes the copies, and then runs `writeCommit` in the transaction that makes them part of a tree. */
  async commit(rootKey: string, copies: JournalCopy[], writeCommit: () => void): Promise<void> {
    const placeholderRoot = UNFINISHED + rootKey;
    try {
      // An earlier attempt may have failed to clear up, as when the disk was full.
      this.#discard(placeholderRoot);
      this.#sql.transaction(() => {
        for (const { to } of copies) {
          const insert = "INSERT INTO sessions VALUES (NULL, ?, ?, '', '[]', 0, 0, '{}')";
          this.#sql.run(insert, placeholderOf(to), placeholderRoot);
        }
      });
      for (const copy of copies) await this.#copy(copy);
      this.#sql.transaction(() => {
        this.#requireSource(copies[0]!);
        for (const copy of copies) this.#adopt(rootKey, copy);
        writeCommit();
      });
    } catch (error) {
      this.#discard(placeholderRoot);
      throw error;
    }
  }

  async #copy(copy: JournalCopy): Promise<void> {
    const [from, to] = [toKey(copy.from), placeholderOf(copy.to)];
    for (let afterSeq = 1; afterSeq < copy.toSeq;) {
      await nextTask();
      this.#requireSource(copy);
      const limit = Math.min(copy.toSeq, afterSeq + EVENTS_PER_STEP);
      const toSeq = endWithin(this.#sql, [from, afterSeq, limit], BYTES_PER_STEP);
      // Since the last step, the source may have packed chunks that were copied one by one.
      const afterRow = rowSeqOf(this.#sql, from, afterSeq + 1) - 1;
      if (afterRow < afterSeq)
        this.#sql.run(`DELETE FROM events WHERE ${IN_RANGE}`, ...range(to, afterRow, afterSeq));
      this.#sql.run(
        `INSERT INTO events SELECT ${FIRST_ID} + (id & ${MAX_SEQ}), entry, topic, follow_up
         FROM events WHERE ${IN_RANGE}`,
        to,
        ...range(from, afterRow, toSeq),
      );
      afterSeq = toSeq;
    }
  }

  #adopt(rootKey: string, { to, toSeq, renames }: JournalCopy): void {
    const key = toKey(to);
    const update = "UPDATE sessions SET id = ?, root_id = ? WHERE id = ?";
    this.#sql.run(update, key, rootKey, placeholderOf(to));
    cutLastPack(this.#sql, to, toSeq);
    for (const rename of renames) {
      this.#sql.run(
        `UPDATE events SET entry = replace(entry, ?, ?)
         WHERE id IN (SELECT ${FIRST_ID} + value FROM json_each(?))`,
        rename.from,
        rename.to,
        key,
        JSON.stringify(rename.seqs),
      );
    }
  }

  #requireSource({ from }: JournalCopy): void {
    if (!this.#sql.value("SELECT 1 FROM sessions WHERE id = ?", toKey(from)))
      throw new MissingSourceError();
  }

  #discard(placeholderRoot: string): void {
    this.#eraser.deleting(() => removeSessions(this.#sql, placeholderRoot) > 0);
  }
}
