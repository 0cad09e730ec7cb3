import { createHash } from "node:crypto";
import { narrowingFilters } from "../ask-index.js";
import type { LoggedEvent } from "../events.js";
import type { SessionHeader } from "../header.js";
import { fromKey, toKey } from "../keys.js";
import type { OutlineQuery } from "../outline.js";
import { PACK_SIZE, unpacked } from "../sql/packs.js";
import { labelsOf, type CommandRecord, type RootQuery, type TreeChange } from "../store.js";
import { upgradeEvent } from "../upgrade.js";
import type { Query } from "./database.js";

/** Digests, because an index entry has a size limit and metadata has none. */
export function labelDigests(metadata: Record<string, string> | undefined): string[] {
  return labelsOf(metadata).map((label) => createHash("sha256").update(label).digest("base64url"));
}

/** A condition on a row's `labels`. It adds its parameters to `values`. */
export function matchingAny(query: Pick<RootQuery, "filters">, values: unknown[]): string {
  const each = narrowingFilters(query)?.map((it) => `labels @> $${values.push(labelDigests(it))}`);
  return each ? `(${each.join(" OR ") || "FALSE"})` : "TRUE";
}

/** A single statement, so that the record and the headers are of the same instant. */
export async function readTree(
  query: Query,
  rootId: string,
  afterRevision: number,
): Promise<TreeChange | undefined> {
  const [row] = await query<{ record: string; headers: string | null }>({
    text: `SELECT record,
             (SELECT string_agg(header, ',' ORDER BY position) FROM tantra_acp.sessions
              WHERE root_id = $1 AND revision > $2) AS headers
           FROM tantra_acp.trees WHERE root_id = $1`,
    values: [toKey(rootId), afterRevision],
  });
  return row && { tree: JSON.parse(row.record), headers: JSON.parse(`[${row.headers ?? ""}]`) };
}

export async function readHeader(
  query: Query,
  sessionId: string,
): Promise<SessionHeader | undefined> {
  const [header] = await headersWhere(query, "id = $1", [toKey(sessionId)]);
  return header;
}

export function readHeaders(query: Query, rootId: string): Promise<SessionHeader[]> {
  return headersWhere(query, "root_id = $1 ORDER BY position", [toKey(rootId)]);
}

export function listRoots(
  query: Query,
  { agent, metadata, filters, beforeId, limit }: RootQuery,
): Promise<SessionHeader[]> {
  const values = [
    agent && toKey(agent),
    labelDigests(metadata),
    beforeId && toKey(beforeId),
    limit,
  ];
  return headersWhere(
    query,
    `is_root AND ($1::text IS NULL OR agent = $1)
     AND (cardinality($2::text[]) = 0 OR labels @> $2) AND ${matchingAny({ filters }, values)}
     AND ($3::text IS NULL OR position < (SELECT position FROM tantra_acp.sessions WHERE id = $3))
     ORDER BY position DESC LIMIT $4`,
    values,
  );
}

export async function readEvents(
  query: Query,
  sessionId: string,
  afterSeq: number,
  limit: number,
  maxBytes = Infinity,
): Promise<LoggedEvent[]> {
  // The first event may be in a pack that begins earlier.
  const firstRow = `SELECT coalesce(max(seq), $2::bigint) FROM tantra_acp.events
    WHERE session_id = $1 AND seq > $2::bigint + 1 - ${PACK_SIZE} AND seq <= $2::bigint + 1`;
  // Seqs have no gaps. A range, unlike a LIMIT, is cheap whichever plan stale statistics suggest.
  const rows = await query<StoredEvent>({
    text: `SELECT seq, version, at, event FROM (
             SELECT seq, version, at, event, sum(octet_length(event)) OVER (ORDER BY seq) AS bytes
             FROM tantra_acp.events
             WHERE session_id = $1 AND seq >= (${firstRow}) AND seq <= $2::bigint + $3::bigint) AS page
           WHERE bytes <= $4::float8 OR bytes = octet_length(event) ORDER BY seq`,
    values: [toKey(sessionId), afterSeq, limit, maxBytes],
  });
  return unpacked(eventsOf(sessionId, rows), afterSeq, afterSeq + limit, maxBytes);
}

export async function readOutline(
  query: Query,
  sessionId: string,
  {
    afterSeq,
    toSeq,
    limit,
    maxBytes = Infinity,
    newestFirst,
    topics,
    withoutFollowUps,
  }: OutlineQuery,
): Promise<LoggedEvent[]> {
  const direction = newestFirst ? "DESC" : "ASC";
  const inRange = `SELECT seq, version, at, event FROM tantra_acp.events
    WHERE session_id = $1 AND seq > $2::bigint AND seq <= $3::bigint AND topic IS NOT NULL
    ${withoutFollowUps ? "AND NOT follow_up" : ""}`;
  // Given `topic = wanted`, the planner may walk the whole journal in the order of its seqs.
  const matching = topics
    ? `SELECT found.* FROM unnest($6::text[]) AS wanted, LATERAL (
         ${inRange} AND topic BETWEEN wanted AND wanted
         ORDER BY topic ${direction}, seq ${direction} LIMIT $4) AS found`
    : inRange;
  const rows = await query<StoredEvent>({
    text: `SELECT seq, version, at, event FROM (
             SELECT *, sum(octet_length(event)) OVER (ORDER BY seq ${direction}) AS bytes
             FROM (${matching} ORDER BY seq ${direction} LIMIT $4) AS limited) AS page
           WHERE bytes <= $5::float8 OR bytes = octet_length(event) ORDER BY seq ${direction}`,
    values: [
      toKey(sessionId),
      afterSeq,
      toSeq,
      limit,
      maxBytes,
      ...(topics ? [topics.map(toKey)] : []),
    ],
  });
  return eventsOf(sessionId, rows);
}

export interface StoredEvent {
  seq: number;
  version: number;
  at: string | null;
  event: string;
}

export function eventsOf(sessionId: string, rows: StoredEvent[]): LoggedEvent[] {
  return rows.map(({ seq, version, at, event }) =>
    upgradeEvent({
      sessionId,
      seq,
      version,
      ...(at && { at }),
      event: JSON.parse(event),
    }),
  );
}

export async function readCommand(
  query: Query,
  rootId: string,
  commandId: string,
): Promise<CommandRecord | undefined> {
  const [row] = await query<{ fingerprint: string }>({
    text: "SELECT fingerprint FROM tantra_acp.commands WHERE root_id = $1 AND command_id = $2",
    values: [toKey(rootId), toKey(commandId)],
  });
  return row && { commandId, fingerprint: fromKey(row.fingerprint) };
}

export async function readRevisions(query: Query, rootIds: string[]): Promise<Map<string, number>> {
  const rows = await query<{ root_id: string; revision: string }>({
    text: "SELECT root_id, revision FROM tantra_acp.trees WHERE root_id = ANY($1)",
    values: [rootIds.map(toKey)],
  });
  return new Map(rows.map((row) => [fromKey(row.root_id), Number(row.revision)]));
}

async function headersWhere(
  query: Query,
  condition: string,
  values: unknown[],
): Promise<SessionHeader[]> {
  const text = `SELECT header FROM tantra_acp.sessions WHERE ${condition}`;
  return (await query<{ header: string }>({ text, values })).map(({ header }) =>
    JSON.parse(header),
  );
}
