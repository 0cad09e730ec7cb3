import { toKey } from "../keys.js";
import { cutPack } from "../sql/packs.js";
import { MissingSourceError, type Commit, type JournalCopy } from "../store.js";
import type { Query } from "./database.js";
import { eventsOf, type StoredEvent } from "./reads.js";

/**
 * The copies' part of a commit. A copy and a deletion of its source take turns at the source root's
 * row, before either locks a file. The source's other commits do not wait for a copy.
 */
export async function commitCopies(query: Query, { tree, copies = [] }: Commit): Promise<void> {
  if (tree.deleted) await lockSession(query, tree.rootId, "UPDATE");
  if (copies[0] && !(await lockSession(query, copies[0].from, "KEY SHARE")))
    throw new MissingSourceError();
  for (const copy of copies) await copyJournal(query, copy);
}

async function lockSession(
  query: Query,
  id: string,
  mode: "UPDATE" | "KEY SHARE",
): Promise<boolean> {
  const text = `SELECT FROM tantra_acp.sessions WHERE id = $1 FOR ${mode}`;
  return (await query({ text, values: [toKey(id)] })).length > 0;
}

async function copyJournal(query: Query, { from, to, toSeq, renames }: JournalCopy): Promise<void> {
  const rows = await query<StoredEvent>({
    text: `WITH copied AS (
             INSERT INTO tantra_acp.events
             SELECT $2, seq, version, event, at, topic, follow_up FROM tantra_acp.events
             WHERE session_id = $1 AND seq > 1 AND seq <= $3 RETURNING seq)
           SELECT seq, version, at, event FROM tantra_acp.events WHERE session_id = $1
             AND seq = (SELECT max(seq) FROM copied) AND topic IS NULL`,
    values: [toKey(from), toKey(to), toSeq],
  });
  // The last row may be a pack that goes further than the copy.
  const [last] = eventsOf(to, rows);
  const cut = last && cutPack(last, toSeq);
  if (cut) {
    await query({
      text: "UPDATE tantra_acp.events SET event = $3 WHERE session_id = $1 AND seq = $2",
      values: [toKey(to), cut.seq, JSON.stringify(cut.event)],
    });
  }
  for (const rename of renames) {
    await query({
      text: `UPDATE tantra_acp.events SET event = replace(event, $2, $3)
             WHERE session_id = $1 AND seq = ANY($4)`,
      values: [toKey(to), rename.from, rename.to, rename.seqs],
    });
  }
}
