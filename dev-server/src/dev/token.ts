import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Store } from "../journal/store.js";
import type { Agent } from "../runtime/index.js";
import { isFileStore } from "../serve/open-store.js";
import { createFile, makePrivateFolder } from "../support/private-files.js";

/**
 * Whether an agent is, or can start, a coding agent. Whoever reaches one can run commands as this
 * user, so being on the same machine is not enough: other users and other local pages are too.
 */
export function runsCommands(agent: Agent): boolean {
  const family = new Set([agent]);
  for (const member of family) {
    if ("runsCommands" in member && member.runsCommands === true) return true;
    for (const child of Object.values(member.subagents ?? {})) family.add(child);
  }
  return false;
}

/** A store in a file keeps its token beside it, so that a tab which is open outlives a restart. */
export function tokenFor(store: string | Store): string {
  const fresh = randomBytes(24).toString("base64url");
  if (typeof store !== "string" || !isFileStore(store)) return fresh;
  const path = `${store}.token`;
  makePrivateFolder(dirname(path));
  createFile(path, fresh);
  const token = readFileSync(path, "utf8").trim();
  if (token === "") throw new Error(`${path} is empty. Delete it to get a new token`);
  return token;
}
