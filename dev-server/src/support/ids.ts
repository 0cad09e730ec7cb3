import { NIL, v5 } from "uuid";

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** Lowercase and dashed, of any version. */
export function isCanonicalUuid(value: unknown): value is string {
  return typeof value === "string" && UUID.test(value);
}

/**
 * The uuid5 of `parts`, joined by colons, within a session. A UUID among the parts
 * loses its dashes, which is how the Python server spells it.
 */
export function deriveId(sessionId: string, ...parts: (string | number)[]): string {
  const name = parts.map((part) => (isCanonicalUuid(part) ? part.replaceAll("-", "") : part));
  return v5(name.join(":").toWellFormed(), sessionId);
}

/** The session of a chat that a client has named. Each user has their own for the same name. */
export function chatSessionId(agent: string, userId: string | undefined, chatId: string): string {
  return fingerprint(["chat", agent, userId, chatId]);
}

/** A short stand-in for a JSON value, for telling whether two are the same. */
export function fingerprint(value: unknown): string {
  return v5(JSON.stringify(value), NIL);
}
