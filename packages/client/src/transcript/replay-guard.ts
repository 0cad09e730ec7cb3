import type { SessionUpdate } from "#protocol";
import { sessionsField } from "./entries.js";
import { apply as applyOnce, reset } from "./reducer.js";
import type { SessionView, Transcript } from "./types.js";

/** The cursor of the first update in each view. It is null where that is unknown, as in a copy. */
const firstCursors = new WeakMap<SessionView, string | null>();

/**
 * Folds one `session/update` into a transcript, in constant time. Whatever does not change keeps
 * its identity, the transcript itself included. A session that is replayed from its start, as after
 * `close` and `resume`, starts afresh, so that no chunk is appended twice.
 *
 * @example
 * let transcript = empty();
 * const client = new TantraAcpClient({
 *   url: "ws://localhost:4780/acp",
 *   onUpdate(sessionId, update) {
 *     transcript = apply(transcript, sessionId, update);
 *   },
 * });
 */
export function apply(
  transcript: Transcript,
  sessionId: string,
  update: SessionUpdate,
): Transcript {
  const cursor = update._meta?.tantra?.cursor;
  const before = sessionsField.of(transcript).get(sessionId);
  let first = before && firstCursors.get(before);
  if (cursor && cursor === first) transcript = reset(transcript, sessionId);
  if (first === undefined) first = before?.entries.length ? null : cursor;

  const next = applyOnce(transcript, sessionId, update);
  const after = sessionsField.of(next).get(sessionId);
  if (after && first !== undefined) firstCursors.set(after, first);
  return next;
}
