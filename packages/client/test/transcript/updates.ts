import { apply, empty } from "tantra-acp/client";

export const text = (text) => ({ type: "text", text });
export const meta = (tantra) => ({ _meta: { tantra } });

export const chunk = (messageId, piece, kind = "agent_message_chunk") => ({
  sessionUpdate: kind,
  messageId,
  content: text(piece),
});
export const thoughtChunk = (messageId, piece) => chunk(messageId, piece, "agent_thought_chunk");
export const whole = (kind, messageId, ...pieces) => ({
  sessionUpdate: kind,
  messageId,
  content: pieces.map(text),
});
export const tool = (toolCallId, fields) => ({
  sessionUpdate: "tool_call_update",
  toolCallId,
  ...fields,
});
export const progress = (toolCallId, piece) => ({
  sessionUpdate: "tool_call_content_chunk",
  toolCallId,
  content: { type: "content", content: text(piece) },
});
export const state = (state, fields = {}) => ({ sessionUpdate: "state_update", state, ...fields });
export const child = (sessionId, fields = {}) => ({
  sessionUpdate: "subagent_update",
  sessionId,
  ...fields,
});

/** Applies updates to the session "s". */
export const fold = (updates, from = empty()) =>
  updates.reduce((transcript, update) => apply(transcript, "s", update), from);
export const entriesAfter = (...updates) => fold(updates).sessions.s.entries;
