import type { SessionUpdate } from "#protocol";
import { isDelta } from "../../runtime/index.js";
import type { JournalReader, Projected } from "./journal-reader.js";

/**
 * Marks each update that revises an entry with the seq at which that entry began, so that a client
 * can leave out those whose entry is on a page that it has not loaded.
 */
export async function markEntrySeqs(reader: JournalReader, projected: Projected[]): Promise<void> {
  // No page starts within a message of a running turn, so the many chunks need no lookup.
  const revising = projected.filter(
    ({ topic, logged: { event } }) => topic !== undefined && (event.late || !isDelta(event)),
  );
  const topics = revising.map(({ topic }) => topic!);
  const seqs = await reader.entrySeqs(topics, revising.at(-1)?.seq ?? 0);
  for (const item of revising) {
    const entrySeq = seqs.get(item.topic!) ?? item.seq;
    if (entrySeq !== item.seq) item.update = withEntrySeq(item.update, entrySeq);
  }
}

export function withEntrySeq(update: SessionUpdate, entrySeq: number): SessionUpdate {
  const { _meta } = update;
  return { ...update, _meta: { ..._meta, "tantra-acp": { ..._meta?.["tantra-acp"], entrySeq } } };
}
