import { deepStrictEqual } from "node:assert";
import { join } from "node:path";
import {
  compare,
  duration,
  figure,
  scratchFolder,
  type Row,
  type Sample,
} from "../harness/index.js";
import type { BareServer } from "./support/bare-server.js";
import { spawnRemote } from "./support/remote.js";
import { startOurServer } from "./support/servers.js";
import { closeAll, many, observe, Wire } from "./support/wire.js";
import { chunksOf } from "./support/workload.js";

const OBSERVERS = 1000;
const BURSTS = 20;

interface Broadcaster {
  observers: Wire[];
  send(chunks: string[]): Promise<unknown>;
  cpuNow(): Promise<number>;
}

/** A burst starts when everyone has the last one, so a server cannot merge them. */
async function cpuPerDelivery(server: Broadcaster, burst: number): Promise<Sample> {
  const chunks = chunksOf(BURSTS * burst);
  const start = await server.cpuNow();
  for (let sent = 0; sent < chunks.length; sent += burst) {
    const arrivals = server.observers.map((observer) => observer.chunkCount(sent + burst));
    await Promise.all([...arrivals, server.send(chunks.slice(sent, sent + burst))]);
  }
  const cost = ((await server.cpuNow()) - start) / (chunks.length * OBSERVERS);
  const texts = new Set(server.observers.map((observer) => observer.takeChunks().join("")));
  deepStrictEqual([...texts], [chunks.join("")]);
  return { cost, output: texts };
}

export default async function (): Promise<Row[]> {
  const ourServer = await startOurServer(join(scratchFolder(), "sessions.db"));
  const writer = await Wire.connect(ourServer.url);
  const sessionId = await writer.newSession();
  const ours: Broadcaster = {
    observers: await many(OBSERVERS, () => observe(ourServer.url, sessionId)),
    send: () => ourServer.call("cue"),
    cpuNow: () => ourServer.call("cpuNow"),
  };

  const bareServer = await spawnRemote<BareServer>("bare-server.ts");
  const bareUrl = await bareServer.call("url");
  const bare: Broadcaster = {
    observers: await many(OBSERVERS, () => Wire.dial(bareUrl)),
    send: (chunks) => bareServer.call("broadcast", chunks),
    cpuNow: () => bareServer.call("cpuNow"),
  };

  /** The turn's start and end, which the bare loop has nothing like, fall outside the measure. */
  async function withinTurn(burst: number): Promise<Sample> {
    const everyone = (wait: (observer: Wire) => Promise<void>) =>
      Promise.all(ours.observers.map(wait));
    const started = everyone((observer) => observer.turnStart());
    await Promise.all([started, writer.prompt(sessionId, { chunks: BURSTS * burst + 1, burst })]);
    const sample = await cpuPerDelivery(ours, burst);
    await Promise.all([everyone((observer) => observer.turnEnd()), ourServer.call("cue")]);
    for (const observer of ours.observers) observer.takeChunks();
    return sample;
  }

  const costOf = (burst: number) =>
    compare({ ours: () => withinTurn(burst), bare: () => cpuPerDelivery(bare, burst) });
  const [bursts, single] = [await costOf(10), await costOf(1)];
  await closeAll([writer, ...ours.observers, ...bare.observers]);
  await Promise.all([ourServer.stop(), bareServer.stop()]);
  return [
    {
      work: `One chunk at a time to ${figure(OBSERVERS)} observers on SQLite, against a bare \`ws\` loop`,
      figures: `${duration(single.ours)} of CPU a delivery; bare ${duration(single.bare)}. In bursts of 10, ${figure(bursts.ours / bursts.bare)}× (${duration(bursts.ours)})`,
      result: single.ours / single.bare,
      target: { atMost: 1.3 },
    },
  ];
}
