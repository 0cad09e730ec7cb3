// Fills a store that has a few empty sessions with copies of them: a commit for each would take minutes.
import { strictEqual } from "node:assert";
import Database from "libsql";
import { sql } from "../../../../dev-server/test/cluster/support/postgres.js";

/** Takes a SQLite file or a `postgres://` address, which then has `count` sessions. */
export async function copySessions(location: string, count: number): Promise<void> {
  const copy = location.startsWith("postgres") ? copyInPostgres : copyInSqlite;
  strictEqual(await copy(location, count), count);
}

async function copyInSqlite(path: string, count: number): Promise<number> {
  const database = new Database(path);
  database.exec(`
    CREATE TEMP TABLE copies AS
      WITH RECURSIVE numbers (n) AS (
        SELECT count(*) + 1 FROM sessions UNION ALL SELECT n + 1 FROM numbers WHERE n < ${count})
      SELECT n, position AS place, id AS source,
        printf('%08x-0000-4000-8000-%012x', abs(random()) % 4294967296, n) AS copy
      FROM numbers JOIN sessions ON position = n % (SELECT count(*) FROM sessions) + 1;
    INSERT INTO trees (root_id, record) SELECT copy, replace(record, source, copy) FROM trees JOIN copies ON root_id = source;
    INSERT INTO sessions (position, id, root_id, agent, labels, revision, busy, header)
      SELECT n, copy, copy, agent, labels, revision, busy, replace(header, source, copy)
      FROM sessions JOIN copies ON id = source;
    INSERT INTO events SELECT (n << 32) + 1, entry, topic, follow_up FROM copies JOIN events ON id = (place << 32) + 1;
    INSERT INTO listings SELECT n, status, active_at, search_key FROM listings JOIN copies ON position = place;
  `);
  const [listed] = database.prepare("SELECT count(*) FROM listings").raw().get() as [number];
  database.close();
  return listed;
}

async function copyInPostgres(url: string, count: number): Promise<number> {
  await sql(
    url,
    `SET search_path = tantra_acp;
     CREATE TEMP TABLE copies AS SELECT id AS source, gen_random_uuid()::text AS copy
       FROM sessions, generate_series(2, ${count} / (SELECT count(*) FROM sessions));
     INSERT INTO trees (root_id, revision, record)
       SELECT copy, revision, replace(record, source, copy) FROM trees JOIN copies ON root_id = source;
     INSERT INTO sessions (id, root_id, agent, labels, revision, busy, header)
       SELECT copy, copy, agent, labels, revision, busy, replace(header, source, copy) FROM sessions JOIN copies ON id = source;
     INSERT INTO events (session_id, seq, version, event, at, topic, follow_up)
       SELECT copy, seq, version, event, at, topic, follow_up FROM events JOIN copies ON session_id = source;
     INSERT INTO listings (root_id, status, active_at, search_key)
       SELECT copy, status, active_at, search_key FROM listings JOIN copies ON root_id = source;
     ANALYZE`,
  );
  const [{ listed }] = await sql(url, "SELECT count(*)::int AS listed FROM tantra_acp.listings");
  return listed;
}
