import type { LoggedEvent } from "../events.js";
import { isDue } from "../header.js";
import { toKey } from "../keys.js";
import { MAX_CHUNK_BYTES, PACK_PREFIX, PACK_SIZE, packingPoints, withPacks } from "../sql/packs.js";
import { outlineKeysOf, type Commit } from "../store.js";
import type { Query, Statement } from "./database.js";
import { eventsOf, labelDigests, type StoredEvent } from "./reads.js";

const UPDATE_TREE = `
  INSERT INTO tantra_acp.trees VALUES ($1, $2, $3, $4) ON CONFLICT (root_id) DO UPDATE
  SET revision = excluded.revision, worker_id = excluded.worker_id, record = excluded.record`;

const ADD = `
  WITH sessions AS (
    INSERT INTO tantra_acp.sessions (id, root_id, agent, labels, revision, busy, header)
    SELECT id, $1, agent, string_to_array(labels, ' '), revision, busy, header
    FROM unnest($5::text[], $6::text[], $7::text[], $8::bigint[], $9::boolean[], $10::text[])
      WITH ORDINALITY AS given (id, agent, labels, revision, busy, header, place)
    ORDER BY place
    ON CONFLICT (id) DO UPDATE SET labels = excluded.labels, revision = excluded.revision,
      busy = excluded.busy, header = excluded.header
  ), events AS (
    INSERT INTO tantra_acp.events
    SELECT * FROM unnest($11::text[], $12::integer[], $13::integer[], $14::text[], $15::text[],
      $18::text[], $19::boolean[])
  ), commands AS (
    INSERT INTO tantra_acp.commands SELECT $1, * FROM unnest($16::text[], $17::text[])
    ON CONFLICT DO NOTHING
  ) ${UPDATE_TREE}`;

const TAKE_CHUNKS = `
  DELETE FROM tantra_acp.events WHERE session_id = $1 AND seq > $2 - ${PACK_SIZE} AND seq < $2
    AND topic IS NULL AND octet_length(event) <= ${MAX_CHUNK_BYTES}
    AND NOT starts_with(event, '${PACK_PREFIX}')
  RETURNING seq, version, at, event`;

const EMPTY = `
  WITH sessions AS (DELETE FROM tantra_acp.sessions WHERE root_id = $1 RETURNING id),
    events AS (DELETE FROM tantra_acp.events WHERE session_id = ANY(ARRAY(TABLE sessions))),
    commands AS (DELETE FROM tantra_acp.commands WHERE root_id = $1)
  ${UPDATE_TREE}`;

/** Removes the rows of the chunks that are due to be packed, and returns the commit with their packs. */
export async function packChunks(query: Query, commit: Commit): Promise<Commit> {
  const points = packingPoints(commit);
  if (points.size === 0) return commit;
  const earlier: LoggedEvent[] = [];
  for (const [sessionId, seq] of points) {
    const values = [toKey(sessionId), seq];
    const rows = await query<StoredEvent>({ name: "take chunks", text: TAKE_CHUNKS, values });
    earlier.push(...eventsOf(sessionId, rows).toSorted((a, b) => a.seq - b.seq));
  }
  return withPacks(commit, earlier);
}

/** The one statement that stores a commit, however much it holds. */
export function statementFor(commit: Commit): Statement {
  const { tree, headers, events, commands } = commit;
  const owner = tree.lease && toKey(tree.lease.workerId);
  const record = [toKey(tree.rootId), tree.revision, owner, JSON.stringify(tree)];
  if (tree.deleted) return { text: EMPTY, values: record };
  const outlineKeys = outlineKeysOf(commit);
  const values = [
    ...record,
    headers.map(({ id }) => toKey(id)),
    headers.map(({ agent }) => toKey(agent)),
    headers.map(({ metadata }) => labelDigests(metadata).join(" ")),
    headers.map(({ revision }) => revision),
    headers.map(isDue),
    headers.map((header) => JSON.stringify(header)),
    events.map(({ sessionId }) => toKey(sessionId)),
    events.map(({ seq }) => seq),
    events.map(({ version }) => version),
    events.map(({ event }) => JSON.stringify(event)),
    events.map(({ at }) => at),
    commands.map(({ commandId }) => toKey(commandId)),
    commands.map(({ fingerprint }) => toKey(fingerprint)),
    outlineKeys.map((key) => key && toKey(key.topic)),
    outlineKeys.map((key) => key?.followUp ?? false),
  ];
  return { name: "commit", text: ADD, values };
}
