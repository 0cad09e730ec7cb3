import { entriesField, rosterField, sessionsField } from "./entries.js";
import { transcriptOf } from "./reducer.js";
import type { SessionView, Transcript } from "./types.js";
import { entriesOf, fieldsOf } from "./view.js";

/** Puts an earlier page before a session's entries. It is apart from the reducer, to load with paging. */
export function prepend(transcript: Transcript, sessionId: string, page: SessionView): Transcript {
  const sessions = sessionsField.of(transcript);
  const old = sessions.get(sessionId);
  const view = entriesField.attach(fieldsOf(old), entriesOf(old).prepend(entriesOf(page)));
  const roster = rosterField.of(transcript);
  return transcriptOf(sessions.set(sessionId, view), roster, transcript.requests);
}
