import type { AgentOrigin, Input } from "../../journal/events.js";

/** An input from another agent, without its prefix. */
export interface AgentMessage {
  origin: AgentOrigin;
  senderId: string;
  senderName?: string;
  text: string;
}

const MARKS = { message: "", finished: " finished", turn_ended: " turn ended" } as const;
const PREFIX = /^\[agent ([0-9a-f-]{36})( finished| turn ended)?\] /;

export function agentInput({ origin, senderId, senderName, text }: AgentMessage): Input {
  const prefix = origin === "spawn" ? "" : `[agent ${senderId}${MARKS[origin]}] `;
  return { origin, senderId, senderName, text: prefix + text };
}

/** The inverse of `agentInput`. A user's input is never an agent's, whatever it starts with. */
export function agentMessageOf({ origin, senderId, text }: Input): AgentMessage | undefined {
  if (origin === "user" || origin === "instruction" || origin === "member") return undefined;
  if (origin === "spawn") return senderId === undefined ? undefined : { origin, senderId, text };
  const [prefix = "", named, mark] = PREFIX.exec(text) ?? [];
  const sender = senderId ?? named;
  if (sender === undefined) return undefined;
  const marked = mark === MARKS.finished ? "finished" : mark ? "turn_ended" : "message";
  return { origin: origin ?? marked, senderId: sender, text: text.slice(prefix.length) };
}

/** Compact, with sorted keys, as agents of the Python server see it. */
export function canonicalJson(value: unknown): string {
  const plain: unknown = JSON.parse(JSON.stringify(value) ?? "null");
  return JSON.stringify(plain, (_key, item: unknown) =>
    typeof item === "object" && item !== null && !Array.isArray(item)
      ? Object.fromEntries(Object.entries(item).toSorted(([a], [b]) => (a < b ? -1 : 1)))
      : item,
  );
}
