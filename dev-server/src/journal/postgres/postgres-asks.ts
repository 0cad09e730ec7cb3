import { earlierAsks, touchesAsks } from "../ask-index.js";
import type { AskIndex, AskIndexQuery, IndexedAsk } from "../ask-index.js";
import { toKey } from "../keys.js";
import type { Commit } from "../store.js";
import type { Query } from "./database.js";
import { matchingAny } from "./reads.js";

/** A header can have 1 Mi characters. */
const HEADERS_AT_A_TIME = 100;

/** Each row repeats its root's agent and labels, so other sessions cost a query nothing. */
export class PostgresAsks implements AskIndex {
  readonly #query: Query;

  constructor(query: Query) {
    this.#query = query;
  }

  async query(query: AskIndexQuery): Promise<IndexedAsk[]> {
    const { agent, rootId, askId, expiredBy, after, limit } = query;
    const values: unknown[] = [];
    const given = (value: unknown): string => `$${values.push(value)}`;
    const conditions = [
      matchingAny(query, values),
      agent !== undefined && `agent = ${given(toKey(agent))}`,
      rootId !== undefined && `root_id = ${given(toKey(rootId))}`,
      askId !== undefined && `ask_id = ${given(toKey(askId))}`,
      expiredBy !== undefined && `expires_at <= ${given(expiredBy)}`,
      after &&
        `(raised_at, session_id, seq) >
         (${[after.raisedAt, toKey(after.sessionId), after.seq].map(given).join()})`,
    ];
    const rows = await this.#query<{ record: string }>({
      text: `SELECT record FROM tantra_acp.asks WHERE ${conditions.filter(Boolean).join(" AND ")}
             ORDER BY raised_at, session_id, seq LIMIT ${given(limit)}`,
      values,
    });
    return rows.map(({ record }) => JSON.parse(record));
  }
}

/** Comes after the commit's headers. */
export async function commitAsks(query: Query, commit: Commit): Promise<void> {
  const rootKey = toKey(commit.tree.rootId);
  if (commit.tree.deleted) {
    await query({ text: "DELETE FROM tantra_acp.asks WHERE root_id = $1", values: [rootKey] });
  } else if (touchesAsks(commit)) {
    const { raised = [], endedIds = [] } = commit.asks ?? {};
    await query({
      name: "asks",
      text: `WITH ended AS (DELETE FROM tantra_acp.asks WHERE ask_id = ANY($2))
             UPDATE tantra_acp.asks SET labels = root.labels FROM tantra_acp.sessions AS root
             WHERE asks.root_id = $1 AND root.id = $1 AND asks.labels <> root.labels
               AND ask_id <> ALL($2)`,
      values: [rootKey, endedIds.map(toKey)],
    });
    await add(query, raised);
  }
}

/** Indexes the asks that were stored before format 3. */
export async function addEarlierAsks(query: Query): Promise<void> {
  for (let lastId = ""; ;) {
    const rows = await query<{ id: string; header: string }>({
      text: `SELECT id, header FROM tantra_acp.sessions
             WHERE id > $1 AND strpos(header, '"pendingAsks":[{') > 0
             ORDER BY id LIMIT ${HEADERS_AT_A_TIME}`,
      values: [lastId],
    });
    if (rows.length === 0) return;
    lastId = rows.at(-1)!.id;
    const asks = rows.flatMap(({ header }) => earlierAsks(JSON.parse(header)));
    await add(query, asks);
  }
}

async function add(query: Query, asks: IndexedAsk[]): Promise<void> {
  if (asks.length === 0) return;
  await query({
    text: `INSERT INTO tantra_acp.asks SELECT given.*, root.agent, root.labels
           FROM unnest($1::text[], $2::text[], $3::text[], $4::integer[], $5::text[], $6::text[], $7::text[])
             AS given (ask_id, root_id, session_id, seq, raised_at, expires_at, record)
           JOIN tantra_acp.sessions AS root ON root.id = given.root_id`,
    values: [
      asks.map(({ askId }) => toKey(askId)),
      asks.map(({ rootId }) => toKey(rootId)),
      asks.map(({ sessionId }) => toKey(sessionId)),
      asks.map(({ seq }) => seq),
      asks.map(({ raisedAt }) => raisedAt),
      asks.map(({ expiresAt }) => expiresAt),
      asks.map((ask) => JSON.stringify(ask)),
    ],
  });
}
