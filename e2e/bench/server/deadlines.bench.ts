import { strictEqual } from "node:assert";
import { join } from "node:path";
import { hasPostgres, startPostgres } from "../../../dev-server/test/cluster/support/postgres.js";
import { figure, scratchFolder, size, type Row } from "../harness/index.js";
import { spawnRemote } from "./support/remote.js";
import type { WaitingServer } from "./support/waiting-server.js";

const [FEW, MANY] = [100, 10_000];

const workOn = (store: string): string =>
  `The server's heap with ${figure(MANY)} deadlines waiting, on ${store}`;

async function measure(store: string, location: string): Promise<Row> {
  const server = await spawnRemote<WaitingServer>("waiting-server.ts");
  await server.call("start", location);
  async function heapAfterMore(deadlines: number): Promise<number> {
    await server.call("addWaiting", deadlines, { deadline: true });
    return server.call("heapUsed");
  }
  const [few, many] = [await heapAfterMore(FEW), await heapAfterMore(MANY - FEW)];
  // A server that lost them would be small too.
  strictEqual(await server.call("countDeadlines"), MANY);
  await server.call("stop");
  await server.stop();
  return {
    work: workOn(store),
    figures: `${size(many)}; with ${FEW}, ${size(few)}`,
    result: many / few,
    target: { atMost: 1.2 },
  };
}

export default async function (): Promise<Row[]> {
  const onSqlite = await measure("SQLite", join(scratchFolder(), "sessions.db"));
  if (!hasPostgres("the deadline benchmark"))
    return [onSqlite, { work: workOn("PostgreSQL"), figures: "skipped: no PostgreSQL" }];
  const postgres = await startPostgres();
  try {
    return [onSqlite, await measure("PostgreSQL", await postgres.createDatabase())];
  } finally {
    await postgres.close();
  }
}
