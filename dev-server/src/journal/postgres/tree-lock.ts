import { toKey } from "../keys.js";
import type { TreeReader } from "../store.js";
import { STATEMENT_TIMEOUT_MS, type Database, type Query } from "./database.js";
import { readCommand, readEvents, readHeader, readHeaders, readOutline } from "./reads.js";
import type { Workers } from "./workers.js";

/** How a connection that holds a tree's lock shows in `pg_stat_activity`. */
export const HOLDER = "tantra-acp commit";

/** A client that has seen an event must find it again after a crash. Any other setting ensures that. */
export const DURABLY = `SELECT set_config('synchronous_commit', 'on', true)
  WHERE current_setting('synchronous_commit') = 'off'`;

interface Locked {
  record: string | null;
  root: string | null;
  living: string[];
}

/** A worker renews with two thirds of its lease left, so its locks go before its trees do. */
function stallLimitMs({ leaseMs }: Workers): number {
  return Math.ceil(leaseMs / 2);
}

/** Begins a transaction, locks a tree and reads what most commits need, in one round trip. */
export async function lockTree(
  database: Database,
  query: Query,
  workers: Workers,
  rootId: string,
): Promise<TreeReader> {
  // A script takes no parameters.
  const id = database.literal(toKey(rootId));
  // A new tree gets an empty row to lock, which its commit fills in or its rollback removes.
  // The reads come last, so that their snapshot includes the commit that was waited for.
  const [{ record, root, living }] = (await query<Locked>(
    `BEGIN ISOLATION LEVEL READ COMMITTED;
     SET LOCAL application_name = '${HOLDER}';
     SET LOCAL idle_in_transaction_session_timeout = ${stallLimitMs(workers)};
     SET LOCAL lock_timeout = ${Math.ceil(workers.leaseMs)};
     SET LOCAL statement_timeout = ${STATEMENT_TIMEOUT_MS};
     ${DURABLY};
     INSERT INTO tantra_acp.trees (root_id) VALUES (${id}) ON CONFLICT DO NOTHING;
     SELECT FROM tantra_acp.trees WHERE root_id = ${id} FOR UPDATE;
     SELECT (SELECT record FROM tantra_acp.trees WHERE root_id = ${id}),
       (SELECT header FROM tantra_acp.sessions WHERE id = ${id}) AS root,
       ARRAY(SELECT id FROM tantra_acp.workers WHERE expires_at > clock_timestamp()) AS living`,
  )) as [Locked];
  return {
    tree: record === null ? undefined : JSON.parse(record),
    header: async (sessionId) =>
      sessionId === rootId && root !== null ? JSON.parse(root) : readHeader(query, sessionId),
    headers: () => readHeaders(query, rootId),
    events: (sessionId, ...range) => readEvents(query, sessionId, ...range),
    outline: (sessionId, range) => readOutline(query, sessionId, range),
    command: (commandId) => readCommand(query, rootId, commandId),
    isAlive: async (workerId) => living.includes(toKey(workerId)) || workers.isAlive(workerId),
  };
}

/**
 * Ends the transactions of workers that stopped halfway through sending a statement or
 * receiving its rows. PostgreSQL does not count those as idle, and no timeout of its own ends them.
 */
export async function evictStalledHolders(workers: Workers): Promise<void> {
  await workers.query({
    text: `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
           WHERE datname = current_database() AND usename = current_user AND application_name = $1
             AND state = 'active' AND wait_event_type = 'Client'
             AND state_change < now() - $2 * interval '1 millisecond'`,
    values: [HOLDER, stallLimitMs(workers)],
  });
}
