import type { Cursor } from "#protocol";
import { Refusal } from "../errors.js";
import type { Peer } from "../peer.js";
import { markOf } from "../projection/framer.js";

/** Refuses a cursor whose event is not the one that the client saw there. */
export async function checkMark(
  peer: Peer,
  sessionId: string,
  cursor: Cursor | undefined,
  mark: unknown,
): Promise<void> {
  if (!cursor?.seq || mark === undefined || !peer.extended) return;
  const [logged] = await peer.host.runtime.readEvents(sessionId, cursor.seq - 1, 1);
  if (logged && markOf(logged.at) !== mark) throw Refusal.staleCursor;
}
