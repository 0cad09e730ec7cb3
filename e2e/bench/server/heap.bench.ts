import { deepStrictEqual } from "node:assert";
import { join } from "node:path";
import { scratchFolder, size, type Row } from "../harness/index.js";
import { startOurServer } from "./support/servers.js";
import { many, Wire } from "./support/wire.js";
import { chunksOf } from "./support/workload.js";

const CHUNKS = 100;

/** Every other session is closed on a socket that stays; the rest go with their sockets. */
export default async function (): Promise<Row[]> {
  const server = await startOurServer(join(scratchFolder(), "sessions.db"));
  const lasting = await Wire.connect(server.url);
  async function heapAfterMore(sessions: number): Promise<number> {
    await many(sessions, async (index) => {
      const wire = index % 2 === 0 ? lasting : await Wire.connect(server.url);
      const sessionId = await wire.newSession();
      await wire.turn(sessionId, { chunks: CHUNKS });
      deepStrictEqual(wire.takeChunks(), chunksOf(CHUNKS));
      await (wire === lasting ? wire.request("session/close", { sessionId }) : wire.close());
    });
    return server.call("heapUsed");
  }
  const [after100, after1000] = [await heapAfterMore(100), await heapAfterMore(900)];
  await lasting.close();
  await server.stop();
  return [
    {
      work: "The server's heap after 1,000 sessions, on SQLite",
      figures: `${size(after1000)}; after 100, ${size(after100)}`,
      result: after1000 / after100,
      target: { atMost: 1.2 },
    },
  ];
}
