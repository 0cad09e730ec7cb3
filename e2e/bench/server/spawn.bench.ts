import { deepStrictEqual } from "node:assert";
import { join } from "node:path";
import { duration, figure, median, scratchFolder, type Row } from "../harness/index.js";
import { startOurServer } from "./support/servers.js";
import { many, Wire } from "./support/wire.js";

const [FEW, MANY] = [100, 1000];

type Server = Awaited<ReturnType<typeof startOurServer>>;

/** The server's CPU time, from the prompt until the parent has taken a turn on each child's result. */
async function spawn(server: Server, children: number): Promise<number> {
  const wire = await Wire.connect(server.url);
  const sessionId = await wire.newSession();
  const ends: (string | undefined)[] = [];
  const done = new Promise<void>((resolve) => {
    wire.onUpdate = ({ stopReason }) => {
      if (stopReason && ends.push(stopReason) > children) resolve();
    };
  });
  const start = await server.call("cpuNow");
  await Promise.all([done, wire.prompt(sessionId, { children, chunks: 0 })]);
  const cost = (await server.call("cpuNow")) - start;
  await wire.close();
  deepStrictEqual(new Set(ends), new Set(["end_turn"]));
  return cost;
}

export default async function (): Promise<Row[]> {
  const server = await startOurServer(join(scratchFolder(), "sessions.db"));
  // Without this, the few would be measured on code that is not compiled yet.
  await spawn(server, 2 * FEW);
  const fewCosts = () => many(2, () => spawn(server, FEW));
  // The few go before and after the many, so that drift in the machine reaches both.
  const before = await fewCosts();
  const ms = { many: await spawn(server, MANY), few: median([...before, ...(await fewCosts())]) };
  await server.stop();
  return [
    {
      work: `Spawn ${figure(MANY)} children, against ${FEW}`,
      figures: `${duration(ms.many)} of server CPU; ${FEW}, ${duration(ms.few)}`,
      result: ms.many / ms.few,
      target: { atMost: 11 },
    },
  ];
}
