/**
 * The named extensions of this release. Each side lists those that it has in `initialize`, and one
 * is in force only if both did, so that any client works with any server.
 */
export const FEATURES = [
  "tool_outcomes",
  "times",
  "client_tools",
  "suggestions",
  "notice_conditions",
  "history",
  "files",
  "context",
  "answers",
  "error_reasons",
  "history_marks",
  "list_changes",
  "forks",
  "scoped_stop",
  "create_once",
  "call_ids",
  "live_list",
] as const satisfies readonly string[];

export type Feature = (typeof FEATURES)[number];

/** The features that both sides have. Names from a later release are ignored. */
export function sharedFeatures(offered: unknown): Feature[] {
  return Array.isArray(offered) ? FEATURES.filter((name) => offered.includes(name)) : [];
}
