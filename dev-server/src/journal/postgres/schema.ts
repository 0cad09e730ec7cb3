import type { Database, Query } from "./database.js";
import { indexOutline, addClientMetadata } from "./migrations.js";
import { addEarlierAsks } from "./postgres-asks.js";
import { addEarlierRoots } from "./postgres-listings.js";

/** "tACP": the advisory lock under which workers that start together take turns. */
const MIGRATION_LOCK = 0x74_41_43_50;
/** A migration may rewrite a whole table. */
const MIGRATION_TIMEOUT_MS = 3_600_000;

/**
 * Each entry raises the format by one; a released entry never changes. Records are JSON in
 * `text`, because `jsonb` takes neither NUL nor a lone surrogate. No index covers a column
 * that every commit changes, so that PostgreSQL can update rows in place.
 */
export const MIGRATIONS = [
  `CREATE TABLE tantra_acp.format (version integer NOT NULL);
   INSERT INTO tantra_acp.format VALUES (0);
   CREATE TABLE tantra_acp.workers (id text PRIMARY KEY, expires_at timestamptz NOT NULL);
   CREATE TABLE tantra_acp.trees (
     root_id text COLLATE "C" PRIMARY KEY,
     revision bigint NOT NULL DEFAULT 0,
     worker_id text,
     record text
   );
   CREATE TABLE tantra_acp.sessions (
     id text COLLATE "C" PRIMARY KEY,
     position bigint GENERATED ALWAYS AS IDENTITY,
     root_id text COLLATE "C" NOT NULL,
     agent text NOT NULL,
     labels text[] NOT NULL,
     revision bigint NOT NULL,
     busy boolean NOT NULL,
     header text NOT NULL
   );
   CREATE INDEX sessions_by_tree ON tantra_acp.sessions (root_id);
   CREATE INDEX busy_sessions ON tantra_acp.sessions (root_id) WHERE busy;
   CREATE INDEX roots_by_age ON tantra_acp.sessions (position) WHERE id = root_id;
   CREATE INDEX roots_by_label ON tantra_acp.sessions USING gin (labels) WHERE id = root_id;
   CREATE TABLE tantra_acp.events (
     session_id text COLLATE "C" NOT NULL,
     seq integer NOT NULL,
     version integer NOT NULL,
     event text NOT NULL,
     PRIMARY KEY (session_id, seq)
   );
   CREATE TABLE tantra_acp.commands (
     root_id text COLLATE "C" NOT NULL,
     command_id text COLLATE "C" NOT NULL,
     fingerprint text NOT NULL,
     PRIMARY KEY (root_id, command_id)
   )`,
  `ALTER TABLE tantra_acp.events ADD COLUMN at text,
     ADD COLUMN topic text COLLATE "C", ADD COLUMN follow_up boolean NOT NULL DEFAULT false;
   -- A chunk has no topic, so what a worker of format 1 still writes must not pass for one.
   ALTER TABLE tantra_acp.events ALTER COLUMN topic SET DEFAULT '';
   CREATE INDEX outline ON tantra_acp.events (session_id, seq, follow_up) WHERE topic IS NOT NULL;
   CREATE INDEX outline_by_topic ON tantra_acp.events (session_id, topic, seq)
     WHERE topic IS NOT NULL;
   CREATE TABLE tantra_acp.listings (
     root_id text COLLATE "C" PRIMARY KEY,
     position bigint GENERATED ALWAYS AS IDENTITY,
     status text NOT NULL,
     active_at text COLLATE "C" NOT NULL,
     search_key text NOT NULL,
     changed_at timestamptz NOT NULL DEFAULT clock_timestamp()
   );
   CREATE INDEX listings_by_activity ON tantra_acp.listings (active_at, position);
   CREATE INDEX busy_listings ON tantra_acp.listings (status, active_at, position)
     WHERE status <> 'idle';
   CREATE INDEX listings_by_change ON tantra_acp.listings (changed_at);
   CREATE TABLE tantra_acp.files (
     id text COLLATE "C" PRIMARY KEY,
     info text NOT NULL,
     received bigint NOT NULL,
     expires_at bigint
   );
   CREATE INDEX expiring_files ON tantra_acp.files (expires_at) WHERE expires_at IS NOT NULL;
   CREATE TABLE tantra_acp.file_pieces (
     file_id text COLLATE "C" NOT NULL REFERENCES tantra_acp.files ON DELETE CASCADE,
     start bigint NOT NULL,
     bytes bytea NOT NULL,
     PRIMARY KEY (file_id, start)
   );
   ALTER TABLE tantra_acp.file_pieces ALTER bytes SET STORAGE EXTERNAL;
   CREATE TABLE tantra_acp.file_holders (
     session_id text COLLATE "C" NOT NULL,
     file_id text COLLATE "C" NOT NULL REFERENCES tantra_acp.files,
     PRIMARY KEY (session_id, file_id)
   );
   CREATE INDEX holders_by_file ON tantra_acp.file_holders (file_id);
  `,
  `CREATE TABLE tantra_acp.asks (
     ask_id text COLLATE "C" PRIMARY KEY,
     root_id text COLLATE "C" NOT NULL,
     session_id text COLLATE "C" NOT NULL,
     seq integer NOT NULL,
     raised_at text COLLATE "C" NOT NULL,
     expires_at text COLLATE "C",
     record text NOT NULL,
     agent text NOT NULL,
     labels text[] NOT NULL
   );
   CREATE INDEX asks_by_tree ON tantra_acp.asks (root_id);
   CREATE INDEX asks_by_age ON tantra_acp.asks (raised_at, session_id, seq);
   CREATE INDEX asks_by_label ON tantra_acp.asks USING gin (labels) WITH (fastupdate = off);
   CREATE INDEX expiring_asks ON tantra_acp.asks (expires_at) WHERE expires_at IS NOT NULL;
   CREATE TABLE tantra_acp.waiting_events (
     root_id text COLLATE "C" NOT NULL,
     position bigint GENERATED ALWAYS AS IDENTITY,
     id text COLLATE "C" NOT NULL UNIQUE,
     at text COLLATE "C" NOT NULL,
     worker_id text NOT NULL DEFAULT '',
     record text NOT NULL,
     PRIMARY KEY (root_id, position)
   );
   -- The planner takes \`id = root_id\` to be rare, and would read every root sooner than an index.
   DROP INDEX tantra_acp.roots_by_age, tantra_acp.roots_by_label;
   ALTER TABLE tantra_acp.sessions ADD is_root boolean GENERATED ALWAYS AS (id = root_id) STORED;
   CREATE INDEX roots_by_age ON tantra_acp.sessions (position) WHERE is_root;
   CREATE INDEX roots_by_label ON tantra_acp.sessions USING gin (labels) WITH (fastupdate = off)
     WHERE is_root;
   ANALYZE tantra_acp.sessions;
  `,
];

interface Survey {
  encoding: string;
  /** Null if there is no such schema. */
  tables: string[] | null;
}

/** Brings the `tantra_acp` schema up to date in one transaction, or refuses it and changes nothing. */
export function migrate(database: Database): Promise<void> {
  return database.transaction(async (query) => {
    const [{ encoding, tables }] = (await query<Survey>(
      `BEGIN ISOLATION LEVEL READ COMMITTED;
       SET LOCAL idle_in_transaction_session_timeout = '10s';
       SELECT pg_advisory_xact_lock(${MIGRATION_LOCK});
       SELECT current_setting('server_encoding') AS encoding,
         (SELECT ARRAY(SELECT tablename::text FROM pg_tables WHERE schemaname = nspname)
          FROM pg_namespace WHERE nspname = 'tantra_acp') AS tables`,
    )) as [Survey];
    // SQL_ASCII converts nothing, so it keeps UTF-8 as it is.
    if (encoding !== "UTF8" && encoding !== "SQL_ASCII") {
      throw new Error(`its encoding is ${encoding}, and sessions need UTF8`);
    }
    const version = tables?.length ? await versionOf(query, tables) : 0;
    if (version === MIGRATIONS.length) return "ROLLBACK";
    if (version > 0) await refuseLivingWorkers(query, version);
    if (!tables) await query("CREATE SCHEMA tantra_acp");
    for (const migration of MIGRATIONS.slice(version))
      await query({ text: migration, query_timeout: MIGRATION_TIMEOUT_MS });
    if (version === 1) {
      await indexOutline(query);
      await addEarlierRoots(query);
    }
    if (version < 3) {
      await addClientMetadata(query);
      await addEarlierAsks(query);
    }
    await query(`UPDATE tantra_acp.format SET version = ${MIGRATIONS.length}`);
    return "COMMIT";
  });
}

/** Workers of an earlier release would go on writing in their format, and misread the new one. */
async function refuseLivingWorkers(query: Query, version: number): Promise<void> {
  const living = await query(
    `LOCK tantra_acp.workers IN SHARE MODE;
     SELECT FROM tantra_acp.workers WHERE expires_at > clock_timestamp()`,
  );
  if (living.length === 0) return;
  throw new Error(
    `it needs a migration from format ${version}, and workers of that release still use it. ` +
      "Stop them first. One that was killed counts until its lease runs out, by default in 15 s",
  );
}

async function versionOf(query: Query, tables: string[]): Promise<number> {
  const [format] = tables.includes("format")
    ? await query<{ version: number }>("SELECT version FROM tantra_acp.format")
    : [];
  if (!format) throw new Error("its tantra_acp schema is not a tantra-acp store");
  if (format.version <= MIGRATIONS.length) return format.version;
  throw new Error(
    `it is from a newer version of tantra-acp (format ${format.version}; this one reads ${MIGRATIONS.length})`,
  );
}
