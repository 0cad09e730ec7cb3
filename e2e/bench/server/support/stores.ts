import { join } from "node:path";
import {
  hasPostgres,
  startPostgres,
} from "../../../../dev-server/test/cluster/support/postgres.js";
import { duration, scratchFolder, type Case } from "../../harness/index.js";

/** Gives the SQLite file or the `postgres://` address of an empty store. */
export type NewLocation = () => Promise<string>;

/** Runs `measure` on SQLite, and then on PostgreSQL if that is installed. */
export async function onEachStore<T>(
  measure: (name: string, newLocation: NewLocation) => Promise<T>,
): Promise<T[]> {
  const results = [await measure("SQLite", async () => join(scratchFolder(), "sessions.db"))];
  if (!hasPostgres("the PostgreSQL half of a benchmark")) return results;
  const postgres = await startPostgres({ durable: true });
  results.push(await measure("PostgreSQL", () => postgres.createDatabase()));
  await postgres.close();
  return results;
}

export function caseOf(name: string, { few, many }: { few: number; many: number }): Case {
  return { name, ratio: many / few, figures: `${duration(many)} against ${duration(few)}` };
}
