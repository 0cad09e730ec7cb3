// A sign-in is a row on the server. Deleting the row ends it everywhere, which clearing a cookie
// would not: a socket that is open has sent its cookie already.
import { randomBytes } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { parse } from "cookie";
import { database } from "./database";

export const COOKIE = "support-desk";

/** Returns the token for the cookie. */
export function startSignIn(user: string): string {
  const token = randomBytes(32).toString("base64url");
  database().prepare("INSERT INTO sign_ins VALUES (?, ?)").run(token, user);
  return token;
}

export function endSignIn(token: string): void {
  database().prepare("DELETE FROM sign_ins WHERE token = ?").run(token);
}

export function userOf(token: string): string | undefined {
  const row = database().prepare("SELECT user FROM sign_ins WHERE token = ?").get(token);
  return (row as { user: string } | undefined)?.user;
}

export function tokenOf({ headers }: IncomingMessage): string {
  return parse(headers.cookie ?? "")[COOKIE] ?? "";
}
