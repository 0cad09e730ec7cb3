/** Frames shaped like the server's, the same on every run. */
import type { SessionUpdate } from "tantra-acp/client";

export const SESSION_ID = uuid(0);

const WORDS = "the build passed and its artefacts were signed before anything went out".split(" ");

export function uuid(serial: number): string {
  return `0199a7c4-5e21-7b3a-9f40-${serial.toString(16).padStart(12, "0")}`;
}

/** What one streamed chunk carries. */
export function word(serial: number): string {
  return `${WORDS[serial % WORDS.length]} `;
}

export function textBlock(text: string): { type: "text"; text: string } {
  return { type: "text", text };
}

export function frameOf(update: SessionUpdate, seq: number): string {
  const params = {
    sessionId: SESSION_ID,
    update: { ...update, _meta: { tantra: { cursor: `${seq}.0` } } },
  };
  return JSON.stringify({ jsonrpc: "2.0", method: "session/update", params });
}

/** The answer to a request. Only `initialize` needs a result with anything in it. */
export function answerTo({ id, method }: { id: number; method: string }): string {
  const hello = {
    protocolVersion: 2,
    info: { name: "tape", version: "1" },
    capabilities: { _meta: { tantra: { version: 1 } } },
  };
  return JSON.stringify({ jsonrpc: "2.0", id, result: method === "initialize" ? hello : {} });
}

export const UPDATES_PER_TURN = 50;
const PROMPT = "Ship the release.";
const THOUGHT = Array.from({ length: 8 }, (_, at) => word(at));
const PROGRESS = ["compiling", "linking", "signing"];
const REPLY = Array.from({ length: 31 }, (_, at) => word(at + 3));

/** A prompt, a streamed thought, a tool call with progress, and a streamed reply. */
function turn(serial: number): SessionUpdate[] {
  const [promptId, thoughtId, toolCallId, replyId] = [1, 2, 3, 4].map((at) =>
    uuid(serial * 4 + at),
  );
  const tool = { sessionUpdate: "tool_call_update", toolCallId } as const;
  return [
    { sessionUpdate: "user_message", messageId: promptId, content: [textBlock(PROMPT)] },
    { sessionUpdate: "state_update", state: "running" },
    ...THOUGHT.map((text) => ({
      sessionUpdate: "agent_thought_chunk",
      messageId: thoughtId,
      content: textBlock(text),
    })),
    {
      sessionUpdate: "agent_thought",
      messageId: thoughtId,
      content: [textBlock(THOUGHT.join(""))],
    },
    { ...tool, name: "deploy", title: "deploy", status: "pending", rawInput: { env: "prod" } },
    { ...tool, status: "in_progress" },
    ...PROGRESS.map((text) => ({
      sessionUpdate: "tool_call_content_chunk",
      toolCallId,
      content: { type: "content", content: textBlock(text) },
    })),
    { ...tool, status: "completed", rawOutput: "ok" },
    ...REPLY.map((text) => ({
      sessionUpdate: "agent_message_chunk",
      messageId: replyId,
      content: textBlock(text),
    })),
    { sessionUpdate: "agent_message", messageId: replyId, content: [textBlock(REPLY.join(""))] },
    { sessionUpdate: "state_update", state: "idle", stopReason: "end_turn" },
  ] as SessionUpdate[];
}

export function mixedFrames(count: number): string[] {
  const turns = Array.from({ length: count / UPDATES_PER_TURN }, (_, serial) => turn(serial));
  // Through bytes, so that each is a flat string, as one from a socket is.
  return turns.flat().map((update, at) => Buffer.from(frameOf(update, at + 1)).toString());
}

/** The entries that `mixedFrames(count)` must reduce to, worked out without the reducer. */
export function mixedEntries(count: number): object[] {
  return Array.from({ length: count / UPDATES_PER_TURN }, (_, serial) =>
    [
      { kind: "user", content: [textBlock(PROMPT)] },
      { kind: "thought", text: THOUGHT.join(""), final: true },
      {
        kind: "tool",
        name: "deploy",
        title: "deploy",
        status: "completed",
        rawInput: { env: "prod" },
        rawOutput: "ok",
        progress: PROGRESS,
      },
      { kind: "agent", text: REPLY.join(""), final: true },
    ].map((entry, at) => ({ ...entry, id: uuid(serial * 4 + at + 1) })),
  ).flat();
}
