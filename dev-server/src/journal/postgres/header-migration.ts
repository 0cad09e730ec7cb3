import type { SessionHeader } from "../header.js";
import type { Query } from "./database.js";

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
