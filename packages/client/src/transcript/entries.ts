/**
 * Constant-time reads. `view.entries`, `transcript.sessions` and `transcript.roster` are each
 * built anew when read after a change, which is too much to pay for every streamed chunk.
 */
import { arrayField, recordField } from "./table.js";
import type { Entry, RosterEntry, SessionView, Transcript } from "./types.js";

export const entriesField = arrayField<"entries", Entry>("entries", entryKey);
export const sessionsField = recordField<"sessions", SessionView>("sessions");
export const rosterField = recordField<"roster", RosterEntry>("roster", 16);

export function entryKey({ kind, id }: Pick<Entry, "kind" | "id">): string {
  return `${kind}:${id}`;
}

export function entryOf(view: SessionView, key: string): Entry | undefined {
  return entriesField.of(view).get(key);
}

/** The same array until an entry is added. */
export function entryKeys(view: SessionView): readonly string[] {
  return entriesField.of(view).keys();
}

export function lastEntryKey(view: SessionView): string | undefined {
  return entriesField.of(view).lastKey;
}

export function viewOf(transcript: Transcript, sessionId: string): SessionView | undefined {
  return sessionsField.of(transcript).get(sessionId);
}

export function rosterEntryOf(transcript: Transcript, sessionId: string): RosterEntry | undefined {
  return rosterField.of(transcript).get(sessionId);
}
