import { deepStrictEqual } from "node:assert";
import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { apply, empty, TantraAcpClient } from "tantra-acp/client";
import { WebSocket } from "ws";
import { compare, cpuTime, duration, figure, type Row, type Sample } from "../harness/index.js";
import { mixedEntries, SESSION_ID } from "./tape.js";

const FRAMES = 300_000;

/** What each side has seen when it is done. */
class Tally {
  count = 0;
  last: unknown;

  add(update: unknown): void {
    this.count++;
    this.last = update;
  }
}

async function bareSocket(url: string): Promise<Tally> {
  const tally = new Tally();
  const socket = new WebSocket(url);
  await once(socket, "open");
  socket.send(JSON.stringify({ id: 0, method: "session/resume" }));
  socket.on("message", (data: Buffer) => {
    const { params } = JSON.parse(data.toString());
    if (params) tally.add(params.update);
    else socket.close();
  });
  await once(socket, "close");
  return tally;
}

async function ourClient(url: string): Promise<Sample<Tally>> {
  const tally = new Tally();
  let transcript = empty();
  const client = new TantraAcpClient({
    url,
    webSocketFactory: (address) => new WebSocket(address),
    onUpdate(sessionId, update) {
      tally.add(update);
      transcript = apply(transcript, sessionId, update);
    },
  });
  const { cost, output: entries } = await cpuTime(async () => {
    await client.connect();
    await client.resume(SESSION_ID);
    client.disconnect();
    return transcript.sessions[SESSION_ID]?.entries;
  });
  deepStrictEqual(entries, mixedEntries(FRAMES));
  return { cost, output: tally };
}

export default async function receive(): Promise<Row[]> {
  const server = fork(join(import.meta.dirname, "tape-server.ts"), [String(FRAMES)]);
  const [port] = await once(server, "message");
  const url = `ws://127.0.0.1:${port}`;

  const ours = () => ourClient(url);
  const floor = await compare({ ours, bare: () => cpuTime(() => bareSocket(url)) }, { rounds: 3 });
  server.disconnect();

  const work = `Receive and reduce ${figure(FRAMES)} frames`;
  return [
    {
      work: `${work}, against the floor: bare \`ws\` and parse`,
      figures: `${duration(floor.ours)}; bare ${duration(floor.bare)}`,
      result: floor.ours / floor.bare,
      target: { atMost: 2 },
    },
  ];
}
