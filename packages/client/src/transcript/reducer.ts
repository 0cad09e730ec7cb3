import type { SessionUpdate } from "#protocol";
import { rosterField, sessionsField } from "./entries.js";
import { recordOf, Table } from "./table.js";
import type { AgentRequest, RosterEntry, SessionView, Transcript } from "./types.js";
import { patched, same } from "./values.js";
import { applyToView } from "./view.js";

/** A transcript with nothing in it. */
export function empty(): Transcript {
  return transcriptOf(Table.of([], []), Table.of([], []), recordOf([]));
}

/** Folds one `session/update` into a transcript. The public `apply` is in replay-guard.ts. */
export function apply(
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
