export const START_CLIENT_TOOL = "_tantra_acp/tool/start";
export const FINISH_CLIENT_TOOL = "_tantra_acp/tool/finish";

/** A tool call that the agent has handed to the browser, and that has no result yet. */
export interface ClientToolCall {
  /** The session that made it: the root, or one of its descendants. */
  sessionId: string;
  toolCallId: string;
  name: string;
  input: unknown;
  /** A tab has taken it, and no other can. */
  started: boolean;
}
