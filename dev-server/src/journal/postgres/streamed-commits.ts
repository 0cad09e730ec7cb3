/**
 * Streamed output is most of all commits, and a locked commit takes three round trips. So it is
 * planned on the tree as its turn last saw it, and one statement stores the commits of many trees:
 * each only if its tree is still as it was seen, is not locked, and has a living worker.
 */
import { toKey } from "../keys.js";
import { packingPoints } from "../sql/packs.js";
import { outlineKeysOf } from "../store.js";
import type { Commit, TreeChange, TreeReader, TreeRecord } from "../store.js";
import type { Query } from "./database.js";
import { DURABLY, HOLDER } from "./tree-lock.js";

export interface StreamedCommit {
  commit: Commit;
  /** The record that it was planned on. */
  seen: TreeRecord;
}

const STORE = `
  WITH held AS (
    SELECT given.* FROM unnest($1::text[], $2::text[], $3::text[], $4::bigint[], $5::text[], $6::text[])
      AS given (root_id, seen, record, revision, session_id, header)
    JOIN tantra_acp.trees ON trees.root_id = given.root_id AND trees.record = given.seen
    WHERE worker_id IN (SELECT id FROM tantra_acp.workers WHERE expires_at > clock_timestamp())
    FOR UPDATE OF trees SKIP LOCKED
  ), new_trees AS (
    UPDATE tantra_acp.trees SET revision = held.revision, record = held.record
    FROM held WHERE trees.root_id = held.root_id
  ), new_headers AS (
    UPDATE tantra_acp.sessions SET revision = held.revision, header = held.header
    FROM held WHERE id = held.session_id
  ), new_events AS (
    INSERT INTO tantra_acp.events
    SELECT * FROM unnest($7::text[], $8::integer[], $9::integer[], $10::text[], $11::text[],
      $12::text[], $13::boolean[]) AS given (session_id)
    WHERE session_id IN (SELECT session_id FROM held)
  )
  SELECT ARRAY(SELECT root_id FROM held) AS stored,
    set_config('application_name', '${HOLDER}', true), (${DURABLY})`;

/** Undefined if the commit needs the lock after all. What failed here fails again there, or was out of date. */
export async function planUnlocked(
  plan: (reader: TreeReader) => Promise<Commit | undefined>,
  { tree, headers }: TreeChange,
): Promise<StreamedCommit | undefined> {
  const unknown = (): Promise<never> => Promise.reject(new Error("That needs the lock"));
  const commit = await plan({
    tree,
    async header(sessionId) {
      const header = headers.find(({ id }) => id === sessionId);
      return header ? JSON.parse(JSON.stringify(header)) : unknown();
    },
    headers: unknown,
    events: unknown,
    outline: unknown,
    command: unknown,
    // The statement checks this.
    isAlive: async () => true,
  }).catch(() => undefined);
  const fits = commit?.headers.length === 1 && !commit.listing && packingPoints(commit).size === 0;
  return fits ? { commit, seen: tree } : undefined;
}

/** Returns those that it stored. */
export async function storeStreamed(
  query: Query,
  batch: StreamedCommit[],
): Promise<Set<StreamedCommit>> {
  const commits = batch.map(({ commit }) => commit);
  const events = commits.flatMap((commit) => commit.events);
  const outlineKeys = commits.flatMap(outlineKeysOf);
  const values = [
    commits.map(({ tree }) => toKey(tree.rootId)),
    batch.map(({ seen }) => JSON.stringify(seen)),
    commits.map(({ tree }) => JSON.stringify(tree)),
    commits.map(({ tree }) => tree.revision),
    commits.map(({ headers }) => toKey(headers[0]!.id)),
    commits.map(({ headers }) => JSON.stringify(headers[0])),
    events.map(({ sessionId }) => toKey(sessionId)),
    events.map(({ seq }) => seq),
    events.map(({ version }) => version),
    events.map(({ event }) => JSON.stringify(event)),
    events.map(({ at }) => at),
    outlineKeys.map((key) => key && toKey(key.topic)),
    outlineKeys.map((key) => key?.followUp ?? false),
  ];
  const [row] = await query<{ stored: string[] }>({ name: "streamed", text: STORE, values });
  const stored = new Set(row!.stored);
  return new Set(batch.filter(({ seen }) => stored.has(toKey(seen.rootId))));
}
