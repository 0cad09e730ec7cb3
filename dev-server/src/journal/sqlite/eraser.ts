import type { Statements } from "./statements.js";

/** With 4 kB pages, a step takes about 10 ms, and the pass covers about 70 MB each second. */
const PAGES_PER_STEP = 1024;
const PAUSE_MS = 50;

/** By a page's first byte, the size of its header: https://sqlite.org/fileformat.html#b_tree_pages */
const BTREE_HEADER_BYTES: Record<number, number> = { 2: 12, 5: 12, 10: 8, 13: 8 };
/** Other pages begin with a page number, which from here on could be taken for such a byte. */
const AMBIGUOUS_PAGE_COUNT = 2 ** 25;

/**
 * Removes what is left of deleted rows. `secure_delete` overwrites a row where it is now, but two
 * older copies can remain: one in the write-ahead log, and one in the unused middle of a page that
 * the row was moved out of. `VACUUM` would clear both, and stall the server for as long as it takes
 * to rewrite the file. This clears the pages a few at a time, and empties the log.
 */
export class Eraser {
  readonly #sql: Statements;
  /** The page that a pass has got to. It goes from the end of the file to its start. */
  #page = 0;
  /** Rows were deleted during this pass, so another must follow. */
  #again = false;
  #timer: ReturnType<typeof setTimeout> | undefined;

  /** Takes up a pass that the last process did not finish. */
  constructor(sql: Statements) {
    this.#sql = sql;
    if (sql.value("SELECT 1 FROM erasure_due")) this.#start();
  }

  /** Runs a transaction, and erases what it deleted unless it returns false. */
  deleting(work: () => boolean | void): void {
    let deleted = false;
    this.#sql.transaction(() => {
      deleted = work() !== false;
      if (deleted) this.#sql.run("INSERT OR IGNORE INTO erasure_due VALUES (1)");
    });
    if (deleted) this.#start();
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  #start(): void {
    this.#again = true;
    if (!this.#timer) this.#step();
  }

  #step(): void {
    this.#timer = undefined;
    try {
      this.#sql.transaction(() => this.#clearPages());
      this.#sql.value("PRAGMA wal_checkpoint(TRUNCATE)");
    } catch {
      // A full disk must not fail a deletion. The next deletion or start makes the pass again.
      return;
    }
    if (this.#isDue) this.#timer = setTimeout(() => this.#step(), PAUSE_MS).unref();
  }

  /** Page 1 has only the schema. */
  get #isDue(): boolean {
    return this.#page > 1 || this.#again;
  }

  #clearPages(): void {
    if (this.#page <= 1) {
      const pageCount = this.#sql.value("PRAGMA page_count") as number;
      // Auto-vacuum, which we never turn on, adds pages that look like those of a b-tree.
      const canTell = pageCount < AMBIGUOUS_PAGE_COUNT && !this.#sql.value("PRAGMA auto_vacuum");
      this.#page = canTell ? pageCount : 0;
      this.#again = false;
    }
    const end = Math.max(1, this.#page - PAGES_PER_STEP);
    for (; this.#page > end; this.#page--) {
      const page = this.#sql.value("SELECT data FROM sqlite_dbpage WHERE pgno = ?", this.#page);
      if (!Buffer.isBuffer(page) || !clearUnused(page)) continue;
      this.#sql.run("UPDATE sqlite_dbpage SET data = ? WHERE pgno = ?", page, this.#page);
    }
    if (!this.#isDue) this.#sql.run("DELETE FROM erasure_due");
  }
}

/** Zeroes the space between a b-tree page's pointers and its rows. False if that changes nothing. */
function clearUnused(page: Buffer): boolean {
  const headerBytes = BTREE_HEADER_BYTES[page[0]!];
  if (!headerBytes) return false;
  const unused = page.subarray(headerBytes + 2 * page.readUInt16BE(3), page.readUInt16BE(5));
  if (unused.equals(Buffer.alloc(unused.length))) return false;
  unused.fill(0);
  return true;
}
