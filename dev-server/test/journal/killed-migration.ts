import Libsql from "libsql";
import { SqliteStore } from "../../src/journal/sqlite/sqlite-store.js";

// Opens a file, and is killed when its migration has been written out but not committed.
// oxlint-disable-next-line typescript/unbound-method
const { exec } = Libsql.prototype;
Libsql.prototype.exec = function (script) {
  if (!script.startsWith("COMMIT")) return exec.call(this, script);
  // More than the page cache holds, so that uncommitted pages reach the file.
  exec.call(this, "PRAGMA cache_size = 1; CREATE TABLE filler AS SELECT zeroblob(4000000)");
  process.kill(process.pid, "SIGKILL");
};
await SqliteStore.open(process.argv[2]);
