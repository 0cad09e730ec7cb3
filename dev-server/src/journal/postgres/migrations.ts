import type { SessionHeader } from "../header.js";
import { toKey } from "../keys.js";
import { OutlineBuilder } from "../outline.js";
import type { Query } from "./database.js";

const EVENTS_AT_A_TIME = 1000;

interface StoredEvent {
  session_id: string;
  seq: number;
  event: string;
}

/** Indexes the outline of the events that were stored in format 1. */
export async function indexOutline(query: Query): Promise<void> {
  const outline = new OutlineBuilder();
  for (let last: StoredEvent | undefined; ;) {
    const rows = await query<StoredEvent>({
      text: `SELECT session_id, seq, event FROM tantra_acp.events WHERE (session_id, seq) > ($1, $2)
             ORDER BY session_id, seq LIMIT ${EVENTS_AT_A_TIME}`,
      values: [last?.session_id ?? "", last?.seq ?? 0],
    });
    if (rows.length === 0) return;
    last = rows.at(-1);
    const keyed = rows.flatMap((row) => {
      const key = outline.add({ event: JSON.parse(row.event) });
      return key ? { ...row, ...key } : [];
    });
    await query({
      text: `UPDATE tantra_acp.events SET topic = given.topic, follow_up = given.follow_up
             FROM unnest($1::text[], $2::integer[], $3::text[], $4::boolean[])
               AS given (session_id, seq, topic, follow_up)
             WHERE events.session_id = given.session_id AND events.seq = given.seq`,
      values: [
        keyed.map((row) => row.session_id),
        keyed.map((row) => row.seq),
        keyed.map((row) => toKey(row.topic)),
        keyed.map((row) => row.followUp),
      ],
    });
  }
}

/** A header can have 1 Mi characters. */
const HEADERS_AT_A_TIME = 100;

/**
 * Before format 3, what a browser sent was mixed into `metadata`, and nothing says which keys those
 * were. So `clientMetadata` gets them all. PostgreSQL's own JSON functions would fail on a NUL.
 */
export async function addClientMetadata(query: Query): Promise<void> {
  for (let lastId = ""; ;) {
    const rows = await query<{ id: string; header: string }>({
      text: `SELECT id, header FROM tantra_acp.sessions WHERE id > $1 ORDER BY id LIMIT ${HEADERS_AT_A_TIME}`,
      values: [lastId],
    });
    if (rows.length === 0) return;
    lastId = rows.at(-1)!.id;
    const headers = rows.map((row) => {
      const header: SessionHeader = JSON.parse(row.header);
      const { acp_cwd: _cwd, acp_conversation: _conversation, ...clientMetadata } = header.metadata;
      return JSON.stringify({ ...header, clientMetadata });
    });
    await query({
      text: `UPDATE tantra_acp.sessions SET header = given.header
             FROM unnest($1::text[], $2::text[]) AS given (id, header) WHERE sessions.id = given.id`,
      values: [rows.map(({ id }) => id), headers],
    });
  }
}
