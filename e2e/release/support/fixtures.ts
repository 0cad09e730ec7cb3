import { copyFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { sql, type Postgres } from "../../../dev-server/test/cluster/support/postgres.js";

/** The commits that were released. Each has a folder of what it wrote. */
export const RELEASES = ["7dd418d", "85f5dd8"];

const pathOf = (release: string, name: string) => resolve(import.meta.dirname, "..", release, name);

export const fixture = (release: string, name: string) =>
  JSON.parse(readFileSync(pathOf(release, name), "utf8"));

/** A copy of a release's SQLite file. */
export function copySqlite(release: string, name = "sqlite.db") {
  const folder = mkdtempSync(join(tmpdir(), "tantra-acp-release-"));
  const store = join(folder, "sessions.db");
  copyFileSync(pathOf(release, name), store);
  return { store, remove: () => rmSync(folder, { recursive: true }) };
}

/** A new database that holds a release's dump. */
export async function copyPostgres(release: string, postgres: Postgres) {
  const store = await postgres.createDatabase();
  await sql(store, readFileSync(pathOf(release, "postgres.sql"), "utf8"));
  // The lease of the worker that was killed has run out, whatever this machine's clock says.
  await sql(store, "UPDATE tantra_acp.workers SET expires_at = '-infinity'");
  return { store, remove() {} };
}
