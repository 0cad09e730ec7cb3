import type { AgentState, SessionUpdate } from "#protocol";
import { rosterEntryOf, rosterField, sessionsField, viewOf } from "./entries.js";
import { recordOf, Table } from "./table.js";
import type { AgentRequest, RosterEntry, SessionView, Transcript } from "./types.js";
import { patched, same } from "./values.js";
import { applyToView } from "./view.js";

/** A transcript with nothing in it. */
export function empty(): Transcript {
  return transcriptOf(Table.of([], []), Table.of([], []), recordOf([]));
}

/** As `apply`, for a caller that resets a session itself before each replay. */
export function applyOnce(
  transcript: Transcript,
  sessionId: string,
  update: SessionUpdate,
): Transcript {
  const sessions = sessionsField.of(transcript);
  const roster = rosterField.of(transcript);
  if (update.sessionUpdate === "subagent_update") {
    const old = roster.get(update.sessionId);
    const child = {
      parentId: sessionId,
      title: patched(update.title, old?.title),
      state: patched(update.state, old?.state),
    };
    if (typeof update.sessionId !== "string" || same(old, child)) return transcript;
    return transcriptOf(sessions, roster.set(update.sessionId, child), transcript.requests);
  }
  const old = sessions.get(sessionId);
  const view = applyToView(old, update);
  if (!view || view === old) return transcript;
  return transcriptOf(sessions.set(sessionId, view), roster, transcript.requests);
}

/** Drops a session's view and pending requests, and keeps the roster. Call it from `onReset`. */
export function reset(transcript: Transcript, sessionId: string): Transcript {
  transcript = withRequests(transcript, sessionId, []);
  const sessions = sessionsField.of(transcript);
  if (!sessions.get(sessionId)) return transcript;
  const ids = sessions.keys().filter((id) => id !== sessionId);
  const views = ids.map((id) => sessions.get(id)!);
  return transcriptOf(Table.of(ids, views), rosterField.of(transcript), transcript.requests);
}

/** Keeps a request under its ask id, and ignores one that has none. Call it from `onRequest`. */
export function addRequest(transcript: Transcript, request: AgentRequest): Transcript {
  const askId = request.params._meta?.tantra?.askId;
  const pending = requestsOf(transcript, request.sessionId);
  if (!askId || pending.get(askId) === request) return transcript;
  return withRequests(transcript, request.sessionId, [...pending.set(askId, request)]);
}

/** Forgets a request. Call it when you answer one, and when its `signal` aborts. */
export function removeRequest(
  transcript: Transcript,
  sessionId: string,
  askId: string,
): Transcript {
  const pending = requestsOf(transcript, sessionId);
  return pending.delete(askId) ? withRequests(transcript, sessionId, [...pending]) : transcript;
}

/** The request of this session that has waited longest. */
export function pendingRequest(
  transcript: Transcript,
  sessionId: string,
): AgentRequest | undefined {
  return requestsOf(transcript, sessionId).values().next().value;
}

type Pending = [askId: string, request: AgentRequest][];

/** A record lists keys such as "7" in numeric order, whenever they came. */
const arrivalOrder = new WeakMap<object, Pending>();

function requestsOf({ requests }: Transcript, sessionId: string): Map<string, AgentRequest> {
  const record = Object.hasOwn(requests, sessionId) ? requests[sessionId]! : {};
  return new Map(arrivalOrder.get(record) ?? Object.entries(record));
}

function withRequests(transcript: Transcript, sessionId: string, pending: Pending): Transcript {
  const requests = new Map(Object.entries(transcript.requests));
  if (pending.length > 0) {
    const record = recordOf(pending);
    arrivalOrder.set(record, pending);
    requests.set(sessionId, record);
  } else if (!requests.delete(sessionId)) {
    return transcript;
  }
  const sessions = sessionsField.of(transcript);
  return transcriptOf(sessions, rosterField.of(transcript), recordOf([...requests]));
}

export function transcriptOf(
  sessions: Table<SessionView>,
  roster: Table<RosterEntry>,
  requests: Transcript["requests"],
): Transcript {
  return rosterField.attach(sessionsField.attach({ requests }, sessions), roster);
}

/** The ids of a session's subagents, and of theirs, breadth-first. */
export function descendants({ roster }: Transcript, rootId: string): string[] {
  const children = new Map<string, string[]>();
  for (const [id, { parentId }] of Object.entries(roster)) {
    if (!children.get(parentId)?.push(id)) children.set(parentId, [id]);
  }
  // A set visits what is added while it is walked, and visits nothing twice.
  const tree = new Set([rootId]);
  for (const id of tree) children.get(id)?.forEach((child) => tree.add(child));
  return [...tree].slice(1);
}

/** Whether anything in the tree works or waits. A session with no state yet counts as idle. */
export function treeRunning(transcript: Transcript, rootId: string): boolean {
  return (
    isBusy(viewOf(transcript, rootId)?.state) ||
    descendants(transcript, rootId).some((id) => isBusy(rosterEntryOf(transcript, id)?.state))
  );
}

function isBusy(state: AgentState | null | undefined): boolean {
  return state != null && state.state !== "idle";
}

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
