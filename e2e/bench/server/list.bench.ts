import { join } from "node:path";
import { createAcpStore } from "tantra-acp/store";
import { WebSocket } from "ws";
import { compare, duration, figure, scratchFolder, type Row, type Side } from "../harness/index.js";
import { copySessions } from "./support/copies.js";
import { startOurServer } from "./support/servers.js";
import { Wire } from "./support/wire.js";

const [FEW, MANY] = [500, 50_000];
const TURNS = 40;

async function fileWith(count: number): Promise<string> {
  const path = join(scratchFolder(), "sessions.db");
  const server = await startOurServer(path);
  const wire = await Wire.connect(server.url);
  const id = await wire.newSession();
  await wire.request("session/close", { sessionId: id });
  await wire.close();
  await server.stop();
  await copySessions(path, count);
  return path;
}

async function sideWith(count: number): Promise<{ run: Side; stop(): Promise<void> }> {
  const server = await startOurServer(await fileWith(count));
  const writer = await Wire.connect(server.url);
  const sessionId = await writer.newSession();
  const store = createAcpStore({
    url: server.url,
    webSocketFactory: (url) => new WebSocket(url),
    scheduler: queueMicrotask,
  });
  store.retain();
  store.list.refresh();
  const listed = (status: string): Promise<void> =>
    new Promise((resolve) => {
      const unsubscribe = store.subscribe(({ list }) => {
        const [top] = list.sessions;
        if (top?.sessionId !== sessionId || top.status !== status || list.loading) return;
        unsubscribe();
        resolve();
      });
    });
  await listed("idle");

  return {
    async run() {
      const before = await server.call("cpuNow");
      for (let turn = 0; turn < TURNS; turn++) {
        await Promise.all([listed("running"), writer.prompt(sessionId, { chunks: 0, hang: true })]);
        await Promise.all([listed("idle"), writer.request("session/cancel", { sessionId })]);
      }
      const cost = ((await server.call("cpuNow")) - before) / (2 * TURNS);
      return { cost, output: store.getState().list.sessions.length };
    },
    async stop() {
      store.close();
      await writer.close();
      await server.stop();
    },
  };
}

export default async function (): Promise<Row[]> {
  const sides = { few: await sideWith(FEW), many: await sideWith(MANY) };
  const { few, many } = await compare({ few: sides.few.run, many: sides.many.run });
  await Promise.all([sides.few.stop(), sides.many.stop()]);
  return [
    {
      work: `A status change, with ${figure(MANY)} sessions stored against ${figure(FEW)}`,
      figures: `${duration(many)} against ${duration(few)} of CPU`,
      result: many / few,
      target: { atMost: 1.5 },
    },
  ];
}
