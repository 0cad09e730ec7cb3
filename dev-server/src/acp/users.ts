import { fingerprint } from "../support/ids.js";
import type { AcpAuth } from "./hooks.js";

/** Whoever connects to a development server, which has no users to tell apart. */
export const LOCAL_USER = { principal: "local" } as const;

/** Who is on a socket to a development server: `?as=max` names another user than the local one. */
export function userNamedIn({ searchParams }: URL): AcpAuth {
  const id = searchParams.get("as")?.slice(0, 256);
  return id ? { principal: id, submittedBy: id } : LOCAL_USER;
}

export const UNNAMED_USER =
  "The server cannot tell this user from another. Give the auth a submittedBy, or a principal " +
  "that is a string, a number or an object with an id. A server without users has a null principal";

/** Each id that a connection's user goes by. */
export function userIdsOf({ submittedBy, principal }: AcpAuth): string[] {
  const own =
    typeof principal === "object" ? (principal as { id?: unknown } | null)?.id : principal;
  return [submittedBy, own].flatMap((id) =>
    typeof id === "string" || typeof id === "number" || typeof id === "bigint" ? String(id) : [],
  );
}

/** Who is on a connection. Undefined on a server without users. */
export function userIdOf(auth: AcpAuth): string | undefined {
  return userIdsOf(auth)[0];
}

export function isUnnamed(auth: AcpAuth): boolean {
  return auth.principal != null && userIdOf(auth) === undefined;
}

/** What a browser files its user's data under. It is the same on every worker, and names nobody. */
export function userKeyOf(auth: AcpAuth): string | undefined {
  const ids = new Set(auth === LOCAL_USER ? [] : userIdsOf(auth));
  return ids.size > 0 ? fingerprint(["user", ...ids]) : undefined;
}

/**
 * Whether this connection's user is `submittedBy`. Work without one matches only on a server
 * without users.
 */
export function isUser(auth: AcpAuth, submittedBy: string | undefined): boolean {
  return submittedBy === undefined
    ? userKeyOf(auth) === undefined
    : submittedBy === auth.submittedBy;
}
