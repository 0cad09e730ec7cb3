import { isAfter, parseCursor, type SessionUpdate } from "#protocol";
import { handlerFailed, malformedFrame, TantraAcpError } from "../errors.js";
import type { Host } from "./host.js";
import type { Registry } from "./registry.js";

/** Hands an update to the app unless it has had it, and moves the cursor when the app is done. */
export function receiveUpdate(
  registry: Registry,
  host: Host,
  sessionId: string,
  update: SessionUpdate,
): Promise<void> | void {
  const tail = registry.tails.get(sessionId);
  const text = update._meta?.tantra?.cursor;
  if (text == null) {
    // A grandchild is mirrored on its parent's id, whether or not that parent is open.
    const mirrored = update.sessionUpdate === "subagent_update" && registry.parents.has(sessionId);
    if (!mirrored && (!tail || tail.session.dropped)) return;
    observe(registry, host, sessionId, update);
    return deliver(host, sessionId, update);
  }
  const cursor = typeof text === "string" && parseCursor(text);
  if (!cursor) return host.report(malformedFrame("an update with an invalid cursor"));
  if (!tail?.admits(cursor)) return;
  const { session } = tail;
  if (session.dropped || (session.applied && !isAfter(cursor, session.applied))) return;
  observe(registry, host, sessionId, update);
  return deliver(host, sessionId, update, () => {
    session.moveTo(cursor, text);
    host.publishSoon();
  });
}

/** Notes what an update means for the client itself. */
function observe(registry: Registry, host: Host, sessionId: string, update: SessionUpdate): void {
  if (update.sessionUpdate === "subagent_update") {
    registry.parents.set(update.sessionId, sessionId);
  } else if (update.sessionUpdate === "_tantra_writer") {
    registry.sessions.get(sessionId)?.setWriter(update.writer === true);
    host.publish();
  } else if (update.sessionUpdate === "_tantra_notice" && update.code === "session_deleted") {
    registry.forget(sessionId);
    host.report(new TantraAcpError("not_found", "Session deleted", { sessionId }));
  }
}

/** A handler that returns no promise costs no turn of the event loop. */
function deliver(
  host: Host,
  sessionId: string,
  update: SessionUpdate,
  done?: () => void,
): Promise<void> | void {
  const fail = (cause: unknown): void => host.fail(handlerFailed("onUpdate", cause, sessionId));
  try {
    const result = host.options.onUpdate?.(sessionId, update) as Partial<PromiseLike<void>> | null;
    if (typeof result?.then === "function") return Promise.resolve(result).then(done, fail);
  } catch (cause) {
    return fail(cause);
  }
  done?.();
}
