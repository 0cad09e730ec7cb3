import { MemoryStore } from "../journal/memory-store.js";
import { SqliteStore } from "../journal/sqlite/sqlite-store.js";
import type { Store } from "../journal/store.js";

/** Opens `memory`, or the path of a SQLite file. */
export async function openStore(location: string): Promise<Store> {
  if (location === "memory") return new MemoryStore();
  // Only the scheme is repeated, because the rest may hold a password.
  const [scheme] = /^[a-z][a-z\d+.-]+:\/\//i.exec(location) ?? [];
  if (scheme) throw new Error(`There is no store for ${scheme} addresses`);
  return SqliteStore.open(location);
}
