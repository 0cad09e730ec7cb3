import { MemoryStore } from "../journal/memory-store.js";
import { PostgresStore } from "../journal/postgres/postgres-store.js";
import { SqliteStore } from "../journal/sqlite/sqlite-store.js";
import type { Store } from "../journal/store.js";

const POSTGRES = /^postgres(ql)?:/i;
const ADDRESS = /:\/\/|\bpassword\s*=/i;

export function isFileStore(location: string): boolean {
  return location !== "memory" && !POSTGRES.test(location) && !ADDRESS.test(location);
}

/** Opens `memory`, a `postgres://` address, or the path of a SQLite file. */
export async function openStore(location: string): Promise<Store> {
  if (location === "memory") return new MemoryStore();
  if (POSTGRES.test(location)) return PostgresStore.open(location);
  // A mistyped address may hold a password, so it is neither repeated nor made a file's name.
  if (ADDRESS.test(location)) {
    const [scheme] = /^[a-z][a-z\d+.-]+:\/\//i.exec(location) ?? [];
    const problem = scheme ? `There is no store for ${scheme} addresses` : "That is not a store";
    throw new Error(`${problem}: give a file, memory or a postgres:// address`);
  }
  return SqliteStore.open(location);
}
