import { messageOf } from "../../support/logger.js";
import { StoreDamagedError, UnavailableError } from "../store.js";

/** A full disk, a quota, a failing mount or a lack of memory: each can pass without our doing. */
const TRANSIENT = /^SQLITE_(FULL|IOERR|NOMEM|CANTOPEN|READONLY(?!_DBMOVED))/;
const DAMAGED = /^SQLITE_(CORRUPT|NOTADB)/;

/** An error of SQLite's, or from parsing what it returned, as the `Store` interface has it. */
export function storeErrorOf(cause: unknown): unknown {
  const { code = "" } = Object(cause) as { code?: string };
  const detail = `${messageOf(cause)} (${code})`;
  if (TRANSIENT.test(code))
    return new UnavailableError(`SQLite cannot use its file; is the disk full? ${detail}`);
  if (DAMAGED.test(code)) return new StoreDamagedError(`The SQLite file is damaged: ${detail}`);
  // The parser's own message would quote the session's text.
  if (cause instanceof SyntaxError)
    return new StoreDamagedError("The SQLite file is damaged: a record cannot be read");
  return cause;
}
